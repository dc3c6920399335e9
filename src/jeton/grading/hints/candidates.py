"""Every small edit to a student's code, the likeliest first, for the search for the line at fault.

An edit is made in the syntax tree itself and then undone, since to copy the tree would take longer
than to try the edit.
"""

import ast
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from jeton.grading.hints import expressions
from jeton.grading.hints.expressions import Replacement, name
from jeton.grading.hints.vocabulary import Vocabulary, vocabulary

Setting = tuple[Any, str, Any]
"""A node, one of its fields and a new value for it."""

TIERS = 3
_BLOCKS = ("body", "orelse", "finalbody")


@dataclass(frozen=True)
class Candidate:
    """One edit: its kind, the student's line that it is at, and what it sets in the tree."""

    kind: str
    line: int
    settings: list[Setting]
    new: Any = None
    """The node that it brings in, which has no place in the file yet."""

    @contextmanager
    def applied(self) -> Iterator[None]:
        before = [(node, field, getattr(node, field)) for node, field, _ in self.settings]
        for node, field, value in self.settings:
            setattr(node, field, value)
        if self.new:
            _place(self.new, self.line)
        try:
            yield
        finally:
            for node, field, value in reversed(before):
                setattr(node, field, value)


def _place(node: Any, line: int) -> None:
    """Give a line to the nodes that lack one."""
    if not hasattr(node, "end_col_offset") or node.end_col_offset is None:
        node.lineno = node.end_lineno = line
        node.col_offset, node.end_col_offset = 0, None
    for child in ast.iter_child_nodes(node):
        if getattr(child, "end_col_offset", None) is None and child._fields:
            _place(child, line)


class Editor:
    """Proposes edits to `tree`, as it is at the time of asking."""

    def __init__(self, tree: ast.Module, suggested: list[str]) -> None:
        self.tree = tree
        self._suggested = suggested
        self._words: dict[ast.AST, Vocabulary] = {}

    def candidates(self, tier: int, lines: Collection[int]) -> Iterator[Candidate]:
        """Yield the edits of one tier. Only a statement on one of `lines` has its parts changed."""
        for scope, words in self._scopes(self.tree, []):
            blocks = list(_blocks(scope))
            makers: list[Callable[[Any, Vocabulary], Iterator[Replacement]]] = [
                expressions.likeliest,
                expressions.of_names,
                expressions.wrapped,
            ]
            for owner, field in blocks:
                for statement in getattr(owner, field):
                    if statement.lineno in lines and not _is_scope(statement):
                        yield from _within(owner, field, statement, makers[tier], words)
            if tier == 0:
                yield from _reindented(blocks, scope)
            elif tier == 1:
                yield from _added(blocks, scope, _usual_statements(scope, words))
            else:
                yield from _moved(blocks)

    def _scopes(self, node: Any, outer: list[str]) -> Iterator[tuple[Any, Vocabulary]]:
        if node not in self._words:
            self._words[node] = vocabulary(node, self._suggested, outer)
        words = self._words[node]
        if not all(map(_is_scope, node.body)) or isinstance(node, ast.FunctionDef):
            yield node, words
        inner = words.variables if isinstance(node, ast.FunctionDef) else outer
        for owner, field in _blocks(node):
            for statement in filter(_is_scope, getattr(owner, field)):
                yield from self._scopes(statement, inner)


def _is_scope(node: ast.AST) -> bool:
    return isinstance(node, ast.FunctionDef | ast.ClassDef)


def _blocks(owner: Any) -> Iterator[tuple[Any, str]]:
    """Yield each list of statements in a scope, but not those of the scopes inside it."""
    for field in _BLOCKS:
        if block := getattr(owner, field, None):
            yield owner, field
            for statement in block:
                if not _is_scope(statement):
                    yield from _blocks(statement)
    for handler in getattr(owner, "handlers", ()):
        yield from _blocks(handler)


def _within(
    owner: Any,
    block: str,
    statement: Any,
    maker: Callable[[Any, Vocabulary], Iterator[Replacement]],
    words: Vocabulary,
) -> Iterator[Candidate]:
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
        return
    parents: dict[ast.AST, tuple[Any, str]] = {statement: (owner, block)}
    nodes = [statement]
    for node in nodes:
        for field, value in ast.iter_fields(node):
            if field not in (*_BLOCKS, "handlers", "annotation") or isinstance(node, ast.expr):
                for child in value if isinstance(value, list) else [value]:
                    if isinstance(child, ast.AST) and child._fields:
                        parents[child] = node, field
                        nodes.append(child)
    for node in nodes:
        for old, new, kind in maker(node, words):
            parent, field = parents[old]
            value = getattr(parent, field)
            value = [new if n is old else n for n in value] if isinstance(value, list) else new
            yield Candidate(
                kind, getattr(old, "lineno", statement.lineno), [(parent, field, value)], new
            )


