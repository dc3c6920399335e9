"""Running a notebook question by question, without the student's experiments.

Correct answers can be put in the place of the student's. From then on the process holds parts of
the solution, so no text that it makes may be shown.
"""

import builtins
from collections.abc import Collection
from contextlib import suppress

from jeton.grading.notebook.cells import NO_PICTURES
from jeton.grading.running.notebook_run import NotebookRun
from jeton.runner.meter import Stopped
from jeton.runner.session import Raised


class CleanRun:
    """Leads `notebook_run` through its cells. With `only`, just those behind that question run."""

    def __init__(self, notebook_run: NotebookRun, only: str | None = None) -> None:
        self.notebook_run = notebook_run
        self.lent: set[str] = set()
        self._execution = notebook_run.execution
        self._graph = graph = notebook_run.dependencies
        self._template = notebook_run.context.template
        self._steps = graph.steps
        self._settled = set(dir(builtins))
        """The names that no cell of the student's own may change any more."""
        self._done = 0
        self._wanted = set(range(len(self._steps))) - graph.idle
        if only:
            self._wanted = {*graph.cells_of(only), *graph.setup} - {*graph.own_cells(only)}
        notebook_run.session.run(NO_PICTURES)

    def advance(self, question: str, needs: set[str]) -> None:
        """Run up to the question's check cell, for the sake of the names in `needs`."""
        last = self._graph.checked_at[question]
        for position in range(self._done, last + 1):
            step = self._steps[position]
            if not step.cell.code or position not in self._wanted:
                continue
            if self._graph.is_extra(position):
                self._run_extra(position, needs)
            elif step.by_student:
                self._run_own(position)
            else:
                self._settled |= step.cell.names if step.cell.role in ("locked", "test") else set()
                self._run_given(position, needs)
        self._done = max(self._done, last + 1)

    def settle(self, question: str) -> None:
        """From here on, keep the question's answer and what it relies on as they are."""
        own = (self._steps[p].cell for p in self._graph.cells_of(question) if p < self._done)
        defined = {name for p in self._execution.results for name in self._steps[p].cell.names}
        self._settled |= {name for cell in own for name in cell.names - cell.variables}
        self._settled |= self._template.questions[question]
        self._settled |= self._graph.read_by_functions(question) & defined

    def lend(self, names: Collection[str]) -> None:
        """The solution's cells run apart, so they rely on none of the student's answers."""
        wanted, sources = set(names), list[str]()
        for cell in reversed(self._template.solution):
            if cell.role == "answer" and self._template.asked_in(cell.id) & wanted:
                sources.insert(0, cell.source)
                wanted |= cell.mentions
        self.lent.update(names)
        with suppress(Raised, Stopped):  # The student's own then stay, and are judged as they are.
            self.notebook_run.session.run_apart(sources, sorted(names))
        self.notebook_run.session.meter.forgive()

    def _run_extra(self, position: int, needs: set[str]) -> None:
        """Run a cell of the student's own only for what it gives to an answer still to come."""
        cell = self._steps[position].cell
        ran = (self._steps[p] for p in self._execution.results)
        variables = {name for step in ran if step.by_student for name in step.cell.variables}
        gives = (cell.changes | cell.mentions & variables) & needs - self._settled
        if gives or self._steps[position].is_module:
            self._run_own(position, frozenset((cell.changes | cell.mentions) & self._settled))

    def _run_own(self, position: int, keep: frozenset[str] = frozenset()) -> None:
        self._execution.run(position, keep)

    def _run_given(self, position: int, needs: set[str]) -> None:
        self._execution.run(position)
