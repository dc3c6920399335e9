"""A question's findings as the sentences that a student reads, on a page or as plain text."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from jeton.course.messages import Message, say
from jeton.course.report import QuestionResult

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
    for done, finding in enumerate(question.findings, 1):
        yield Remark("observed", finding.what)
        if line := finding.line:
            where = say("Line {number} of your cell: {code}", number=line.number, code=line.text)
            yield Remark("line", where)
        if finding.hint and all(finding.hint != later.hint for later in question.findings[done:]):
            yield Remark("hint", finding.hint, _LEADS[finding.basis])
