"""Which released cell each of a student's cells stands for."""

from dataclasses import dataclass

from jeton.grading.cells import Cell
from jeton.grading.template import Template


@dataclass(frozen=True)
class Match:
    """A student's cell, and the index of its released cell. None for a cell of the student's."""

    cell: Cell
    index: int | None


def match_cells(cells: list[Cell], template: Template) -> list[Match]:
    """Match by unchanged text, then by id, then by the names that the cell defines.

    An edited read-only cell becomes the student's own: it may hold a helper or an answer.
    """
    matches = [_by_text_or_id(cell, template) for cell in cells]
    intact = {match.index for match in matches}
    broken = [
        c.text
        for i, c in enumerate(template.cells)
        if c.role in ("locked", "test") and i not in intact
    ]
    return [
        match if match.index is not None else _by_names(match.cell, template)
        for match in matches
        if match.index is not None or not _is_fragment(match.cell, broken, template)
    ]


def _by_text_or_id(cell: Cell, template: Template) -> Match:
    index = template.by_text.get(cell.text)
    if index is not None:
        return Match(template.cells[index], index)
    index = template.by_id.get(cell.id)
    if index is None:
        return Match(cell, None)
    released = template.cells[index]
    if cell.text == released.text:
        return Match(released, index)
    return Match(cell, None if released.role in ("locked", "test") else index)


def _is_fragment(cell: Cell, broken: list[str], template: Template) -> bool:
    """Whether the cell is empty, or a piece of a read-only cell that was split."""
    answers = any(cell.names & names for names in template.asked_for.values())
    return not cell.text or (not answers and any(cell.text in text for text in broken))


def _by_names(cell: Cell, template: Template) -> Match:
    shared = {index: len(cell.names & names) for index, names in template.asked_for.items()}
    best = max(shared, key=lambda index: shared[index], default=None)
    return Match(cell, best if best is not None and shared[best] else None)
