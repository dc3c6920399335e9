"""The process that shows a lab's `texts.py` the solution on each variant. It prints the faults."""

import importlib
import io
import json
import runpy
import sys
import traceback
from contextlib import redirect_stdout
from itertools import count
from pathlib import Path
from typing import Any

from jeton.grading.notebook.cells import Cell, read_cells, with_student_id


class Notebook:
    """The solution's names. Reading one runs only the cells that it needs."""

    def __init__(self, cells: list[Cell], student_id: str) -> None:
        self._waiting = {n: with_student_id(c, student_id) for n, c in enumerate(cells) if c.code}
        self._names: dict[str, Any] = {"labkit": sys.modules["labkit"]}

    def __getattr__(self, name: str) -> Any:
        if name != "labkit":
            self._define(frozenset([name]), sys.maxsize)
        return self._names[name]

    def _define(self, names: frozenset[str], before: int) -> None:
        for number in [n for n, cell in self._waiting.items() if n < before and cell.names & names]:
            if cell := self._waiting.pop(number, None):
                self._define(cell.mentions, number)
                exec(compile(cell.python, f"cell `{cell.id}`", "exec"), self._names)


def main(judge: str, notebook: str, files: str) -> None:
    sys.path.insert(0, files)
    labkit = importlib.import_module("labkit")
    cells = read_cells(json.loads(Path(notebook).read_bytes()))
    found: dict[str, str] = {}
    try:
        with redirect_stdout(io.StringIO()):
            faults = runpy.run_path(judge)["faults"]
            for variant in range(labkit.settings()["variants"]):
                student = next(i for i in map(str, count()) if labkit.variant(i).number == variant)
                found = dict(faults(Notebook(cells, student))) | found
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        ours = [f for f in frames if f.filename == judge or f.filename.startswith("cell ")]
        place = "".join(f" ({Path(f.filename).name}, line {f.lineno})" for f in ours[-1:])
        sys.exit(f"{type(error).__name__}: {error}{place}")
    print(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
