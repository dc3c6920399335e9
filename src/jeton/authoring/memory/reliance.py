"""What the values of the solution's names rely on, statement by statement."""

import ast
from collections.abc import Iterable

from jeton.grading.notebook.cells import Cell
from jeton.grading.notebook.dependencies import Dependencies
from jeton.grading.notebook.part import cells_behind, inputs
from jeton.grading.notebook.steps import Step
from jeton.grading.notebook.template import Template


class Reliance:
    def __init__(self, template: Template) -> None:
        self.asked = template.questions
        """By question, the names that it asks for."""
        self.needs = Dependencies([Step(c, c) for c in template.solution], template).needs
        """By question, the names that a second run would give it a stand-in for."""
        self._statements = [
            Cell(True, ast.unparse(statement))
            for cell in template.solution
            for statement in (cell.tree.body if cell.code else ())
        ]
        self._known: dict[tuple[frozenset[str], frozenset[str]], frozenset[str]] = {}

    def of(self, names: Iterable[str], given: Iterable[str] = ()) -> frozenset[str]:
        """These names, and all that their values rely on, but for what lies behind `given` ones."""
        wanted, given = key = frozenset(names), frozenset(given)
        if key not in self._known:
            statements = [s for s in self._statements if not (s.names and s.names <= given)]
            behind = cells_behind(statements, wanted)
            self._known[key] = wanted.union(*(inputs(statements[p]) for p in behind))
        return self._known[key]
