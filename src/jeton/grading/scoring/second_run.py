"""A second run of a notebook that lost points, so that each answer is judged on its own merits.

The first run is the notebook as its student wrote it, checked at the end. This one leaves out the
student's experiments, checks each question at its check cell, and puts a correct answer in the
place of each wrong one before it goes on. A question earns the better of the two.

From then on the process holds parts of the solution, so no text that it makes is ever shown.
"""

import builtins
from collections.abc import Callable, Collection
from contextlib import suppress

from jeton.course.messages import reason
from jeton.grading.notebook.cells import NO_PICTURES
from jeton.grading.running.execution import undefined_name
from jeton.grading.running.notebook_run import NotebookRun
from jeton.grading.scoring.outcomes import STAND_IN_DOUBT, Outcome, earned
from jeton.runner.meter import Stopped
from jeton.runner.session import Raised

RunChecks = Callable[[NotebookRun, Collection[str]], list[Outcome]]
"""Runs the checks of these questions, or the checks of these names."""


class SecondRun:
    """Improves `outcomes`, which the `first` run gave, by question."""

    def __init__(
        self, first: NotebookRun, outcomes: dict[str, list[Outcome]], run_checks: RunChecks
    ) -> None:
        self.outcomes = outcomes
        self.restored: list[str] = []
        """The questions that earned more at their check cell, with no stand-in."""
        self.declared_id = first.declared_id
        self._first = first
        self._run_checks = run_checks
        self._graph = first.dependencies
        self._template = template = first.context.template
        self._steps = first.execution.steps
        self._lost = {q for q, own in outcomes.items() if any(o.failure for o in own)}
        self._faulty = {
            question: template.questions[question].union(o.blamed for o in own if o.blamed)
            for question, own in outcomes.items()
            if question in self._lost
            or any(self._steps[p].redefines for p in self._graph.answers_to(question))
        }
        """By question, the names that may need a stand-in for later questions."""
        self._waiting = self._worth_another_try() if self._lost else []
        self._lent: set[str] = set()
        self._settled = set(dir(builtins))
        self._done = 0

    def _worth_another_try(self) -> list[str]:
        results, wanted = self._first.execution.results, []
        earlier: set[str] = set()
        for question in self._template.questions:
            if (
                question in self._lost
                and self._graph.answers_to(question)
                and (
                    self._graph.needs[question] & earlier
                    or self._graph.may_be_disturbed(question)
                    or any(
                        results[p].error and not self._steps[p].by_student
                        for p in self._graph.cells_of(question)
                    )
                )
            ):
                wanted.append(question)
            earlier |= self._faulty.get(question, frozenset())
        return wanted

    def run(self) -> None:
        if not self._waiting or self._first.student.out_of_time:
            return
        with self._first.again() as self._notebook_run:
            self._notebook_run.session.run(NO_PICTURES)
            for question in self._template.questions:
                if self._waiting:
                    self._take(question)
            self._first.student.out_of_time |= self._notebook_run.student.out_of_time

    def _take(self, question: str) -> None:
        """Run the notebook up to this question's check cell, and settle the question."""
        wanted = question in self._waiting
        if wanted:
            self._waiting.remove(question)
        relied_on = set[str]().union(*(self._graph.needs[q] for q in self._waiting))
        names = self._faulty.get(question, frozenset()) & relied_on
        self._advance(self._graph.checked_at[question], question)
        right = False
        if wanted or (names and question not in self._lost):
            self._notebook_run.execution.repair()
            self._notebook_run.meet()
            outcomes = self._run_checks(self._notebook_run, [question])
            right = not any(outcome.failure for outcome in outcomes)
            if wanted:
                self._keep_the_better(question, outcomes)
        if names and not right:
            self._lend(names)
            for position, result in self._notebook_run.execution.results.items():
                if result.error and self._steps[position].cell.id == question:
                    self._notebook_run.execution.run(
                        position
                    )  # Later cells may use what it defines.
        own = (self._steps[p].cell for p in self._graph.cells_of(question) if p < self._done)
        self._settled |= {name for cell in own for name in cell.names - cell.variables}
        self._settled |= self._template.questions[question]
        self._settled |= self._graph.read_by_functions(question) & self._defined()

    def _defined(self) -> set[str]:
        return {n for p in self._notebook_run.execution.results for n in self._steps[p].cell.names}

    def _advance(self, last: int, question: str) -> None:
        needs = set[str]().union(*(self._graph.needs[q] for q in [question, *self._waiting]))
        for position in range(self._done, last + 1):
            step = self._steps[position]
            if not step.cell.code:
                continue
            if self._graph.is_extra(position):
                self._run_extra(position, needs)
            elif step.by_student:
                self._run_own(position)
            else:
                self._run_given(position, needs)
        self._done = max(self._done, last + 1)

    def _run_extra(self, position: int, needs: set[str]) -> None:
        """Run a cell of the student's own only for what it gives to an answer still to come."""
        cell = self._steps[position].cell
        ran = (self._steps[p] for p in self._notebook_run.execution.results)
        variables = {name for step in ran if step.by_student for name in step.cell.variables}
        gives = (cell.changes | cell.mentions & variables) & needs - self._settled
        if gives or self._steps[position].is_module:
            self._run_own(position, frozenset((cell.changes | cell.mentions) & self._settled))

    def _run_own(self, position: int, keep: frozenset[str] = frozenset()) -> None:
        if not self._graph.reach(self._steps[position].cell.mentions) & self._lent:
            stopped = self._first.execution.left_out[position]
            self._notebook_run.execution.left_out[position] = list(stopped)
        self._notebook_run.execution.run(position, keep)

    def _run_given(self, position: int, needs: set[str]) -> None:
        """One of the lab's cells may fail on a function that passed its checks: that is doubt."""
        cell, execution = self._steps[position].cell, self._notebook_run.execution
        if cell.role in ("locked", "test"):
            self._settled |= cell.names
        before = self._first.execution.results[position]
        if isinstance(before.error, Stopped) and (cell.role == "test" or not cell.names & needs):
            execution.results[position] = before  # It would only cost its time again.
            return
        error = execution.run(position).error
        if not error or cell.role != "locked" or not cell.names & needs or undefined_name(error):
            return
        place = execution.place_of(error) if isinstance(error, Raised) else None
        used = self._steps[place[0]].cell.names if place else cell.mentions
        for question, names in self._template.questions.items():
            judged = self._graph.checked_at[question] < position
            if judged and (culprits := names & used - self._lent):
                self._doubt(question, culprits, error, place and place[1])
                self._lend(self._graph.reach(cell.mentions) & self._settled & self._asked())
                execution.run(position)
                return

    def _asked(self) -> frozenset[str]:
        return frozenset[str]().union(*self._template.questions.values())

    def _doubt(self, question: str, names: Collection[str], error: Exception, line: object) -> None:
        name = ", ".join(sorted(names))
        self.outcomes[question][0].doubt = (
            reason("raised_on_lab_data", name=name, error=_builtin_name(error.name))
            if isinstance(error, Raised) and line
            else reason("stopped_on_lab_data", name=name)
        )

    def _lend(self, names: Collection[str]) -> None:
        """The solution's cells run apart, so they rely on none of the student's answers."""
        wanted, sources = set(names), list[str]()
        for cell in reversed(self._template.solution):
            if cell.role == "answer" and self._template.asked_in(cell.id) & wanted:
                sources.insert(0, cell.source)
                wanted |= cell.mentions
        self._lent.update(names)
        with suppress(Raised, Stopped):  # The student's own then stay, and are judged as they are.
            self._notebook_run.session.run_apart(sources, sorted(names))
        self._notebook_run.session.meter.forgive()

    def _keep_the_better(self, question: str, outcomes: list[Outcome]) -> None:
        before = {outcome.check: outcome for outcome in self.outcomes[question]}
        lent = sorted(self._lent & self._graph.needs[question])
        for outcome in outcomes:
            if lent and outcome.upset_by_stand_in(before[outcome.check]):
                before[outcome.check].doubt = outcome.doubt = STAND_IN_DOUBT
        gain = earned(outcomes) - earned(before.values())
        if gain < 0:
            return
        if self._lent:
            outcomes = [_without_its_text(o, before[o.check], lent) for o in outcomes]
        if gain and not lent:
            self.restored.append(question)
        if gain and not self._lent:
            self.declared_id = self._notebook_run.declared_id
        self.outcomes[question] = outcomes


def _without_its_text(outcome: Outcome, before: Outcome, lent: list[str]) -> Outcome:
    """Keep what the first run also said, and what is too small to carry any of the solution."""
    if outcome.failure and outcome.failure in (before.failure, before.unshrunk):
        return before.model_copy(update={"checked_with": lent or before.checked_with})
    outcome.checked_with = sorted({*lent, *outcome.checked_with})
    outcome.obstacle = None
    if outcome.failure and not outcome.is_number:
        outcome.failure = (
            reason("raised_with_stand_in", error=_builtin_name(outcome.raised))
            if outcome.raised
            else reason("wrong_with_stand_in")
        )
    return outcome


def _builtin_name(name: str) -> str:
    return name if isinstance(getattr(builtins, name, None), type) else "Exception"
