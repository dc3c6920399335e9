"""A trial's last result, brought up to date after some checks were edited."""

from collections.abc import Collection
from functools import cached_property

from jeton.authoring.memory.reliance import Reliance
from jeton.grading.notebook.cells import ID_NAME, Cell
from jeton.grading.notebook.part import MODULE_MARK, WHOLE_NOTEBOOK, Part
from jeton.grading.notebook.steps import Step
from jeton.grading.scoring.outcomes import Outcome
from jeton.grading.submission import Graded


class Revision:
    """`solution` is the solution's result under the `edited` checks, on the nearest variant."""

    def __init__(
        self, last: Graded, solution: Graded, edited: set[str], reliance: Reliance
    ) -> None:
        self._last, self._solution, self._edited = last, solution, edited
        self._reliance = reliance
        self._questions = {o.question for g in (last, solution) for o in self._of_edited(g)}
        self._lost = _lost(last.outcomes)

    def unaffected(self, differing: list[Cell]) -> Graded | None:
        """The result, if the edited questions were won then, and must be won now.

        They must if the solution wins them, and they rely on nothing in the `differing` cells but
        wrong answers that a second run replaces with the solution's. That replaces nothing computed
        too early or too late, so it is trusted only for the names that they read before.
        """
        outcomes = _of(self._solution.outcomes, self._questions)
        part, reliance = _part_for(outcomes), self._reliance
        changed = {name for cell in differing for name in cell.changes}
        if (
            _lost(outcomes)
            or self._lost & self._questions
            or _sees_through_a_module((*part.student, *part.reference), differing)
            or ID_NAME in changed & reliance.of(part.reference)
        ):
            return None
        for question in self._questions:
            then, now = (_part_for(_of(o, [question])) for o in (self._last.outcomes, outcomes))
            if changed & reliance.of(set(now.student).difference(then.student)):
                return None
            wrong = {name for q in self._lost_before(question) for name in reliance.asked[q]}
            replaced = wrong & reliance.needs[question]
            if changed & reliance.of(part.student, replaced) - replaced:
                return None
        return self._with(self._of_edited(self._solution), self._of_edited(self._last))

    @cached_property
    def part(self) -> Part:
        """The edited questions, and the lost ones that they rely on, which decide on stand-ins.

        A check bears on another only through a stand-in. Without any, the edited ones are enough.
        """
        both, asked = self._last.outcomes + self._solution.outcomes, self._reliance.asked
        own = _of(both, self._questions)
        read = _part_for(own).student
        relied_on = self._reliance.of(set(read).union(*(asked[q] for q in self._questions)))
        before = (q for question in self._questions for q in self._lost_before(question))
        lost = {q for q in before if asked[q] & relied_on}
        part = _part_for(_of(both, self._questions | lost))
        if lost or (self._lost & self._questions and any(set(o.uses) & set(read) for o in own)):
            return part
        return part._replace(checks=tuple(sorted(self._edited)))

    def completed(self, graded: Graded) -> Graded | None:
        """The result, from that of the part. None if only the whole notebook can tell.

        That is so if a check read more than was run, if a question is newly lost or won, which
        later ones may feel, or if a check that was not edited saw something else than before.
        """
        part, last, seen = self.part, self._last, _part_for(graded.outcomes)
        before = self._of_edited(last) if part.checks else _of(last.outcomes, part.questions)
        revised = self._with(graded.outcomes, before)
        if (
            graded.report.state != "graded"
            or not set(seen.student).issubset(part.student)
            or not set(seen.reference).issubset(part.reference)
            or _lost(revised.outcomes) != self._lost
            or self._unedited(graded.outcomes) != self._unedited(before)
        ):
            return None
        return revised.model_copy(update={"reference_answers": graded.reference_answers})

    def _lost_before(self, question: str) -> set[str]:
        order = list(self._reliance.asked)
        return self._lost.intersection(order[: order.index(question)])

    def _of_edited(self, graded: Graded) -> list[Outcome]:
        return [outcome for outcome in graded.outcomes if self._is_edited(outcome)]

    def _unedited(self, outcomes: list[Outcome]) -> dict[str, object]:
        return {
            o.check: (bool(o.failure), o.signature, o.evidence, o.fails_examples)
            for o in outcomes
            if not self._is_edited(o)
        }

    def _is_edited(self, outcome: Outcome) -> bool:
        return outcome.check.partition("[")[0] in self._edited

    def _with(self, new: list[Outcome], old: list[Outcome]) -> Graded:
        replaced = {outcome.check for outcome in old}
        place = {outcome.check: n for n, outcome in enumerate(self._solution.outcomes)}
        kept = [outcome for outcome in self._last.outcomes if outcome.check not in replaced]
        outcomes = sorted(kept + new, key=lambda outcome: place.get(outcome.check, 0))
        return self._last.model_copy(update={"outcomes": outcomes})


def _sees_through_a_module(read: Collection[str], differing: list[Cell]) -> bool:
    """Whether a module that a check imported may hold what these cells define."""
    written = any(Step(cell).is_module for cell in differing)
    return WHOLE_NOTEBOOK in read or (written and any(n.startswith(MODULE_MARK) for n in read))


def _of(outcomes: list[Outcome], questions: Collection[str]) -> list[Outcome]:
    return [outcome for outcome in outcomes if outcome.question in questions]


def _part_for(outcomes: list[Outcome]) -> Part:
    return Part(
        tuple(sorted({outcome.question for outcome in outcomes})),
        tuple(sorted({name for outcome in outcomes for name in outcome.read})),
        tuple(sorted({name for outcome in outcomes for name in outcome.reference_read})),
    )


def _lost(outcomes: list[Outcome]) -> set[str]:
    return {outcome.question for outcome in outcomes if outcome.failure}
