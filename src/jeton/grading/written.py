"""Finding the written answers, in their own cells or in new ones beside them."""

from jeton.grading.matching import Match
from jeton.grading.template import Template


def written_answers(matches: list[Match], template: Template) -> dict[str, str | None]:
    """Each written question's answer: "" if it is surely blank, None if a person must look."""
    slots = {index: cell for index, cell in enumerate(template.cells) if cell.role == "written"}
    texts: dict[int, list[str]] = {index: [] for index in slots}
    stray = False
    before = -1
    for position, match in enumerate(matches):
        place = match.index
        if match.index is not None:
            before = match.index
        elif not match.cell.code or not match.cell.tree.body:  # Prose, even in a code cell.
            after = next(
                (m.index for m in matches[position:] if m.index is not None), len(template.cells)
            )
            near = (i for i in slots if i == before or before < i <= after)
            place = next((i for i in near if not texts[i]), before if before in slots else None)
            stray |= place is None and not match.cell.code
        if place in slots:
            texts[place].append(match.cell.source.replace(slots[place].source, "").strip())
    answers: dict[str, str | None] = {}
    for index, found in texts.items():
        answer = "\n\n".join(dict.fromkeys(filter(None, found)))
        answers[slots[index].id] = answer or ("" if found and not stray else None)
    return answers
