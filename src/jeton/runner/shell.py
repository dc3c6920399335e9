"""IPython's own shell, with its outputs collected and nothing installed or timed."""

import ast
import copy
import re
import symtable
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from unittest.mock import MagicMock

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import SList
from traitlets.config import Config

from jeton.runner.outputs import Outputs, Stream
from jeton.runner.pictures import show_inline

_SKIPPED_MAGICS = {
    *("pip", "uv", "conda", "mamba", "micromamba", "load_ext", "reload_ext"),
    *("matplotlib", "cd", "reset", "pdb", "debug"),
}
_PROGRAMS = {"bash", "sh", "shell", "cmd", "script", "python", "python3", "perl", "ruby"}
_SURROUNDINGS = {"chdir", "subprocess", "listdir"}
_TIMEIT_OPTIONS = re.compile(r"(\s*-[nrp]\s*\d+|\s*-[oqtc]+\b)*")
_COUNTS = re.compile(r"-[nr]\s*\d+")

outputs = Outputs()


class _Results(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        outputs.display("execute_result", format_dict)

    def finish_displayhook(self) -> None:
        self._is_active = False


class _Displays(DisplayPublisher):
    def publish(self, data: Any, *_: Any, **__: Any) -> None:
        outputs.display("display_data", data)

    def clear_output(self, wait: bool = False) -> None:
        outputs.clear()


def _without_colab(node: ast.stmt) -> Iterator[ast.stmt]:
    """Bind the names of a top-level `google.colab` import to objects that do nothing.

    One inside a `try` fails as it does anywhere but on Colab, which is what its author tests for.
    """
    if not isinstance(node, ast.Import | ast.ImportFrom) or "colab" not in ast.unparse(node):
        yield node
        return
    package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
    for alias in node.names:
        single: ast.Import | ast.ImportFrom = copy.copy(node)
        single.names = [alias]
        if f"{package}{alias.name}".startswith("google.colab"):
            name = alias.asname or alias.name.split(".")[0].strip("*") or "_"
            yield ast.parse(f"{name} = get_ipython().stand_in()").body[0]
        else:
            yield single


class Shell(InteractiveShell):
    """Runs cells as a Jupyter kernel does."""

    stand_in = MagicMock
    _not_imported: tuple[str, ...] = ()

    def enable_gui(self, gui: Any = None) -> None:
        pass

    def ask_exit(self) -> None:
        pass

    def system(self, cmd: str) -> None:
        """Skip a `!command`."""

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> SList:
        return SList()

    def init_virtualenv(self) -> None:
        pass

    def _showtraceback(self, etype: Any, evalue: Any, stb: Any) -> None:
        """Show nothing: the error goes back with the cell's result."""

    def transform_cell(self, raw_cell: str) -> str:
        """Plain Python needs no search for magics, which is slow. One line may be a bare `ls`."""
        if "\n" in raw_cell.strip():
            with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
                symtable.symtable(raw_cell, "", "exec")
                return raw_cell + "\n"
        return str(super().transform_cell(raw_cell))

    def transform_ast(self, node: Any) -> Any:
        node.body = [new for statement in node.body for new in _without_colab(statement)]
        return super().transform_ast(node)

    def should_run_async(self, raw_cell: str, **options: Any) -> bool:
        """IPython compiles a cell once more to tell."""
        possible = "await" in raw_cell or "async" in raw_cell
        return possible and super().should_run_async(raw_cell, **options)

    async def run_code(self, code_obj: Any, result: Any = None, *, async_: bool = False) -> bool:
        """Run a statement, and tell whether its cell ends there.

        It goes on if the statement lacked only a package, a folder or a program of the student's
        own machine. The error is still reported, unless an unrelated one follows.
        """
        earlier = result and result.error_in_exec
        if not await super().run_code(code_obj, result, async_=async_):
            return False
        error = result and result.error_in_exec
        if isinstance(earlier, ImportError) and getattr(error, "name", None) in self._not_imported:
            result.error_in_exec = earlier
        if isinstance(error, ImportError):
            self._not_imported += code_obj.co_names
            return False
        return not (isinstance(error, OSError) and _SURROUNDINGS.intersection(code_obj.co_names))

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        if magic_name in _SKIPPED_MAGICS or self.find_line_magic(magic_name) is None:
            return None
        return super().run_line_magic(magic_name, _once(magic_name, line), _stack_depth + 1)

    def run_cell_magic(self, magic_name: str, line: str, cell: str) -> Any:
        if magic_name in _PROGRAMS:
            return None
        return super().run_cell_magic(magic_name, _once(magic_name, line), cell)


def _once(magic: str, line: str) -> str:
    options = _TIMEIT_OPTIONS.match(line)
    if magic != "timeit" or not options:
        return line
    return f"-n1 -r1 {_COUNTS.sub('', options[0])} {line[options.end() :].strip()}".rstrip()


def new_shell() -> Shell:
    """The process's shell, with inline plots if matplotlib is loaded."""
    config = Config()
    config.HistoryManager.enabled = False
    shell = Shell.instance(
        config=config,
        displayhook_class=_Results,
        display_pub_class=_Displays,
        xmode="Plain",
        colors="nocolor",
        display_page=True,
    )
    if "matplotlib" in sys.modules:
        show_inline(shell)
    return shell


def capture_streams() -> None:
    sys.stdout, sys.stderr = Stream("stdout", outputs), Stream("stderr", outputs)
