"""The students' notebook: nbgrader removes the solutions, and the prose is translated."""

import copy
from collections import Counter
from pathlib import Path
from typing import Any

import nbformat
from nbgrader import preprocessors

from jeton.errors import JetonError
from jeton.release.allowed import only_allowed

_CLEARING = ("LockCells", "ClearSolutions", "ClearOutput", "ClearHiddenTests", "ClearMarkScheme")


def read_source(path: Path) -> Any:
    """The instructor's notebook without its outputs, each cell under its nbgrader id."""
    try:
        notebook = nbformat.v4.upgrade(nbformat.read(path, 4))
    except (OSError, ValueError, nbformat.ValidationError) as error:
        raise JetonError(f"`{path}` cannot be read as a notebook: {error}") from None
    notebook = _apply(notebook, path, "CheckCellMetadata", "ClearOutput")
    for cell in notebook.cells:
        marks = cell.metadata.get("nbgrader", {})
        if marks.get("task") or (
            marks.get("grade") and marks.get("solution") and cell.cell_type == "code"
        ):
            raise JetonError(
                f"`{path}`, cell `{marks['grade_id']}`: only a markdown answer can be marked by "
                "hand."
            )
        if not any(marks.get(kind) for kind in ("grade", "solution", "locked")):
            cell.metadata.pop("nbgrader", None)
        cell.id = marks.get("grade_id") or cell.id
    if twice := [
        name for name, count in Counter(cell.id for cell in notebook.cells).items() if count > 1
    ]:
        raise JetonError(f"`{path}`: two cells have the id `{twice[0]}`. Rename one of them.")
    return notebook


def without_solutions(source: Any, path: Path) -> Any:
    return _apply(copy.deepcopy(source), path, *_CLEARING)


def sealed(notebook: Any, path: Path) -> Any:
    """The finished notebook: only what students may have, with nbgrader's checksums."""
    return _apply(only_allowed(notebook), path, "ComputeChecksums", "CheckCellMetadata")


def _apply(notebook: Any, path: Path, *steps: str) -> Any:
    for step in steps:
        try:
            notebook, _ = getattr(preprocessors, step)().preprocess(notebook, {})
        except (RuntimeError, ValueError, nbformat.ValidationError) as error:
            raise JetonError(f"`{path}`: nbgrader refuses this notebook: {error}") from None
    return notebook
