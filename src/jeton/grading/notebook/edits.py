"""Small mechanical changes to a piece of code, each one a slip that a person might make."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

_COMPARISONS: dict[type, list[type]] = {
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
}
_OPERATORS: dict[type, type] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.Div: ast.FloorDiv,
    ast.FloorDiv: ast.Div,
    ast.Mod: ast.FloorDiv,
    ast.BitAnd: ast.BitOr,
    ast.BitOr: ast.BitAnd,
    ast.And: ast.Or,
    ast.Or: ast.And,
}
_OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any"}
_DROPPABLE = (
    ast.Assign | ast.AugAssign | ast.Expr | ast.Delete | ast.Raise | ast.Break | ast.Continue
)

Swap = tuple[Any, Any, str]
"""A node, the one to put in its place, and the kind of change."""


@dataclass(frozen=True)
class Edit:
    """One change: the whole new `source`, and the lines that differ, before and after."""

    kind: str
    line: int
    old: str
    new: str
    source: str

    @property
    def label(self) -> str:
        """The line as it now reads, or what was taken out."""
        if self.kind == "statement dropped":
            return f"no {self.old}"
        return (
            self.old.replace("return", "no return", 1)
            if self.kind == "return dropped"
            else self.new
        )


def small_edits(source: str) -> Iterator[Edit]:
    """Yield each different small change to `source`, in the order of its lines.

    >>> [edit.new for edit in small_edits("x = a < 2")]
    ['pass', 'x = a <= 2', 'x = a > 2', 'x = a < 3', 'x = a < 1']
    """
    tree = ast.parse(source)
    changes = sorted(_changes(tree), key=lambda change: change[0].lineno)
    seen = {ast.dump(tree)}
    for node, new, kind in changes:
        edit = _splice(source, node, ast.unparse(new), kind)
        if edit and (dump := ast.dump(ast.parse(edit.source))) not in seen:
            seen.add(dump)
            yield edit


def _splice(source: str, node: Any, code: str, kind: str) -> Edit | None:
    """Put `code` in the place of `node`, in brackets only if it needs them. None if it cannot."""
    content = source.encode()
    starts = [0, 0, *accumulate(len(line) + 1 for line in content.split(b"\n"))]
    start, end = (
        starts[node.lineno] + node.col_offset,
        starts[node.end_lineno] + node.end_col_offset,
    )
    before, after = content[:start].decode(), content[end:].decode()
    spellings = [code] if isinstance(node, ast.stmt) else [f"({code})", code]
    readings = [(_reading(before + text + after), text) for text in spellings]
    if readings[0][0] is None:
        return None
    code = [text for reading, text in readings if reading == readings[0][0]][-1]
    head, tail = before.rpartition("\n")[2], after.partition("\n")[0]
    old, new = (_one_line(head + text + tail) for text in (content[start:end].decode(), code))
    return Edit(kind, node.lineno, old, new, before + code + after)


def _reading(source: str) -> str | None:
    try:
        return ast.dump(ast.parse(source))
    except SyntaxError:
        return None


def _one_line(code: str) -> str:
    return " ".join(re.sub(r"  # .*", "", code).split())


def _changes(tree: ast.AST) -> Iterator[Swap]:
    waiting = [tree]
    while waiting:
        node = waiting.pop(0)
        yield from swaps(node)
        skipped = [getattr(node, "annotation", None), getattr(node, "returns", None)]
        if not isinstance(node, ast.JoinedStr | ast.Raise):  # What an error says is not graded.
            waiting += [child for child in ast.iter_child_nodes(node) if child not in skipped]


def swaps(node: Any) -> Iterator[Swap]:
    """Yield the small changes at one node."""
    if isinstance(node, _DROPPABLE) and not _is_docstring(node):
        yield node, ast.Pass(), "statement dropped"
    match node:
        case ast.Return(ast.expr() as value):
            yield node, ast.Expr(value), "return dropped"
        case ast.Constant(bool(value)):
            yield node, ast.Constant(not value), "constant changed"
        case ast.Constant(int(value)):
            yield from ((node, ast.Constant(value + step), "bound moved") for step in (1, -1))
        case ast.Compare(ops=operators):
            for place, operator in enumerate(operators):
                for other in _COMPARISONS[type(operator)]:
                    swapped = [*operators[:place], other(), *operators[place + 1 :]]
                    yield node, with_fields(node, ops=swapped), "comparison swapped"
        case ast.BinOp(op=op) | ast.BoolOp(op=op) | ast.AugAssign(op=op) if type(op) in _OPERATORS:
            yield node, with_fields(node, op=_OPERATORS[type(op)]()), "operator swapped"
        case ast.UnaryOp(ast.Not() | ast.USub(), operand):
            yield node, operand, "operator dropped"
        case ast.Name(name, ast.Load()) if name in _OPPOSITES:
            yield node, with_fields(node, id=_OPPOSITES[name]), "operator swapped"
        case ast.Break() | ast.Continue():
            other_way = ast.Continue() if isinstance(node, ast.Break) else ast.Break()
            yield node, other_way, "operator swapped"
        case ast.Call(ast.Name("range"), bounds):
            yield from _moved(bounds[:2])
        case ast.Slice(lower, upper):
            yield from _moved([lower, upper])
    if isinstance(node, ast.AugAssign):
        yield node, ast.Assign([node.target], node.value, lineno=node.lineno), "operator dropped"


def _moved(bounds: list[Any]) -> Iterator[Swap]:
    """Yield the edits that move a bound by one."""
    for bound in filter(None, bounds):
        if not any(isinstance(part, ast.Constant) for part in ast.walk(bound)):
            for sign in (ast.Add(), ast.Sub()):
                yield bound, ast.BinOp(bound, sign, ast.Constant(1)), "bound moved"


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def with_fields(node: Any, **fields: object) -> Any:
    """Return a new node like this one, but for `fields`. It has no place in the file."""
    return type(node)(**{name: getattr(node, name, None) for name in node._fields} | fields)
