"""Tell the student after each cell whether it passes, fails, or needs an exercise not yet done.

`labkit.start()` installs these hooks in the notebook's kernel.
"""

from __future__ import annotations

import ast
import sys
import traceback
from typing import Any

from jeton.labkit import _is_in_use, _say, _Unavailable, plain_id, settings
from jeton.labkit.failures import _failure
from jeton.labkit.given_cells import _role
from jeton.labkit.notices import _AMBER, _BLUE, _GREEN, _notice, _Stop
from jeton.labkit.watch import _WATCH, _Rewriter, _Watch


class _Hooks(ast.NodeTransformer):
    """Hooks into IPython. The error of an unfinished exercise is cancelled, so Run All goes on."""

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.waiting: dict[str, str] = {}  # A name that was not set, and the exercise it needs.
        self.before()
        shell.ast_transformers.append(self)
        shell.events.register("pre_run_cell", self.before)
        shell.events.register("post_run_cell", self.after)
        shell.set_custom_exc((Exception, KeyboardInterrupt), lambda _, *e, **__: self.caught(*e))

    def before(self, info: Any = None) -> None:
        """Reset what is known of the cell. IPython calls this before each cell."""
        self.role: str | None = None
        self.sets: set[str] = set()
        self.not_done = False
        self.watch = self.shell.user_ns[_WATCH] = _Watch()

    def visit_Module(self, tree: ast.Module) -> ast.Module:
        """Note the names that the cell sets. Make a read-only one record its calls."""
        nodes = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
        self.sets |= {node.id for node in nodes if isinstance(node.ctx, ast.Store)}
        self.sets |= {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}
        self.role = _role(tree)
        if self.role and _WATCH in self.shell.user_ns:
            _Rewriter(self.watch).visit(tree)
        return tree

    def caught(self, kind: type[BaseException], error: BaseException, trace: Any) -> None:
        """Show an error: as "not done yet", as an explained failure, or as Python's traceback."""
        exercise = self._exercise(error)
        if exercise is None and not self.role:
            self.shell.showtraceback((kind, error, trace))
            return
        if "matplotlib.pyplot" in sys.modules:
            sys.modules["matplotlib.pyplot"].close("all")  # Or Jupyter shows empty axes.
        if exercise is None:
            self.shell.showtraceback((kind, _Stop(self._explain(error)), None))
            return
        self.not_done = True
        if not exercise:
            message = _say("Not done yet: put your code in place of the `raise` line.")
        elif isinstance(error, NotImplementedError):
            message = _say("Not done yet: `{name}` still has its `raise` line.", name=exercise)
        else:
            message = _say("Not done yet: this cell needs `{name}`. Read on.", name=exercise)
        self.waiting |= dict.fromkeys(self.sets if exercise else (), exercise)
        _notice(_BLUE, message)

    def _exercise(self, error: BaseException) -> str | None:
        """Return the unfinished exercise behind an error, "" for this cell's own, or None."""
        frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
        if not frames or frames[-1].f_globals is not self.shell.user_ns:
            return None
        if isinstance(error, NotImplementedError):
            code = frames[-1].f_code
            return code.co_qualname if code.co_name.isidentifier() else ""
        name = error.name if isinstance(error, NameError) else None
        if self.role and name in settings()["answers"]:
            return self.waiting.get(str(name), name)
        return self.waiting.get(str(name))

    def _explain(self, error: BaseException) -> str:
        """Return the message for an error in a read-only cell."""
        if isinstance(error, (_Stop, _Unavailable)):
            return str(error)
        message = _failure(error, self.watch, self.shell.user_ns, self.role == "test")
        if isinstance(error, NameError):
            message += "\n" + _say("Check the spelling, and that the cells above have run.")
        if isinstance(error, KeyboardInterrupt):
            message += "\n" + _say("You interrupted it. Is there a loop that never ends?")
        return message

    def after(self, result: Any) -> None:
        """Say that a test cell passed, and check the id. IPython calls this after each cell."""
        if result is None:
            return
        if self.not_done:
            result.error_in_exec = None  # So that Run All goes on.
        elif result.success:
            for name in self.sets:
                self.waiting.pop(name, None)
            if self.role == "test":
                passed = _say(
                    "✓ Visible checks passed: {count}. The points come from the hidden checks.",
                    count=len(self.watch.passed),
                )
                _notice(_GREEN, passed)
            if self.role == "test" or "STUDENT_ID" in self.sets:
                self._check_id()

    def _check_id(self) -> None:
        """Warn if `STUDENT_ID` is not filled in, or has changed since the data was drawn."""
        written = self.shell.user_ns.get("STUDENT_ID")
        if written is None:
            return
        if plain_id(written) in ("", plain_id("your id"), plain_id(_say("your id"))):
            message = _say(
                "⚠ You have not written your id in `STUDENT_ID`, so this data is not yours. "
                "Write it, then run all cells again."
            )
            _notice(_AMBER, message)
        elif not _is_in_use(written):
            _notice(_AMBER, _say("⚠ `STUDENT_ID` has changed. Run all cells again for your data."))
