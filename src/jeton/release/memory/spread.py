"""How far a difference between two notebooks can spread. This errs towards too far."""

import ast
from functools import cache

from jeton.grading.notebook.cells import Cell

EVERYTHING = "*"


def may_differ(one: list[str], other: list[str]) -> set[str]:
    """The global names whose value or behaviour may differ, given the code cells' sources.

    >>> sorted(may_differ(["a = 1", "b = 2", "c = a"], ["a = 3", "b = 2", "c = a"]))
    ['a', 'c']
    """
    cells = [(_statements(s), a != b) for a, b in zip(one, other, strict=True) for s in {a, b}]
    mutable = {n for cell, _ in cells for s in cell if not _is_constant(s) for n in s.variables}
    names: set[str] = set()
    while True:
        known = len(names)
        for statements, edited in cells:
            reached = edited
            for statement in statements:  # One that raises keeps the next from running.
                if reached := reached or bool(statement.mentions & names):
                    names |= statement.changes
                    if edited or not statement.functions:
                        names |= statement.mentions & mutable  # A call may change its arguments.
        if len(names) == known:
            return names


@cache
def _statements(source: str) -> list[Cell]:
    cell = Cell(True, source)
    return [Cell(True, ast.unparse(statement)) for statement in cell.tree.body] or [cell]


def _is_constant(statement: Cell) -> bool:
    """Whether it names a literal or a type."""
    match statement.tree.body:
        case [ast.Assign(_, ast.Constant() | ast.Subscript(ast.Name("tuple" | "list" | "dict")))]:
            return True
    return False