def _without(block: list[Any], start: int, end: int | None = None) -> list[Any]:
    rest = block[:start] + block[start + 1 if end is None else end :]
    return rest or [ast.copy_location(ast.Pass(), block[start])]


def _reindented(blocks: list[tuple[Any, str]], scope: Any) -> Iterator[Candidate]:
    """Yield edits that drop a statement, or move statements out of a block or into one."""
    homes = {statement: (o, field) for o, field in blocks for statement in getattr(o, field)}
    for owner, field in blocks:
        block = getattr(owner, field)
        for place, statement in enumerate(block):
            line = statement.lineno
            if not _is_scope(statement):
                yield Candidate("statement", line, [(owner, field, _without(block, place))])
            inside = owner
            while inside in homes:  # Out by one level, then by two, and so on.
                outer, outer_field = homes[inside]
                around = getattr(outer, outer_field)
                after = around.index(inside) + 1
                moved = [*around[:after], *block[place:], *around[after:]]
                left = _without(block, place, len(block))
                yield Candidate("indent", line, [(owner, field, left), (outer, outer_field, moved)])
                inside = outer
            above = block[place - 1] if place else None
            while above is not None and hasattr(above, "body") and not _is_scope(above):
                last = "orelse" if getattr(above, "orelse", None) else "body"
                settings = [(above, last, [*getattr(above, last), statement])]
                yield Candidate("indent", line, [*settings, (owner, field, _without(block, place))])
                if isinstance(above, ast.If) and not above.orelse:
                    settings = [(above, "orelse", [statement])]
                    yield Candidate(
                        "indent", line, [*settings, (owner, field, _without(block, place))]
                    )
                above = getattr(above, last)[-1]


def _moved(blocks: list[tuple[Any, str]]) -> Iterator[Candidate]:
    """Yield edits that move a statement anywhere else in its function."""
    for owner, field in blocks:
        block = getattr(owner, field)
        for place, statement in enumerate(block):
            inside, rest = set(ast.walk(statement)), _without(block, place)
            for other, other_field in blocks:
                if other in inside:
                    continue
                target = (
                    rest if (other, other_field) == (owner, field) else getattr(other, other_field)
                )
                for at in range(len(target) + 1):
                    moved = (other, other_field, [*target[:at], statement, *target[at:]])
                    yield Candidate("order", statement.lineno, [(owner, field, rest), moved])


def _usual_statements(scope: Any, words: Vocabulary) -> list[ast.stmt]:
    """Return statements that are often forgotten, such as a `return`, a `break` or an `append`."""
    values: list[Any] = [*map(name, words.variables), *map(ast.Constant, (True, False))]
    statements: list[ast.stmt] = [ast.Break(), ast.Continue()]
    for variable in words.variables:
        for sign in (ast.Add(), ast.Sub()):
            statements.append(ast.AugAssign(ast.Name(variable, ast.Store()), sign, ast.Constant(1)))
    for node in ast.walk(scope):
        match node:
            case ast.Assign([ast.Name(items)], ast.List([])):
                append = ast.Attribute(name(items), "append", expressions.LOAD)
                others = (name(variable) for variable in words.variables if variable != items)
                statements += (ast.Expr(ast.Call(append, [other], [])) for other in others)
    if isinstance(scope, ast.FunctionDef):
        statements += map(ast.Return, values)
        for parameter in words.parameters:
            for value in (name(parameter), ast.Constant(0), ast.List([], expressions.LOAD)):
                empty = ast.UnaryOp(ast.Not(), name(parameter))
                statements.append(ast.If(empty, [ast.Return(value)], []))
    return statements


def _added(
    blocks: list[tuple[Any, str]], scope: Any, statements: list[ast.stmt]
) -> Iterator[Candidate]:
    """Yield edits that add a statement.

    One that leaves its block comes last in it, so that no code is cut off.
    """
    for owner, field in blocks:
        block = getattr(owner, field)
        first = isinstance(block[0], ast.Expr) and isinstance(block[0].value, ast.Constant)
        for statement in statements:
            if isinstance(statement, ast.Return | ast.Raise | ast.Break | ast.Continue):
                places = range(len(block), len(block) + 1)
            elif isinstance(statement, ast.If):
                places = range(first, first + (owner is scope))
            else:
                places = range(len(block), len(block) + (owner is not scope))
            for at in places:
                if at and isinstance(block[at - 1], ast.Return | ast.Break | ast.Continue):
                    continue
                settings = [(owner, field, [*block[:at], statement, *block[at:]])]
                if at < len(block):
                    yield Candidate("missing before", block[at].lineno, settings, statement)
                else:
                    kind = "missing after block" if hasattr(block[-1], "body") else "missing after"
                    yield Candidate(kind, block[-1].lineno, settings, statement)
