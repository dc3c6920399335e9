"""The student's and the solution's names, constants and statements, for edits to draw on."""

import ast
import copy
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice, product
from typing import Any, TypeVar

Item = TypeVar("Item")

_MAX_RENAMINGS = 10
_MAX_RANKED = 1_000
_SIMPLE = ast.Assign | ast.AugAssign | ast.Expr | ast.Return | ast.Raise | ast.Delete


@dataclass
class Vocabulary:
    """What edits to one function, or to one cell's own statements, may use."""

    parameters: list[str]
    variables: list[str]
    """The parameters, the locals and the globals that either author reads there."""
    functions: list[str]
    attributes: list[str]
    constants: list[Any]
    keywords: list[ast.keyword]
    unused: list[str]
    """The lab's names that the solution uses here, and the student does not."""
    extra: list[str]
    """Those that the student uses, and the solution does not."""
    statements: list[ast.stmt] = field(default_factory=list)
    """The solution's short statements, under the student's names."""
    headers: list[ast.stmt] = field(default_factory=list)
    """The solution's loops and tests, renamed too. Only their first lines are used."""


def unique(items: Iterable[Item]) -> list[Item]:
    return list(dict.fromkeys(items))


def vocabulary(scope: Any, models: list[Any], outer: list[str]) -> Vocabulary:
    """For the student's `scope`. `models` are the solution's, and `outer` the names around it."""
    parameters = _parameters(scope)
    local = unique([*parameters, *_stored(scope)])
    nodes = [node for tree in [*models, scope] for node in _code_of(tree)]
    called = unique(
        n.func.id for n in nodes if isinstance(n, ast.Call) and isinstance(n.func, ast.Name)
    )
    theirs = {name for model in models for name in [*_parameters(model), *_stored(model)]}
    read = [n.id for n in nodes if isinstance(n, ast.Name) and n.id not in theirs]
    keywords = {ast.dump(n): n for n in nodes if isinstance(n, ast.keyword) and n.arg}
    constants = {repr(n.value): n.value for n in nodes if isinstance(n, ast.Constant)}
    words = Vocabulary(
        parameters,
        unique(name for name in [*local, *outer, *read] if name not in called or name in local),
        [name for name in called if name not in theirs],
        unique(node.attr for node in nodes if isinstance(node, ast.Attribute)),
        list(constants.values()),
        [k for k in keywords.values() if not theirs & {*_names(k.value)} - {*_parameters(k.value)}],
        unique(name for name in read if name not in _names(scope)),
        unique(n for n in read if n not in local and all(n not in _names(m) for m in models)),
    )
    for model in models:
        fixed = dict(zip(_parameters(model), parameters, strict=False))
        free = [
            name for name in unique([*_parameters(model), *_stored(model)]) if name not in fixed
        ]
        own = [name for name in unique([*local, *outer]) if name not in fixed.values()]
        ours, roles = _roles(model), _roles(scope)
        likeness = {a: {b: len(ours[a] & roles[b]) + (a == b) for b in own} for a in free}
        body = [statement for statement in model.body if not _is_text(statement)]
        for node in _code_of(model) if len(body) > 1 else ():  # One statement is the whole answer.
            if isinstance(node, ast.For | ast.While | ast.If):
                header = copy.copy(node)
                header.body, header.orelse = [ast.Pass()], []
                words.headers += _renamings(header, fixed, likeness)
            if _is_short(node):
                words.statements += _renamings(node, fixed, likeness)
    return words


def _is_short(node: Any) -> bool:
    if isinstance(node, ast.If):
        return not node.orelse and len(node.body) == 1 and not hasattr(node.body[0], "body")
    return isinstance(node, _SIMPLE) and not _is_text(node)


def _renamings(
    node: Any, fixed: dict[str, str], likeness: dict[str, dict[str, int]]
) -> Iterator[Any]:
    """Copies of the solution's `node`, with the student's likeliest names for its locals."""
    inner = {
        n
        for loop in ast.walk(node)
        if isinstance(loop, ast.comprehension)
        for n in _names(loop.target)
    }
    if isinstance(node, ast.For):
        inner |= {*_names(node.target)}
    used = [name for name in likeness if name in _names(node) and name not in inner]
    options = [sorted(likeness[name], key=lambda b: -likeness[name][b])[:6] for name in used]
    choices = [c for c in islice(product(*options), _MAX_RANKED) if len(set(c)) == len(c)]
    choices.sort(key=lambda c: -sum(likeness[a][b] for a, b in zip(used, c, strict=True)))
    for choice in choices[:_MAX_RENAMINGS]:
        names = fixed | dict(zip(used, choice, strict=True))
        renamed = copy.deepcopy(node)
        for part in ast.walk(renamed):
            if isinstance(part, ast.Name):
                part.id = names.get(part.id, part.id)
        yield renamed


def _roles(scope: Any) -> dict[str, set[object]]:
    """What is done with each variable. Two that share roles may be one under two names."""
    roles: dict[str, set[object]] = defaultdict(set)
    for node in _code_of(scope):
        detail = getattr(node, "func", getattr(node, "value", None))
        callee = getattr(detail, "func", detail)
        label = getattr(node, "attr", getattr(callee, "attr", type(detail).__name__))
        for part, value in ast.iter_fields(node):
            for place, child in enumerate(value if isinstance(value, list) else [value]):
                if isinstance(child, ast.Name):
                    called = ast.unparse(node.func) if isinstance(node, ast.Call) else label
                    roles[child.id].add((type(node).__name__, part, place, called))
    return roles


def _code_of(scope: Any) -> Iterator[ast.AST]:
    """The nodes of its body, without docstrings, annotations and the text of errors."""
    waiting = [statement for statement in reversed(scope.body) if not _is_text(statement)]
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node, ast.FunctionDef):
            waiting += [statement for statement in reversed(node.body) if not _is_text(statement)]
        elif not isinstance(node, ast.JoinedStr):
            waiting += reversed(list(ast.iter_child_nodes(node)))


def _is_text(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _names(node: ast.AST) -> list[str]:
    return [part.id for part in ast.walk(node) if isinstance(part, ast.Name)]


def _parameters(scope: Any) -> list[str]:
    is_function = isinstance(scope, ast.FunctionDef | ast.Lambda)
    return [argument.arg for argument in scope.args.args] if is_function else []


def _stored(scope: Any) -> list[str]:
    nodes = _code_of(scope)
    return unique(n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
