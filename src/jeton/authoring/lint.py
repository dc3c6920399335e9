"""Find the errors in a lab that show without running it, in its notebook and its hidden checks.

Each error is a sentence for the instructor that names a place and what to change. `jeton release`
reports them all together. A cell's `role` is its nbgrader type: "answer", "test", "written" (marked
by hand), "locked" (read-only) or "free".
"""

import ast
import math
import re
import tokenize
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from IPython.core.inputtransformer2 import TransformerManager
from nbgrader.nbgraderformat import MetadataValidator, ValidationError
from nbgrader.nbgraderformat.common import SchemaMismatchError

from jeton.authoring.hidden import Hidden, place_of
from jeton.authoring.messages import translate_cell
from jeton.authoring.samples import apply_answer
from jeton.authoring.student_version import cleared_source, read_notebook
from jeton.course import Workspace
from jeton.errors import JetonError
from jeton.grading.answers import Correct, Mistake
from jeton.grading.frozen.rubric import read_items
from jeton.grading.notebook.cells import Cell, read_cells, section

_FOR_MARKERS = re.compile(r"^(?:\*\*|#+ *)(?:Rubric|Model answer)", re.MULTILINE | re.IGNORECASE)
_WRITTEN = "a markdown cell of the type *Manually graded answer*"


class ReleaseError(JetonError):
    """A lab cannot be released. Each of its `problems` names a place and what to change."""

    def __init__(self, lab: str, problems: Iterable[str]) -> None:
        self.problems = list(dict.fromkeys(problems))
        heading = f"The gate refuses `{lab}`, and nothing was published:"
        super().__init__("\n- ".join([heading, *self.problems]))


def raise_problems(lab: str, problems: list[str]) -> None:
    """Raise a `ReleaseError` that lists `problems`, if there are any."""
    if problems:
        raise ReleaseError(lab, problems)


def lint_notebook(workspace: Workspace, lab: str) -> tuple[list[Cell] | None, list[str]]:
    """Return the lab's cells, or None if they cannot be read, and the errors in them.

    An nbgrader assignment may have several notebooks. That is an error, but all their cells are
    read, so that the instructor sees every other error too.
    """
    own = workspace.source(lab) / f"{lab}.ipynb"
    others = [p for p in sorted(own.parent.glob("[!.]*.ipynb")) if p != own and _has_answers(p)]
    faults = []
    if others:
        names = ", ".join(f"`{path.name}`" for path in others)
        faults.append(
            f"A lab is one notebook. Move the cells of {names} "
            f"into `{workspace.shown(own)}`, and take those files out of that folder."
        )
    elif not own.is_file():
        return None, [f"There is no `{workspace.shown(own)}`. Give the lab's notebook that name."]
    cells: list[Cell] = []
    for path in [own, *others] if own.is_file() else others:
        try:
            notebook = read_notebook(path)
        except JetonError as error:
            return None, [*faults, str(error)]
        faults += (f"`{workspace.shown(path)}`{fault}" for fault in _cell_errors(notebook))
        cells += read_cells(notebook)
    for name, count in Counter(cell.id for cell in cells).items():
        if count > 1:
            faults.append(f"`{workspace.shown(own)}`: two cells have the id `{name}`. Rename one.")
    if not any(cell.role in ("test", "written") for cell in cells):
        faults.append(f"`{workspace.shown(own)}` has no question: no test cell, no written answer.")
    return cells, faults


def _has_answers(path: Path) -> bool:
    """Return whether a file is a notebook with any nbgrader cell."""
    try:
        return any(cell.role != "free" for cell in read_cells(read_notebook(path)))
    except JetonError:
        return False


def _cell_errors(notebook: Any) -> list[str]:
    """Return the errors of a notebook's cells, each worded to follow the file's name."""
    language = section(notebook.metadata, "kernelspec").get("language", "python")
    if language != "python":
        return [f": its kernel is for {language}. Choose a Python kernel."]
    cells, found = read_cells(notebook), list[str]()
    last_test = max((n for n, cell in enumerate(cells, 1) if cell.role == "test"), default=0)
    for number, (raw, cell) in enumerate(zip(notebook.cells, cells, strict=True), 1):
        faults = list(_metadata_errors(raw, cell)) or list(_source_errors(raw, cell))
        if cell.role == "answer" and cell.code and number > last_test:
            faults.append("no test cell follows this answer cell. Add one, or make it a free cell.")
        place = f"cell {number}, which starts {cell.source.strip()[:30]!r}"
        if section(cell.metadata, "nbgrader").get("grade_id"):
            place = f"cell `{cell.id}` (number {number})"
        found += (f", {place}: {fault}" for fault in faults)
    return found


