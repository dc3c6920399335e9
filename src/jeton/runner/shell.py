"""IPython's own shell, with its outputs collected and nothing installed or timed."""

import ast
import re
import sys
from typing import Any
from unittest.mock import MagicMock

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import SList
from traitlets.config import Config

from jeton.runner.outputs import Outputs, Stream

_SKIPPED_MAGICS = {
    "pip",
    "uv",
    "conda",
    "mamba",
    "micromamba",
    "load_ext",
    "reload_ext",
    "matplotlib",
}
_TIMEIT_COUNTS = re.compile(r"^(\s*-[nr]\s*\d+)*")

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


class _WithoutColab:
    """Binds the names of a top-level `google.colab` import to objects that do nothing."""

    def visit(self, cell: ast.Module) -> ast.Module:
        for index, node in enumerate(cell.body):
            if isinstance(node, ast.Import | ast.ImportFrom) and " google.colab" in ast.unparse(
                node
            ):
                names = " = ".join(
                    a.asname or a.name.split(".")[0].strip("*") or "_" for a in node.names
                )
                cell.body[index] = ast.parse(f"{names} = get_ipython().stand_in()").body[0]
        return cell


class Shell(InteractiveShell):
    """Runs cells as a Jupyter kernel does."""

    stand_in = MagicMock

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

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        if magic_name in _SKIPPED_MAGICS or self.find_line_magic(magic_name) is None:
            return None
        return super().run_line_magic(magic_name, _once(magic_name, line), _stack_depth + 1)

    def run_cell_magic(self, magic_name: str, line: str, cell: str) -> Any:
        return super().run_cell_magic(magic_name, _once(magic_name, line), cell)


def _once(magic: str, line: str) -> str:
    return _TIMEIT_COUNTS.sub("-n1 -r1 ", line, count=1) if magic == "timeit" else line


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
    shell.ast_transformers.append(_WithoutColab())  # type: ignore[arg-type]
    if "matplotlib" in sys.modules:
        shell.enable_matplotlib("inline")
    return shell


def capture_streams() -> None:
    sys.stdout, sys.stderr = Stream("stdout", outputs), Stream("stderr", outputs)
