"""Finding a student's written answers: in their own cells, in the question's, or in new ones
nearby.
"""

from dataclasses import dataclass, field

from jeton.grading.notebook.cells import Cell
from jeton.grading.notebook.matching import CellMatch
from jeton.grading.notebook.template import Template


@dataclass
class Written:
    """What was found for one written question."""

    texts: list[str] = field(default_factory=list)
    moved: bool = False
    """Whether some of it was not in the answer's cell."""
    unsure: bool = False
    """Whether the notebook has other text that might be the answer."""
    in_its_cell: bool = False

    @property
    def answer(self) -> str | None:
        """Empty if it is surely blank, None if a person must look for it."""
        answer = "\n\n".join(dict.fromkeys(filter(None, self.texts)))
        return answer or ("" if self.texts and not self.unsure else None)


def written_answers(matches: list[CellMatch], template: Template) -> dict[str, Written]:
    """Return what was found for each written question."""
    found = {i: Written() for i, cell in enumerate(template.cells) if cell.role == "written"}
    places = [match.edits if match.index is None else match.index for match in matches]
    before = -1
    for position, (match, place) in enumerate(zip(matches, places, strict=True)):
        cell = match.cell
        before = before if place is None else place
        if match.index in found:
            found[match.index].texts.append(_added(cell, template.cells[match.index]))
            found[match.index].in_its_cell |= bool(found[match.index].texts[-1])
        if match.index is not None or (cell.code and (cell.names or match.edits is not None)):
            continue
        if cell.is_untouched_text:  # An earlier release's words, and none of the student's.
            continue
        after = next((p for p in places[position + 1 :] if p is not None), len(template.cells))
        near = [i for i in found if i == before or before < i <= after]
        text: str | None = cell.source
        if match.edits is not None:
            near = [i for i in found if i == match.edits + 1]
            text = _added(cell, template.cells[match.edits])
            if text == cell.source.strip():  # Another edition's question, or an answer over it.
                text = None
        elif cell.code and cell.tree.body:  # It may print the answer, or be a string.
            text = None
        if near and text is not None:
            slot = next((i for i in near if not found[i].texts), near[0])
            text = _added(Cell(False, text), template.cells[slot])
            found[slot].texts.append(text)
            found[slot].moved |= bool(text) and (slot in places or match.edits is not None)
        elif text != "":
            for slot in near or ([] if cell.code else found):
                found[slot].unsure = True
    return {template.cells[index].id: written for index, written in found.items()}


def _added(cell: Cell, released: Cell) -> str:
    """Return the cell's text without the released lines."""
    text = cell.source
    lines = released.text.splitlines()
    for line in lines:
        text = text.replace(line, "", 1) if len(line) > 10 else text
    return "\n".join(line for line in text.splitlines() if line.strip() not in lines).strip()
