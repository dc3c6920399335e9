"""Small edits inside one statement of a student's code, for the search for the line at fault.

Each function takes a node of the syntax tree, and yields what could stand in the place of one of
its parts.
"""

import ast
from collections.abc import Iterator
from itertools import product
from typing import Any

from jeton.grading.hints.vocabulary import Vocabulary, unique
from jeton.grading.notebook.edits import swaps, with_fields

Replacement = tuple[Any, Any, str]
"""A node, the one to put in its place, and the kind of change."""

LOAD = ast.Load()
_ORDERINGS = [ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq]
_ARITHMETIC = [ast.Add, ast.Sub, ast.Mult, ast.FloorDiv, ast.Div, ast.Mod]
_SIGNS = ast.Add | ast.Sub
_FAMILIES = [
    "append extend add insert remove pop index count",
    "sort reverse copy",
    "items keys values get setdefault update",
    "strip rstrip lstrip removesuffix removeprefix lower upper split",
    "startswith endswith find rfind",
    "ceil floor",
]
_CONVERSIONS = ["list", "tuple", "len", "sorted", "range", "reversed", "enumerate", "int", "set"]
_ALTERNATIVES = ["min", "max", "sum", "round", "any", "all", *_CONVERSIONS]
_METHODS = ["items", "values", "copy"]


def name(text: str) -> ast.Name:
    return ast.Name(text, LOAD)


def likeliest(node: Any, words: Vocabulary) -> Iterator[Replacement]:
    """Yield the likeliest edits, which change one operator or one number."""
    for old, new, kind in swaps(node):
        if not isinstance(new, ast.Pass):
            yield old, new, "bound" if kind == "bound moved" else "operator"
    match node:
        case ast.Compare(ops=[operator]) if not isinstance(operator, ast.In | ast.NotIn):
            for other in [*_ORDERINGS, ast.In, ast.NotIn]:
                yield node, with_fields(node, ops=[other()]), "operator"
        case ast.BinOp() | ast.AugAssign():
            for sign in _ARITHMETIC:
                yield node, with_fields(node, op=sign()), "operator"
        case ast.Assign([ast.Name() | ast.Subscript() as target], value):
            yield node, ast.AugAssign(target, ast.Add(), value), "operator"
            yield node, ast.Expr(value), "call"
        case ast.Expr(ast.Call(ast.Name("print"), [value])):
            yield node, ast.Return(value), "return"
        case ast.Expr(ast.Compare(ast.Name(target), [ast.Eq()], [value])):
            yield node, ast.Assign([ast.Name(target, ast.Store())], value), "operator"
        case ast.If(test) | ast.While(test) | ast.IfExp(test):
            yield test, ast.UnaryOp(ast.Not(), test), "operator"
            for item in (part for part in ast.walk(test) if isinstance(part, ast.Subscript)):
                length = ast.Call(name("len"), [item.value], [])
                inside = ast.Compare(item.slice, [ast.Lt()], [length])
                yield test, ast.BoolOp(ast.And(), [inside, test]), "bound"
        case ast.Subscript(slice=ast.Name() | ast.Call() as index):
            yield from _by_one(index)
    match node:
        case ast.Expr(value):
            yield node, ast.Return(value), "return"
        case (
            ast.Return(ast.Name() | ast.Call() as value)
            | ast.Assign(value=ast.Name() | ast.Call() as value)
        ):
            yield from _by_one(value)
        case ast.Compare(left, _, [right]):
            yield from (
                e
                for side in (right, left)
                if not isinstance(side, ast.Constant)
                for e in _by_one(side)
            )
        case ast.BinOp(left, _, right) | ast.BoolOp(_, [left, right]):
            yield from ((node, side, "operator") for side in (left, right))
        case ast.If(test, body, []):
            yield node, ast.While(test, body, []), "operator"
        case ast.Name(text, ast.Load()) if text in words.extra:
            yield from ((node, name(other), "name") for other in words.unused)


