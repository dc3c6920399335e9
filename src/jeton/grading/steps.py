"""The cells of a rebuilt notebook, and what each does to the names that others defined.

The checks question a notebook after its last cell. Scratch work further down must therefore not
take away an answer that was in place when its student tested it.
"""

import ast
import builtins
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from jeton.grading.cells import Cell
from jeton.grading.template import Template

_CALLED = re.compile(r"(?<![\w.])(\w+)\(")
_VARIANT = "labkit.variant("


@dataclass
class Step:
    """One cell of the rebuilt notebook."""

    cell: Cell
    released: Cell | None = None
    keep: frozenset[str] = frozenset()
    """Names that the cell must leave as they were."""
    restored: bool = False
    """Whether the student's notebook lacked this released cell."""
    redefines: bool = False
    """Whether it replaces an answer that stands higher up."""
    reuses: dict[str, int] = field(default_factory=dict)
    """The reported values that it assigns after their test cell, with that cell's position."""
    hides: dict[str, str] = field(default_factory=dict)
    """The functions whose names it takes for variables, with the code that brings each back."""
    peeks: bool = False
    """Whether it asks for an id's data without putting them in the place of the lab's."""

    @property
    def by_student(self) -> bool:
        return self.cell is not self.released


def trace_names(steps: list[Step], template: Template) -> list[str]:
    """Fill in what each step does to earlier names. Return the answers given in several ways."""
    given = {name for cell in template.cells if _VARIANT in cell.source for name in cell.variables}
    functions: dict[str, ast.FunctionDef] = {}
    tests: dict[str, int] = {}
    versions: dict[str, set[str]] = defaultdict(set)
    shadowed: list[tuple[Step, str, ast.FunctionDef | None]] = []
    for position, step in enumerate(steps):
        cell = step.cell
        if not cell.code:
            continue
        if step.by_student:
            step.peeks = _VARIANT in cell.source and not cell.names & given
            hidden = {n for n in cell.variables if n in functions or hasattr(builtins, n)}
            shadowed += [(step, name, functions.get(name)) for name in hidden - template.variables]
            for name in (cell.names - hidden) & template.home_of.keys():
                home = template.home_of[name]
                test = tests.get(template.question_of[home])
                is_scratch = cell.id != template.cells[home].id and name in template.variables
                if test is not None and is_scratch and versions[name]:
                    step.reuses[name] = test
                step.redefines |= bool(versions[name] - {cell.text}) and name not in step.reuses
                versions[name].add(cell.text)
        elif cell.role == "test" and not step.restored:
            tests[cell.id] = position
        functions |= {name: node for name, node in cell.functions.items() if name not in step.keep}
    if shadowed:
        called = {name for step in steps for name in _CALLED.findall(step.cell.source)}
        for step, name, function in shadowed:
            with suppress(RecursionError, ValueError):
                if name in called:
                    step.hides[name] = ast.unparse(function) if function else f"del {name}"
    return sorted(name for name, texts in versions.items() if len(texts) > 1)
