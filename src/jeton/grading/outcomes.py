"""From the outcomes of the checks to each question's points and feedback."""

from pydantic import BaseModel

from jeton.course.messages import Message
from jeton.course.report import Finding, QuestionResult
from jeton.grading.bundle import KnownMistake, Question
from jeton.grading.rebuild import Rebuilt

MAX_ANSWER = 50_000


class Outcome(BaseModel):
    """One check on one notebook. It passed if `failure` is None."""

    check: str
    question: str
    points: float
    hint: str = ""
    failure: Message | None = None
    mistake: str | None = None
    """The known mistake that the check itself named."""
    signature: str | None = None
    """How the notebook answered."""


def recognise(failed: list[Outcome], known: list[KnownMistake]) -> dict[str, KnownMistake]:
    """The known mistake behind each failed check of one question, where there is one.

    A mistake is recognised if a check names it, or if the notebook answers exactly as it does in
    every check that it fails. Where two fit, the one that explains more checks wins.
    """
    by_name = {mistake.name: mistake for mistake in known}
    found = {o.check: by_name[o.mistake] for o in failed if o.mistake in by_name}
    seen = {(outcome.check, outcome.signature) for outcome in failed}
    evidence = [(m.signatures.get(failed[0].question, {}), m) for m in known] if failed else []
    for signatures, mistake in sorted(evidence, key=lambda pair: -len(pair[0])):
        if signatures.items() <= seen and all(
            found.get(check, mistake) is mistake for check in signatures
        ):
            found |= dict.fromkeys(signatures, mistake)
    return found


def code_result(
    question: Question, outcomes: list[Outcome], known: list[KnownMistake], work: Rebuilt
) -> QuestionResult:
    """A question's points, with one finding for each mistake: the one with the smallest input."""
    own = [outcome for outcome in outcomes if outcome.question == question.name]
    failed = sorted((o for o in own if o.failure), key=lambda o: len(str(o.failure)))
    mistakes = recognise(failed, known)
    findings: dict[object, Finding] = {}
    for outcome in sorted(failed, key=lambda o: o.check not in mistakes):
        mistake = mistakes.get(outcome.check)
        if outcome.failure and all(f.what != outcome.failure for f in findings.values()):
            finding = Finding(what=outcome.failure, hint=mistake.hint if mistake else outcome.hint)
            findings.setdefault(mistake.name if mistake else outcome.check, finding)
    earned = sum(outcome.points for outcome in own if not outcome.failure)
    return QuestionResult(
        name=question.name,
        kind="code",
        max_points=question.points,
        points=min(round(earned, 6), question.points) if failed else question.points,
        review=question.name in work.review,
        findings=list(findings.values()),
        mistakes=sorted({mistake.name for mistake in mistakes.values()}),
        answer=work.code.get(question.name, "")[:MAX_ANSWER],
    )


def written_result(question: Question, work: Rebuilt) -> QuestionResult:
    """A blank answer has no points. Any other waits for a person."""
    answer = work.written[question.name]
    return QuestionResult(
        name=question.name,
        kind="written",
        max_points=question.points,
        points=0 if answer == "" else None,
        review=answer != "",
        answer=(answer or "")[:MAX_ANSWER],
    )
