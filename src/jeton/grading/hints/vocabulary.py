"""The names and constants that the search may use in its edits to a student's code.

They come from that code and from the exercise's text, and never from the solution.
"""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

Item = TypeVar("Item")

_USUAL_CONSTANTS = [0, 1, True, False, None, "", " "]


@dataclass
class Vocabulary:
    """What edits to one function, or to one cell's own statements, may use."""

    parameters: list[str]
    variables: list[str]
    """The parameters, the locals, and the globals that the student or the exercise names."""
    functions: list[str]
    attributes: list[str]
    constants: list[Any]
    keywords: list[ast.keyword]
    unused: list[str]
    """The lab's names that the exercise mentions, and the student does not."""
    extra: list[str]
    """The globals that the student reads, and the exercise does not mention."""


def unique(items: Iterable[Item]) -> list[Item]:
    return list(dict.fromkeys(items))


def vocabulary(scope: Any, suggested: list[str], outer: list[str]) -> Vocabulary:
    """Return the vocabulary of a scope. `outer` has the variables of the functions around it."""
    parameters = _parameters(scope)
    local = unique([*parameters, *_stored(scope)])
    nodes = list(_code_of(scope))
    called = unique(
        n.func.id for n in nodes if isinstance(n, ast.Call) and isinstance(n.func, ast.Name)
    )
    read = unique(node.id for node in nodes if isinstance(node, ast.Name))
    names = unique([*local, *outer, *read, *suggested])
    keywords = {ast.dump(n): n for n in nodes if isinstance(n, ast.keyword) and n.arg}
    values = [*(node.value for node in nodes if isinstance(node, ast.Constant)), *_USUAL_CONSTANTS]
    return Vocabulary(
        parameters=parameters,
        variables=[name for name in names if name not in called or name in local],
        functions=called,
        attributes=unique(node.attr for node in nodes if isinstance(node, ast.Attribute)),
        constants=list({repr(value): value for value in values}.values()),
        keywords=list(keywords.values()),
        unused=[name for name in suggested if name not in read],
        extra=[name for name in read if name not in local and name not in suggested],
    )


def _code_of(scope: Any) -> Iterator[ast.AST]:
    """Yield the nodes of its body, without docstrings, annotations and the text of errors."""
    waiting = [statement for statement in reversed(scope.body) if not _is_text(statement)]
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node, ast.FunctionDef):
            waiting += [statement for statement in reversed(node.body) if not _is_text(statement)]
        elif not isinstance(node, ast.JoinedStr):
            waiting += reversed(list(ast.iter_child_nodes(node)))


def _is_text(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _parameters(scope: Any) -> list[str]:
    is_function = isinstance(scope, ast.FunctionDef | ast.Lambda)
    return [argument.arg for argument in scope.args.args] if is_function else []


def _stored(scope: Any) -> list[str]:
    nodes = _code_of(scope)
    return unique(n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
