"""What is wrong with an instructor's notebook, found by reading it, cell by cell."""

import ast
import math
import re
import tokenize
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from jeton.authoring.messages import translate_cell
from jeton.authoring.student_version import cleared_source, read_notebook
from jeton.course import Workspace
from jeton.errors import JetonError
from jeton.grading.frozen.rubric import read_items
from jeton.grading.notebook.cells import Cell, read_cells, section

_FOR_MARKERS = re.compile(r"^(?:\*\*|#+ *)(?:Rubric|Model answer)", re.MULTILINE | re.IGNORECASE)
_WRITTEN = "a markdown cell of the type *Manually graded answer*"


def read_notebooks(workspace: Workspace, lab: str) -> tuple[list[Cell] | None, list[str]]:
    """The lab's cells, or None if they cannot be read, and all that must change in them.

    An nbgrader assignment may have several notebooks. They are read as the one to be made.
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
    for path in [own] * own.is_file() + others:
        try:
            notebook = read_notebook(path)
        except JetonError as error:
            return None, [*faults, str(error)]
        faults += (f"`{workspace.shown(path)}`{fault}" for fault in _faults(notebook))
        cells += read_cells(notebook)
    for name, count in Counter(cell.id for cell in cells).items():
        if count > 1:
            faults.append(f"`{workspace.shown(own)}`: two cells have the id `{name}`. Rename one.")
    if not any(cell.role in ("test", "written") for cell in cells):
        faults.append(f"`{workspace.shown(own)}` has no question: no test cell, no written answer.")
    return cells, faults


def _has_answers(path: Path) -> bool:
    try:
        return any(cell.role != "free" for cell in read_cells(read_notebook(path)))
    except JetonError:
        return False


def _faults(notebook: Any) -> list[str]:
    language = section(notebook.metadata, "kernelspec").get("language", "python")
    if language != "python":
        return [f": its kernel is for {language}. Choose a Python kernel."]
    cells, found = read_cells(notebook), list[str]()
    last_test = max((n for n, cell in enumerate(cells, 1) if cell.role == "test"), default=0)
    for number, (raw, cell) in enumerate(zip(notebook.cells, cells, strict=True), 1):
        faults = list(_metadata_faults(raw, cell)) or list(_source_faults(raw, cell))
        if cell.role == "answer" and cell.code and number > last_test:
            faults.append("no test cell follows this answer cell. Add one, or make it a free cell.")
        place = f"cell {number}, which starts {cell.source.strip()[:30]!r}"
        if section(cell.metadata, "nbgrader").get("grade_id"):
            place = f"cell `{cell.id}` (number {number})"
        found += (f", {place}: {fault}" for fault in faults)
    return found


def _metadata_faults(raw: Any, cell: Cell) -> Iterator[str]:
    from nbgrader.nbgraderformat import MetadataValidator, ValidationError
    from nbgrader.nbgraderformat.common import SchemaMismatchError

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


def _source_faults(raw: Any, cell: Cell) -> Iterator[str]:
    error = syntax_error(cell)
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


def syntax_error(cell: Cell) -> SyntaxError | None:
    if not cell.code or cell.python or not cell.source:
        return None
    from IPython.core.inputtransformer2 import TransformerManager

    try:
        ast.parse(TransformerManager().transform_cell(cell.source))
    except SyntaxError as error:
        return error
    return None
