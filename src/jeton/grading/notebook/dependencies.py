"""Which cells each answer of a student's notebook relies on.

It is read from the global names that cells define and mention, and errs towards too much: a name
counts wherever in the notebook it is defined. Cells are known by their position. A question's check
cell is the read-only cell with its visible examples.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from jeton.grading.notebook.cells import ID_NAME, Cell
from jeton.grading.notebook.steps import Step
from jeton.grading.notebook.template import Template


class Dependencies:
    """The cells of one rebuilt notebook, as a graph. It is built only if a point is lost."""

    def __init__(self, steps: list[Step], template: Template) -> None:
        self.steps = steps
        self._template = template

    @cached_property
    def _definers(self) -> dict[str, list[int]]:
        definers = defaultdict(list)
        for position, step in enumerate(self.steps):
            for name in step.cell.names if step.cell.code else ():
                definers[name].append(position)
        return definers

    def reach(self, names: Iterable[str]) -> set[str]:
        """Return these names, those that their cells mention, and so on."""
        reached, waiting, seen = set(names), list(names), set()
        while waiting:
            for position in self._definers.get(waiting.pop(), ()):
                if position not in seen:
                    seen.add(position)
                    waiting += self.steps[position].cell.mentions - reached
                    reached |= self.steps[position].cell.mentions
        return reached

    @cached_property
    def needs(self) -> dict[str, set[str]]:
        """By question, the names that its answer relies on."""
        return {q: self.reach(names) for q, names in self._template.questions.items()}

    def cells_of(self, question: str) -> list[int]:
        """Return the positions of a question's answer cells, and of the cells that it needs."""
        return sorted({*self.definers(self.needs[question]), *self.answers_to(question)})

    def definers(self, names: Iterable[str]) -> list[int]:
        """Return the positions of the cells that define any of these names."""
        return [position for name in names for position in self._definers.get(name, ())]

    def answers_to(self, question: str) -> list[int]:
        """Return the positions of the student's copies of a question's answer cells."""
        return [
            position
            for position, step in enumerate(self.steps)
            if step.by_student and self._question_of(step) == question
        ]

    def own_cells(self, question: str) -> list[int]:
        """Return the positions of the student's cells that serve this question alone."""
        last = self.checked_at[question]
        earlier = [q for q, position in self.checked_at.items() if position < last]
        shared = {position for other in earlier for position in self.cells_of(other)}
        return [
            position
            for position in self.cells_of(question)
            if position <= last and self.steps[position].by_student
            if (owner := self._question_of(self.steps[position])) == question
            or not (owner or position in shared or ID_NAME in self.steps[position].cell.names)
        ]

    @cached_property
    def setup(self) -> list[int]:
        """The cells that any question may need unseen: those that pick the data, and modules."""
        picking = (s.cell.mentions for s in self.steps if "labkit.variant(" in s.cell.source)
        names = self.reach(set[str]().union(*picking))
        modules = [position for position, step in enumerate(self.steps) if step.is_module]
        return [*modules, *self.definers(names)]

    @cached_property
    def display_only(self) -> set[int]:
        """The lab's cells that only show something, unless another cell uses what they define."""
        code = {p: step for p, step in enumerate(self.steps) if step.cell.code}
        display_only = {
            p for p, s in code.items() if not s.by_student and s.cell.id in self._template.displays
        }
        while True:
            running = {p: step.cell for p, step in code.items() if p not in display_only}
            given = {name for position in display_only for name in code[position].cell.names}
            readers = (c for c in running.values() if any(name in c.source for name in given))
            used = {name for cell in readers for name in cell.mentions - cell.names}
            needed = {
                position
                for position in display_only
                for name in code[position].cell.names & used
                if not any(name in cell.names for p, cell in running.items() if p < position)
            }
            if not needed:
                return display_only
            display_only -= needed

    def _question_of(self, step: Step) -> str | None:
        return self._template.question_in(step.released.id) if step.released else None

    @cached_property
    def checked_at(self) -> dict[str, int]:
        """By question, the position of its check cell, or of an answer that only comes later."""
        tests = {s.cell.id: p for p, s in enumerate(self.steps) if not s.by_student}
        positions, latest = {}, 0
        for question, names in self._template.questions.items():
            firsts = (
                next((p for p in self._definers.get(name, ()) if self.steps[p].by_student), 0)
                for name in names
            )
            positions[question] = latest = max(latest, tests[question], *firsts)
        return positions

    def is_extra(self, position: int) -> bool:
        """Tell whether the student added this cell, or answers again in it after the check cell."""
        step = self.steps[position]
        question = self._question_of(step)
        return step.by_student and (question is None or position > self.checked_at[question])

    def may_be_disturbed(self, question: str) -> bool:
        """Tell whether something other than its answer may have changed what the question earns."""
        needs, steps = self.needs[question], self.steps
        own = [steps[p].cell for p in self.cells_of(question) if steps[p].by_student]
        defined = needs & {name for cell in own for name in cell.names}
        variables = needs & {name for cell in own for name in cell.variables}
        for position, step in enumerate(steps):
            cell = step.cell
            if not cell.code:
                continue
            if self.is_extra(position):
                if _does_something(cell):
                    return True
            elif position > self.checked_at[question] and (
                cell.changes & needs or cell.mentions & variables
                if step.by_student
                else cell.changes & defined
            ):
                return True
        return False

    def read_by_functions(self, question: str) -> set[str]:
        """Return the global names that an answer's functions look up each time they run."""
        cells = (self.steps[position].cell for position in self.cells_of(question))
        return set[str]().union(*(cell.read_by_functions for cell in cells))


def _does_something(cell: Cell) -> bool:
    """Tell whether it does more than give the student's id."""
    return bool(cell.mentions or cell.changes - {ID_NAME})
