"""Recognising common Python errors in a wrong answer, such as `print` in the place of `return`.

One is named only when both the code and its behaviour show it. Stored reports call these slips.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from jeton.course.report import Line
from jeton.grading.checking.proxy import StudentFailure
from jeton.grading.notebook.template import Template
from jeton.grading.running.execution import Execution
from jeton.sandbox.session import Raised


@dataclass(frozen=True)
class CommonError:
    """What was seen: one of `wording.COMMON_ERRORS`, the line at fault, both or neither."""

    name: str | None = None
    line: Line | None = None


def find_common_error(
    failure: StudentFailure, execution: Execution, answers: list[int], template: Template
) -> CommonError:
    """Look at one failed check. `answers` gives the positions of its question's cells."""
    if failure.error:
        return _of_exception(failure.error, execution, template)
    defined = [
        (position, node)
        for position in reversed(answers)
        for node in ast.walk(execution.steps[position].cell.tree)
        if isinstance(node, ast.FunctionDef)
    ]
    for position, function in defined:
        gave_none = function.name in failure.calls and None in failure.calls[function.name]
        if gave_none and not _returns(function) and not _is_procedure(function.name, template):
            if printing := [node for node in _own_nodes(function) if _is_print(node)]:
                last = max(node.lineno for node in printing if isinstance(node, ast.Call))
                return CommonError("print_for_return", execution.line(position, last))
            return CommonError("no_return", execution.line(position, function.lineno))
    for position, function in defined:
        if function.name in failure.calls and (early := _return_in_loop(function)):
            return CommonError("return_in_loop", execution.line(position, early.lineno))
    return CommonError("wrong_type" if failure.misshapen else None)


def _of_exception(error: Raised, execution: Execution, template: Template) -> CommonError:
    if not (place := execution.place_of(error)):
        return CommonError()
    position, line = place
    if "SyntaxError" in error.kinds:
        return CommonError("syntax_error", line)
    if error.name == "IndexError" and "out of" in error.message and "[" in line.text:
        return CommonError("index_past_the_end", line)
    if error.name != "NotImplementedError":
        return CommonError(line=line)
    cell = execution.steps[position].cell
    around = [
        node
        for node in ast.walk(cell.tree)
        if isinstance(node, ast.FunctionDef) and node.lineno < line.number <= (node.end_lineno or 0)
    ]
    stubs = {
        len(node.body) - bool(ast.get_docstring(node))
        for released in template.cells
        for node in ast.walk(released.tree)
        if isinstance(node, ast.FunctionDef) and around and node.name == around[-1].name
    }
    written = (
        len(around[-1].body) - bool(ast.get_docstring(around[-1])) > max(stubs, default=1)
        if around
        else len(cell.tree.body) > 1
    )
    leftover = written and line.text.startswith("raise NotImplementedError")
    return CommonError("leftover_raise", line) if leftover else CommonError()


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Yield what is inside `node`, but not inside a function or a class that it defines."""
    waiting = list(ast.iter_child_nodes(node))
    while waiting:
        yield (inner := waiting.pop())
        if not isinstance(inner, ast.FunctionDef | ast.Lambda | ast.ClassDef):
            waiting += ast.iter_child_nodes(inner)


def _returns(function: ast.AST) -> list[ast.Return]:
    return [node for node in _own_nodes(function) if isinstance(node, ast.Return) and node.value]


def _is_print(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == "print"


def _is_procedure(name: str, template: Template) -> bool:
    """Tell whether the solution's function of this name returns nothing either."""
    return any(
        isinstance(node, ast.FunctionDef) and node.name == name and not _returns(node)
        for cell in template.solution
        if cell.role == "answer"
        for node in ast.walk(cell.tree)
    )


def _return_in_loop(function: ast.FunctionDef) -> ast.Return | None:
    """Return the `return` that ends a function's last loop, with a value gathered since before it.

    A search that returns what it has just found is no such case, nor is a `while True`.
    """
    *before, loop = function.body
    if not isinstance(loop, ast.For | ast.While) or loop.orelse:
        return None
    last, branched = loop.body[-1], False
    while isinstance(last, ast.If | ast.For | ast.While):
        branched |= isinstance(last, ast.If)
        last = (last.orelse or last.body)[-1]
    if not isinstance(last, ast.Return) or last.value is None:
        return None
    if branched or any(isinstance(node, ast.Continue) for node in _own_nodes(loop)):
        endless = isinstance(loop, ast.While) and isinstance(loop.test, ast.Constant)
        empty = {
            target.id
            for node in before
            if isinstance(node, ast.Assign) and ast.unparse(node.value) in ("[]", "{}", "Counter()")
            for target in node.targets
            if isinstance(target, ast.Name)
        }
        returned = {node.id for node in ast.walk(last.value) if isinstance(node, ast.Name)}
        if endless or not returned & empty or len(_returns(loop)) > 1:
            return None
    return last
