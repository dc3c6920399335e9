"""A rubric's items: how they are written in the source notebook, and what ticked ones come to."""

import re
from collections.abc import Collection, Sequence

from pydantic import BaseModel

from jeton.errors import JetonError

_START = re.compile(r"^[-*] +\[([\w-]{2,})\](?![(\[])(.*(?:\n[ \t]+\S.*)*)\n?", re.MULTILINE)
_ITEM = re.compile(r" *([+−-]?\d+(?:[.,]\d{1,4})?) *: +(\S.*)", re.DOTALL)
# Any block nested in an item, and any comment, is for markers.
_NOTE = re.compile(r"\n[ \t]+(?:[-*+] +|\d+[.)] +|> *)|<!--|-->")


class RubricItem(BaseModel, frozen=True):
    key: str
    """Marks refer to it, so the rest may change."""
    points: float
    sentence: str
    """For the student, in the language of the release."""
    note: str = ""
    """For markers alone."""


def read_items(rubric: str, most: float) -> list[RubricItem]:
    r"""Return the items of a question that is worth `most`. A rubric in free text has none.

    >>> read_items("- [cause] -0.5: Give the cause.\n  - Any will do.", 1)
    [RubricItem(key='cause', points=-0.5, sentence='Give the cause.', note='Any will do.')]
    """
    items: dict[str, RubricItem] = {}
    for key, rest in _START.findall(rubric):
        if not (found := _ITEM.match(rest)):
            if re.match(r" *[+−-]?[.,]?\d", rest):
                raise JetonError(f"write the item `{key}` as `- [{key}] -0.5: A sentence.`")
            continue
        points = float(found[1].replace("−", "-").replace(",", "."))
        if key in items:
            raise JetonError(f"two items have the key `{key}`. Rename one of them.")
        if abs(points) > most:
            raise JetonError(f"the item `{key}` is worth more than the question's {most:g} points.")
        sentence, *notes = (" ".join(part.split()) for part in _NOTE.split(found[2]))
        items[key] = RubricItem(
            key=key, points=points, sentence=sentence, note=" ".join(notes).strip()
        )
    return list(items.values())


def without_items(rubric: str, items: Sequence[RubricItem]) -> str:
    """Return the rest of the rubric, such as its model answer."""
    keys = {item.key for item in items}
    return _START.sub(lambda found: "" if found[1] in keys else found[0], rubric)


def starting_points(items: Sequence[RubricItem], most: float) -> float:
    """Return the mark with no item ticked: full if items only take points off, else 0."""
    points = [item.points for item in items]
    return most if points and min(points) < 0 and max(points) <= 0 else 0


def total(items: Sequence[RubricItem], ticked: Collection[str], most: float) -> float:
    chosen = sum(item.points for item in items if item.key in ticked)
    return round(starting_points(items, most) + chosen, 6)
