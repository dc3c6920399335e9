"""A question's findings as the sentences that a student reads, on a page or as plain text."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from jeton.course.messages import Message, say
from jeton.course.store.report import QuestionResult

SLIPS = {
    "print_for_return": say(
        "This function prints, but has no `return` with a value. Printing shows a value, and gives "
        "nothing back to the caller."
    ).text,
    "no_return": say("This function has no `return` with a value, so it gives `None`.").text,
    "return_in_loop": say(
        "This `return` is inside the loop, so the function ends before the loop has finished. "
        "Check its indentation."
    ).text,
    "leftover_raise": say(
        "The placeholder `raise NotImplementedError()` is still there beside your code. Delete "
        "that line."
    ).text,
    "index_past_the_end": say(
        "This line asks for a position that the sequence does not have. Check its index when the "
        "sequence is short or the end is reached."
    ).text,
    "syntax_error": say(
        "Python cannot read the cell at this line or just before it, so none of the cell ran."
    ).text,
    "wrong_type": say(
        "The result is not of the type or the shape asked for. Compare it with the notebook's "
        "example."
    ).text,
}
"""By name, what to tell of each slip."""
_LEADS = {
    "known mistake": say("Your results match a known mistake:"),
    "slip": None,
    "guess": say("Something to look at:"),
}


@dataclass(frozen=True)
class Remark:
    """Something observed, a line of the student's code, or a hint with the words that lead to it.

    A hint is a plain string, since a lab's author may write braces in it.
    """

    kind: Literal["observed", "line", "hint"]
    text: Message | str
    lead: Message | None = None


def remarks(question: QuestionResult) -> Iterator[Remark]:
    """What to tell of one question, in order. A hint is worded as a guess unless it has a basis."""
    if question.checked_with and question.answer:
        names = ", ".join(question.checked_with)
        yield Remark(
            "observed",
            say("Checked with a correct version of {names} in the place of yours.", names=names),
        )
    hints = [SLIPS.get(finding.slip or "", finding.hint) for finding in question.findings]
    for done, finding in enumerate(question.findings, 1):
        yield Remark("observed", finding.what)
        if line := finding.line:
            where = say("Line {number} of your cell: {code}", number=line.number, code=line.text)
            yield Remark("line", where)
        if hints[done - 1] and hints[done - 1] not in hints[done:]:
            yield Remark("hint", hints[done - 1], _LEADS[finding.basis])
