"""Where a lab's checks and known answers do not fit its notebook, found without running it."""

import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from jeton.authoring.hidden import Hidden, place_of
from jeton.authoring.lint_notebook import syntax_error
from jeton.authoring.samples import laid_over
from jeton.grading.answers import Correct, Mistake
from jeton.grading.notebook.cells import Cell


def misfits(cells: list[Cell], hidden: Hidden, folder: Path) -> Iterator[str]:
    tests = {cell.id: cell for cell in cells if cell.role == "test"}
    yield from (f"{test} is a test without `@check`." for test in hidden.unmarked)
    for place, question, _ in hidden.checks:
        if question not in tests:
            yield f"{place}: {_unknown('the check', question)}"
    if hidden.has_all_checks:
        yield from _point_misfits(tests, hidden, folder.name)
    defined = {name for cell in cells if cell.code for name in cell.names | cell.mentions}
    for place, helper in hidden.uses:
        if helper not in defined:
            yield f"{place}: `uses` names `{helper}`, which the notebook does not define."
    solution = {cell.id: cell.source for cell in cells if cell.role == "answer"}
    answers: list[Correct | Mistake] = [*hidden.mistakes, *hidden.correct]
    listed = Counter((type(answer), answer.name) for answer in answers)
    for answer in answers:
        sources, faults = laid_over(solution, answer)
        faults += _syntax_faults(sources, solution)
        faults += (_unknown("`costs`", q) for q in getattr(answer, "costs", ()) if q not in tests)
        faults += ["this name is listed twice."] * (listed[type(answer), answer.name] > 1)
        yield from (f"{place_of(folder, answer)}, `{answer.name}`: {fault}" for fault in faults)


def _syntax_faults(sources: dict[str, str], solution: dict[str, str]) -> Iterator[str]:
    """Where the solution's own cell is not Python, that is reported instead."""
    for name, source in sources.items():
        edited = source != solution.get(name, source)
        error = syntax_error(Cell(True, source)) if edited else None
        if error and not syntax_error(Cell(True, solution[name])):
            yield f"line {error.lineno} of the cell `{name}` is then not Python: {error.msg}."


def _unknown(subject: str, question: str) -> str:
    return f"{subject} names the question `{question}`, but no test cell has that id."


def _point_misfits(tests: dict[str, Cell], hidden: Hidden, lab: str) -> Iterator[str]:
    unchecked = {}
    for name, cell in tests.items():
        wanted = cell.metadata["nbgrader"].get("points")
        worths = [(place, worth) for place, question, worth in hidden.checks if question == name]
        total = sum(worth for _, worth in worths)
        if not isinstance(wanted, int | float) or math.isclose(total, wanted):
            continue
        if worths:
            yield "\n    ".join(
                [
                    f"The checks of `{name}` are worth {total:g}, and its test cell {wanted:g}.",
                    *(f"{place}: {worth:g}" for place, worth in worths),
                ]
            )
        else:
            unchecked[name] = f'@check("{name}", points={wanted:g})'
    if unchecked:
        yield "\n    ".join(
            [
                f"No check gives the points of {', '.join(f'`{name}`' for name in unchecked)}: "
                "the asserts of a test cell, hidden or not, earn nothing. Write them as checks in "
                f"`tests/hidden/{lab}/test_{lab.replace('-', '_')}.py`, where `student.f` is the "
                "notebook's `f`. Each must fail on a blank answer:",
                "from jeton.grading.checks import check, expect, raises",
                *(
                    f"{mark}\n    def test_{name.replace('-', '_')}(student): ..."
                    for name, mark in unchecked.items()
                ),
                '# Such as: expect(student.f(2), 4) or expect(raises(student.f, 0), "ValueError")',
            ]
        )
