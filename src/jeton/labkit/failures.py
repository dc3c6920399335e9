"""Explain to a student why a read-only cell failed: the call, what it gave and what was expected.

The facts come from a `_Watch`, which recorded the cell as it ran. A message is a list of rows, each
a label and a text.
"""

from __future__ import annotations

import ast
import inspect
import linecache
import re
import textwrap
import traceback
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from jeton.labkit import _say
from jeton.labkit.given_cells import _is_given
from jeton.labkit.watch import _UNFINISHED, _Watch

_Row = tuple[str, str]


def _brief(value: object, longest: int = 300) -> str:
    """Return a value's `repr`, cut short."""
    try:
        written = repr(value)
    except Exception:
        written = f"<{type(value).__name__}>"
    return written if len(written) <= longest else f"{written[:longest]} …"


def _failure(error: BaseException, watch: _Watch, names: dict[str, Any], check: bool) -> str:
    """Return the message for a cell that `error` ended.

    `names` is the notebook's namespace, and `check` says whether the cell is a test cell.
    """
    own = [
        (frame.f_code, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals is names and not _is_given(frame.f_code.co_filename)
    ]
    assert_failed = isinstance(error, AssertionError) and not own
    rows = list(_observed_rows(watch, names, assert_failed))
    if not assert_failed:
        rows.append(
            (_say("Error"), f"{type(error).__name__}: {str(error)[:300]}".removesuffix(": "))
        )
    for code, line in list(dict.fromkeys(own))[-3:]:
        place = _say("{function}, line {line}", function=code.co_name, line=line)
        rows.append((place, linecache.getline(code.co_filename, line).strip()))
    width = max((len(label) for label, _ in rows), default=0)
    lines = [
        _say("✗ This check fails.")
        if check
        else _say("✗ This given cell stopped. If a check above fails, start there."),
        *(f"  {label:<{width}}  {content}" for label, content in rows),
    ]
    if assert_failed and str(error):
        lines.append(str(error))
    if watch.call and watch.result is None and not _has_return(watch.function):
        lines.append(_say("A function gives None if it has no `return`. `print` is not `return`."))
    return "\n".join(lines)


def _has_return(function: Any) -> bool:
    """Return whether a function's own body has a `return` with a value."""
    try:
        waiting: list[ast.AST] = [
            *ast.iter_child_nodes(ast.parse(textwrap.dedent(inspect.getsource(function))).body[0])
        ]
    except (OSError, TypeError, SyntaxError):
        return False
    while waiting:
        if isinstance(node := waiting.pop(), ast.Return) and node.value:
            return True
        if not isinstance(node, ast.FunctionDef):
            waiting.extend(ast.iter_child_nodes(node))
    return False


def _observed_rows(watch: _Watch, names: dict[str, Any], assert_failed: bool) -> Iterator[_Row]:
    """Yield the rows on the failed call or comparison."""
    test = watch.test
    code = ast.unparse(test) if test else ""
    equality = _sides(test)
    compared = equality is not None and equality[0] in watch.values
    if watch.call and (watch.call not in code or not (assert_failed and watch.values)):
        yield _say("Call"), watch.call
        if watch.result is not _UNFINISHED and not (
            assert_failed and test and watch.call not in code
        ):
            yield _say("Gave"), _brief(watch.result)
    if equality and compared:
        yield _say("Call") if watch.call and watch.call in code else _say("Value"), equality[0]
        yield _say("Gave"), _brief(watch.values[equality[0]])
    elif test and not (equality and watch.call and watch.call in code):
        yield _say("Expected"), code
    if equality and (compared or (watch.call and watch.call in code)):
        with suppress(Exception):  # If the left side raised, the right one has not run yet.
            wanted = watch.values[equality[1]] if assert_failed else eval(equality[1], names)
            yield _say("Expected"), _brief(wanted)
            yield from _difference(watch.values[equality[0]], wanted)
    elif test:
        yield from _operands(test, watch, names)


def _sides(test: ast.expr | None) -> tuple[str, str] | None:
    """Return the code on each side of an `==` or an `is`, or None for any other condition."""
    if isinstance(test, ast.Compare) and [type(op) for op in test.ops] in ([ast.Eq], [ast.Is]):
        return ast.unparse(test.left), ast.unparse(test.comparators[0])
    return None


def _operands(test: ast.expr, watch: _Watch, names: dict[str, Any]) -> Iterator[_Row]:
    """Yield a row for each value that a condition read, unless its code spells it out."""
    variables = {n.id for n in ast.walk(test) if isinstance(n, ast.Name)} & names.keys()
    bound = {
        n.id for n in ast.walk(test) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
    }
    values = watch.values | {name: names[name] for name in sorted(variables - bound)}
    for code, value in values.items():
        opaque = callable(value) or re.fullmatch("<.*>", _brief(value))
        if not opaque and _brief(value) != code:
            yield _say("Got"), f"{code} = {_brief(value, 160)}"


def _difference(got: Any, wanted: Any) -> Iterator[_Row]:
    """Yield a row that says where two containers first differ, or that their types do."""
    path = ""
    while True:
        if isinstance(got, dict) and isinstance(wanted, dict):
            keys: Any = [*wanted, *got]
        elif isinstance(wanted, (list, tuple)) and type(got) is type(wanted):
            got, wanted = dict(enumerate(got)), dict(enumerate(wanted))
            keys = [*wanted, *got]
        else:
            break
        key = next(k for k in keys if got.get(k, _UNFINISHED) != wanted.get(k, _UNFINISHED))
        path += f"[{key!r}]"
        got, wanted = got.get(key, _UNFINISHED), wanted.get(key, _UNFINISHED)
        if not isinstance(wanted, dict) and len(repr(wanted)) < 40:
            break
    if path:
        got, wanted = (_say("nothing") if v is _UNFINISHED else _brief(v) for v in (got, wanted))
        where = _say("at {path}, {got} in place of {wanted}", path=path, got=got, wanted=wanted)
        yield _say("First difference"), where
    elif type(got) is not type(wanted):
        kinds = {"got": type(got).__name__, "wanted": type(wanted).__name__}
        yield _say("Type"), _say("{got} in place of {wanted}", **kinds)
