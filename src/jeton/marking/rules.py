"""Reading what a marker typed or ticked exactly as meant, or refusing it with the cause."""

import re
from fractions import Fraction

from jeton.db.marks import MarkInput, SavedMark, joined
from jeton.errors import JetonError
from jeton.grading.frozen.bundle import Question
from jeton.grading.frozen.rubric import total

LONGEST_TEXT = 10_000
_DECIMAL = re.compile(r"[+-]?(\d{1,9}([.,]\d{0,20})?|[.,]\d{1,20})", re.ASCII)
_FRACTION = re.compile(r"(\d{1,4}) */ *([1-9]\d{0,3})", re.ASCII)


class MarkRefused(JetonError):
    """A mark that cannot be saved as it is."""


class Stale(MarkRefused):
    """The answer or its mark is no longer what the marker saw."""


def read_points(typed: object, most: float, what: str = "mark") -> float | None:
    """Return the number that was typed, or None for an empty field. Never round or clamp it.

    >>> read_points("0,5", 1), read_points("1/2", 1), read_points(" ", 1)
    (0.5, 0.5, None)
    """
    if typed is None or not (text := str(typed).strip()):
        return None
    if _DECIMAL.fullmatch(text):
        value = Fraction(text.replace(",", "."))
    elif fraction := _FRACTION.fullmatch(text):
        value = Fraction(int(fraction[1]), int(fraction[2]))
        if most != 1:  # Only then is "a out of b" the same as "a / b of a point".
            raise MarkRefused(
                f"`{text}` could mean {float(value):g} or {float(value) * most:g} of {most:g}. "
                "Type the one that you mean."
            )
    else:
        raise MarkRefused(f"The {what} `{text[:40]}` is not a number. Type one such as 0.5 or 0,5.")
    if not 0 <= float(value) <= most:
        raise MarkRefused(f"The {what} must be from 0 to {most:g}, and `{text}` is not.")
    if round(float(value), 6) != float(value):
        raise MarkRefused(f"`{text}` would have to be rounded. Type at most six decimals.")
    return float(value)


def read_text(typed: object) -> str:
    """Return a typed comment or request without its outer white space."""
    if not isinstance(typed, str | None):
        raise MarkRefused("A comment must be text.")
    if len(text := (typed or "").strip()) > LONGEST_TEXT:
        raise MarkRefused(f"The text has {len(text)} characters, and the limit is {LONGEST_TEXT}.")
    return text.encode(errors="replace").decode()


def sentences(question: Question, decision: MarkInput) -> list[str]:
    """Return what the ticked items tell the student, in the rubric's order."""
    return [item.sentence for item in question.items if item.key in decision.items]


def mark_from(question: Question, decision: MarkInput, comments: dict[str, str]) -> SavedMark:
    """Return the points and comments that a marker's input comes to under the present rubric.

    `comments` are the question's comment rows as they are now.
    """
    if unknown := set(decision.items) - {item.key for item in question.items}:
        raise MarkRefused(f"The rubric no longer has the item `{min(unknown)}`. Reload the page.")
    points = decision.points
    if points is None and decision.items:
        points = total(question.items, decision.items, question.points)
        if not 0 <= points <= question.points:
            raise MarkRefused(
                f"These items come to {points:g}, and a mark must be from 0 to "
                f"{question.points:g}. Untick one, or type the mark."
            )
    text = "\n".join(filter(None, [*sentences(question, decision), decision.comment]))
    if text and not comments:
        raise MarkRefused("This question has no answer cell to hold a comment.")
    if text != joined(comments):
        comments = {key: "" if place else text for place, key in enumerate(comments)}
    return SavedMark(decision, points, comments)
