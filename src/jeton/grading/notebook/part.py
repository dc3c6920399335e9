"""The part of a notebook that some checks need, for a dry run of the gate.

Unlike `Dependencies`, this trusts the order of the cells, so it is not for students' work.
"""

import ast
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from jeton.grading.notebook.cells import Cell

MODULE_MARK = "*"
"""Among the names that a check read, it stands before that of a module."""
WHOLE_NOTEBOOK = f"{MODULE_MARK}__main__"
"""What a check is noted to read when it imports the notebook as a module."""


class Part(NamedTuple):
    """Some of a lab's questions, and the global names that their checks read on each side."""

    questions: Sequence[str]
    student: Sequence[str]
    reference: Sequence[str]
    checks: Sequence[str] = ()
    """If there are any, only these checks run, each as `file::name`."""


def cells_behind(
    cells: Sequence[Cell], names: Collection[str], wanted: Iterable[int] = ()
) -> set[int]:
    """The positions of the cells that make `names`, of the `wanted` ones, and of all they use.

    >>> sources = ["a = 1", "b = 2", "c = [a]", "a = b", "c.append(0)"]
    >>> cells_behind([Cell(True, source) for source in sources], ["c"])
    {0, 2, 4}
    """
    if WHOLE_NOTEBOOK in names:
        return set(range(len(cells)))
    variables = {name for cell in cells if cell.code for name in cell.variables}
    makers: dict[str, list[int]] = {}
    for position, cell in enumerate(cells):
        for name in cell.names | cell.changes & variables if cell.code else ():
            makers.setdefault(name, []).append(position)
    found: set[int] = set()
    waiting = [*wanted, *(position for name in names for position in makers.get(name, ()))]
    while waiting:
        if (position := waiting.pop()) in found:
            continue
        found.add(position)
        for name in inputs(cell := cells[position]):
            everywhere = makers.get(name, [])
            above = [p for p in everywhere if p <= position]
            waiting += above if above and name not in cell.read_by_functions else everywhere
    return found


def inputs(cell: Cell) -> frozenset[str]:
    """The names that a cell uses, but for those of its own loops."""
    loops = (node for node in cell.tree.body if isinstance(node, ast.For))
    counters = {n.id for loop in loops for n in ast.walk(loop.target) if isinstance(n, ast.Name)}
    return cell.mentions - counters
