"""Which of a student's own Python files each cell imports or runs."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import PurePosixPath

from jeton.grading.notebook.cells import Cell
from jeton.sandbox.layout import OwnFiles
from jeton.sandbox.missing_packages import is_absent

_MOST_MODULES = 200
_LONGEST_MODULE = 200_000
_FILE_NAME = re.compile(r"[\w./-]+\.py\b")


class OwnModules:
    """The Python files among `files` that the notebook can run. None hides one of `lab_modules`."""

    def __init__(
        self, files: OwnFiles, lab_modules: set[str], adapt: Callable[[Cell], Cell]
    ) -> None:
        self._files = files
        self._lab_modules = lab_modules
        self._adapt = adapt
        folder = PurePosixPath(files.folder)
        self._paths = {
            str(path.relative_to(folder)): name
            for name, content in files.contents.items()
            if (path := PurePosixPath(name)).suffix == ".py" and path.is_relative_to(folder)
            if len(content) <= _LONGEST_MODULE
        }
        """By path from the notebook, the path in the submission."""
        self._read: dict[str, Cell] = {}

    def included_in(self, cell: Cell) -> Cell:
        """Return the cell with the files that it imports or runs, and those that they do."""
        found: dict[str, Cell] = {}
        waiting = [cell] if cell.code and self._paths else []
        while waiting and len(found) < _MOST_MODULES:
            for path in self._named_by(waiting.pop()):
                if path not in found:
                    found[path] = self._module(path)
                    waiting.append(found[path])
        return replace(cell, includes=tuple(found.values())) if found else cell

    def _named_by(self, cell: Cell) -> Iterable[str]:
        packages = {name for name in cell.imports - self._lab_modules if is_absent(name)}
        named = {str(PurePosixPath(name)) for name in _FILE_NAME.findall(cell.source)}
        named |= {f"{name}.py" for name in cell.run_files}
        return [
            path
            for path in self._paths
            if path in named or path in cell.run_files or package_of(path) in packages
        ]

    def _module(self, path: str) -> Cell:
        """Read a file as a cell whose id is its path."""
        if path not in self._read:
            source = self._files.contents[self._paths[path]].decode("utf-8-sig", errors="replace")
            module = self._read[path] = self._adapt(Cell(True, source.replace("\r\n", "\n"), path))
            if module.rewritten:
                self._files.contents[self._paths[path]] = module.rewritten.encode()
        return self._read[path]


def package_of(path: str) -> str:
    """Return the name that imports a file: `tools` for `tools.py` and for `tools/bpe.py`."""
    return path.partition("/")[0].removesuffix(".py")
