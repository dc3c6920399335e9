"""Explain an error in `course_config.py`: find its line, and suggest the name that was meant."""

import ast
import difflib
import traceback
from collections.abc import Collection, Sequence
from pathlib import Path

from pydantic import ValidationError


class WrongSetting(ValueError):
    """An invalid setting. `place` is the keywords and dictionary keys that lead to it."""

    def __init__(self, cause: str, *place: str) -> None:
        super().__init__(cause)
        self.place = place


def nearest(name: str, known: Collection[str], listing: str = "It has") -> str:
    """Return a sentence that suggests the closest of the `known` names, or else lists them.

    >>> nearest("sede", ["seed", "roster"])
    'Did you mean `seed`?'
    """
    close = difflib.get_close_matches(name, known, 1) or [k for k in known if k.startswith(name)]
    return f"Did you mean `{close[0]}`?" if close else f"{listing}: {', '.join(known)}."


def at_line(path: Path, place: Sequence[object], call: int | None = None) -> str:
    """Return the file's name and the line of a setting, such as "`course_config.py`, line 8".

    `place` is the keywords and keys that lead to it, from the call that starts on the line `call`.
    """
    try:
        scope: ast.AST = ast.parse(path.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return f"`{path.name}`"
    calls = (n for n in ast.walk(scope) if isinstance(n, ast.Call) and n.lineno == call)
    scope, line = next(calls, scope), call
    for name in place:
        line, scope = _entry(scope, name) or (line, scope)
    return f"`{path.name}`, line {line}" if line else f"`{path.name}`"


def _entry(scope: ast.AST, name: object) -> tuple[int, ast.AST] | None:
    """Return the line and value of the first keyword or dictionary key `name` in `scope`."""
    for node in ast.walk(scope):
        if isinstance(node, ast.keyword) and node.arg == name:
            return node.lineno, node.value
        if isinstance(node, ast.Dict):
            for key, value in zip(node.keys, node.values, strict=True):
                if isinstance(key, ast.Constant) and key.value == name:
                    return key.lineno, value
    return None


def explain(path: Path, error: Exception, names: Collection[str]) -> str:
    """Return the message for an error raised by the file. `names` are those it may import."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
    call = frames[-1].lineno if frames else None
    if not isinstance(error, ValidationError):
        name = getattr(error, "name_from", None) or getattr(error, "name", None) or ""
        close = difflib.get_close_matches(name, names, 1)
        advice = f". Import `{close[0]}` from `jeton.course`." if close else ""
        return f"{at_line(path, (), call)}: {type(error).__name__}: {error}{advice}"
    problems, places = [], []
    for problem in error.errors():
        cause = problem["msg"].removeprefix("Value error, ").rstrip(".")
        if problem["loc"]:
            cause = f"`{'.'.join(map(str, problem['loc']))}` of {error.title}: {cause}"
            if problem["type"] not in ("missing", "value_error"):
                cause += f", not {problem['input']!r}"
        problems.append(cause if cause.endswith("?") else f"{cause}.")
        places.append((*problem["loc"], *getattr(problem.get("ctx", {}).get("error"), "place", ())))
    return f"{at_line(path, places[0], call)}: {' '.join(problems)}"