def _metadata_errors(raw: Any, cell: Cell) -> Iterator[str]:
    """Yield the errors in a cell's nbgrader metadata, and cell types that Jeton lacks."""
    again = "Set its type again in the *Create Assignment* panel."
    if not isinstance(raw.metadata.get("nbgrader", {}), dict):
        yield f"its nbgrader metadata is not a dictionary. {again}"
        return
    if not isinstance(raw.metadata.get("tags", []), list):
        yield "its `tags` are not a list."
    try:
        MetadataValidator().validate_cell(raw)
    except SchemaMismatchError:
        yield "its metadata is of another version of nbgrader. Run `nbgrader update` on the file."
        return
    except (ValidationError, TypeError) as error:
        cause = str(getattr(error, "message", error)).removesuffix(f": {raw.source}")
        field = "".join(f"`{name}`: " for name in getattr(error, "path", ()))
        yield f"nbgrader refuses its metadata ({field}{cause}). {again}"
        return
    if section(cell.metadata, "nbgrader").get("task"):
        yield (
            "Jeton has no task cells. Make it *Read-only*, and add below it, with its points, "
            f"{_WRITTEN}."
        )
    elif cell.role == "written" and cell.code:
        yield (
            f"only markdown is marked by hand. Make it {_WRITTEN}, or make it an *Autograded "
            "answer* and add a test cell with checks."
        )
    elif cell.role in ("answer", "test") and not cell.code:
        yield "an answer or a test must be a code cell."


def _source_errors(raw: Any, cell: Cell) -> Iterator[str]:
    """Yield the errors in a cell's text, as written and once its solution is removed."""
    error = _syntax_error(cell)
    if error:
        yield f"line {error.lineno} is not Python: {error.msg}."
    try:
        blank = replace(cell, source=cleared_source(raw))
        if not error:
            translate_cell(blank, lambda text: text)
        if cell.role == "written":
            read_items(cell.source, cell.metadata["nbgrader"]["points"])
            if read_items(blank.source, math.inf) or _FOR_MARKERS.search(blank.source):
                yield (
                    "students would get the rubric or model answer that stands outside `BEGIN "
                    "SOLUTION` and `END SOLUTION`. Move it between them, or remove both markers."
                )
    except JetonError as fault:
        yield str(fault)
    except (tokenize.TokenError, SyntaxError):
        yield "it is not Python once its solution is removed. Put whole statements in the markers."


def _syntax_error(cell: Cell) -> SyntaxError | None:
    """Return a code cell's syntax error, if it has one. IPython's magics are allowed."""
    if not cell.code or cell.python or not cell.source:
        return None
    try:
        ast.parse(TransformerManager().transform_cell(cell.source))
    except SyntaxError as error:
        return error
    return None


def lint_checks(cells: list[Cell], hidden: Hidden, folder: Path) -> Iterator[str]:
    """Yield each place where the checks or the sample answers disagree with the notebook."""
    tests = {cell.id: cell for cell in cells if cell.role == "test"}
    yield from (f"{test} is a test without `@check`." for test in hidden.unmarked)
    for place, question, _ in hidden.checks:
        if question not in tests:
            yield f"{place}: {_unknown_question('the check', question)}"
    if hidden.has_all_checks:
        yield from _point_errors(tests, hidden, folder.name)
    defined = {name for cell in cells if cell.code for name in cell.names | cell.mentions}
    for place, helper in hidden.uses:
        if helper not in defined:
            yield f"{place}: `uses` names `{helper}`, which the notebook does not define."
    solution = {cell.id: cell.source for cell in cells if cell.role == "answer"}
    answers: list[Correct | Mistake] = [*hidden.mistakes, *hidden.correct]
    listed = Counter((type(answer), answer.name) for answer in answers)
    for answer in answers:
        sources, faults = apply_answer(solution, answer)
        faults += _syntax_errors(sources, solution)
        faults += (
            _unknown_question("`costs`", q) for q in getattr(answer, "costs", ()) if q not in tests
        )
        if listed[type(answer), answer.name] > 1:
            faults.append("this name is listed twice.")
        yield from (f"{place_of(folder, answer)}, `{answer.name}`: {fault}" for fault in faults)


def _syntax_errors(sources: dict[str, str], solution: dict[str, str]) -> Iterator[str]:
    """Yield the syntax errors that a sample answer brings into valid answer cells."""
    for name, source in sources.items():
        edited = source != solution.get(name, source)
        error = _syntax_error(Cell(True, source)) if edited else None
        if error and not _syntax_error(Cell(True, solution[name])):
            yield f"line {error.lineno} of the cell `{name}` is then not Python: {error.msg}."


def _unknown_question(subject: str, question: str) -> str:
    return f"{subject} names the question `{question}`, but no test cell has that id."


def _point_errors(tests: dict[str, Cell], hidden: Hidden, lab: str) -> Iterator[str]:
    """Yield an error for each question whose checks do not add up to its points."""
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