def of_names(node: Any, words: Vocabulary) -> Iterator[Replacement]:
    """Yield edits that change a name or a constant, or add or drop a call or an argument."""
    match node:
        case ast.Name(text, context):
            is_called = text in words.functions or text in _ALTERNATIVES
            others = words.variables
            if is_called and text not in others:
                others = unique([*words.functions, *_ALTERNATIVES])
            yield from (
                (node, ast.Name(other, context), "name") for other in others if other != text
            )
        case ast.Attribute(value, attribute):
            family = next((f.split() for f in _FAMILIES if attribute in f.split()), [])
            for other in unique([*family, *words.attributes]):
                yield node, with_fields(node, attr=other), "name"
            yield node, ast.Call(node, [], []), "call"
        case ast.Compare(left, [_], [ast.Constant(int(number))]):
            for sign, step in product(_ORDERINGS, (1, -1)):
                yield node, ast.Compare(left, [sign()], [ast.Constant(number + step)]), "bound"
        case ast.Compare(left, signs, [right]):
            for index in _indexes(words):
                both = [ast.Subscript(side, index, LOAD) for side in (left, right)]
                yield node, ast.Compare(both[0], signs, [both[1]]), "index"
        case ast.Constant(value):
            for other in words.constants:
                if type(other) is type(value) or None in (other, value):
                    yield node, ast.Constant(other), "constant"
            yield from ((node, name(other), "constant") for other in words.variables)
        case ast.List([]) | ast.Tuple([]) if isinstance(node.ctx, ast.Load):
            other_kind = ast.List if isinstance(node, ast.Tuple) else ast.Tuple
            yield node, other_kind([], LOAD), "constant"
            yield from ((node, name(other), "constant") for other in words.variables)
        case ast.Call():
            yield from _of_call(node, words)
        case ast.Subscript(value, ctx=ast.Load()):
            yield from ((node, part, "index") for part in (value, node.slice))
        case ast.BinOp(left, _, right):
            yield node, with_fields(node, left=right, right=left), "operator"
        case ast.List([item], ast.Load()) | ast.Tuple([item], ast.Load()):
            yield node, item, "operator"
        case ast.Tuple([left, right], ast.Load()):
            yield node, with_fields(node, elts=[right, left]), "order"
        case ast.Slice(lower, upper):
            yield node, with_fields(node, lower=upper, upper=lower), "bound"
        case ast.Expr(ast.Call() | ast.BinOp() as value):
            targets = [part.id for part in ast.walk(value) if isinstance(part, ast.Name)]
            for target in unique(t for t in targets if t in words.variables):
                yield node, ast.Assign([ast.Name(target, ast.Store())], value), "call"
        case ast.Return(value):
            yield from ((node, ast.Return(name(other)), "return") for other in words.variables)


def wrapped(node: Any, words: Vocabulary) -> Iterator[Replacement]:
    """Yield edits that put a value in a call, a list or an index, or move a term by one."""
    if isinstance(node, ast.BinOp):
        terms = (node, *((node.left, node.right) if not isinstance(node.op, _SIGNS) else ()))
        yield from (
            e for term in terms if not isinstance(term, ast.Constant) for e in _by_one(term)
        )
    is_value = isinstance(node, ast.Name | ast.Subscript | ast.Call | ast.BinOp)
    if not is_value or not isinstance(getattr(node, "ctx", LOAD), ast.Load):
        return
    if isinstance(node, ast.Name) and node.id not in words.variables:
        return
    for function in unique([*_CONVERSIONS, *words.functions]):
        yield node, ast.Call(name(function), [node], []), "call"
    for method in _METHODS:
        yield node, ast.Call(ast.Attribute(node, method, LOAD), [], []), "call"
    yield node, ast.Call(name("range"), [ast.Call(name("len"), [node], [])], []), "call"
    yield node, ast.List([node], LOAD), "operator"
    yield node, ast.Tuple([node], LOAD), "operator"
    indexes: list[Any] = _indexes(words)
    indexes += [ast.Slice(None, None, ast.Constant(-1))]
    indexes += [ast.Slice(None, name(other), None) for other in words.parameters]
    yield from ((node, ast.Subscript(node, index, LOAD), "index") for index in indexes)
    for other in words.variables if isinstance(node, ast.Name) else ():
        yield node, ast.Subscript(name(other), node, LOAD), "index"


def _indexes(words: Vocabulary) -> list[Any]:
    return [ast.Constant(n) for n in unique([0, 1, -1, *words.constants]) if type(n) is int][:5]


def _by_one(node: ast.expr) -> Iterator[Replacement]:
    for sign in (ast.Add(), ast.Sub()):
        yield node, ast.BinOp(node, sign, ast.Constant(1)), "bound"


def _of_call(node: ast.Call, words: Vocabulary) -> Iterator[Replacement]:
    arguments, keywords = node.args, node.keywords
    if isinstance(node.func, ast.Attribute):
        yield node, node.func.value, "call"
        if function := {"sort": "sorted", "reverse": "reversed"}.get(node.func.attr):
            yield node, ast.Call(name(function), [node.func.value], keywords), "call"
    yield from ((node, argument, "call") for argument in arguments[:1])
    if isinstance(node.func, ast.Name) and len(arguments) == 1:
        yield node, ast.Subscript(node.func, arguments[0], LOAD), "call"
    for place in range(len(arguments)):
        yield node, with_fields(node, args=arguments[:place] + arguments[place + 1 :]), "call"
    for place in range(len(arguments) - 1):
        swapped = [
            *arguments[:place],
            arguments[place + 1],
            arguments[place],
            *arguments[place + 2 :],
        ]
        yield node, with_fields(node, args=swapped), "order"
    for other in words.variables if len(arguments) < 3 else ():
        yield node, with_fields(node, args=[*arguments, name(other)]), "call"
    for place in range(len(keywords)):
        yield node, with_fields(node, keywords=keywords[:place] + keywords[place + 1 :]), "call"
    usual = []
    if getattr(node.func, "id", getattr(node.func, "attr", "")) in ("sort", "sorted", "min", "max"):
        usual = [ast.keyword("reverse", ast.Constant(True))]
        for index in _indexes(words):
            item = ast.arguments([], [ast.arg("item")], None, [], [], None, [])
            key = ast.Lambda(item, ast.Subscript(name("item"), index, LOAD))
            usual.append(ast.keyword("key", key))
    for keyword in [*usual, *words.keywords]:
        kept = [given for given in keywords if given.arg != keyword.arg]
        yield node, with_fields(node, keywords=[*kept, keyword]), "call"
