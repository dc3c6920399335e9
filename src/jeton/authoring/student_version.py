"""The students' notebook: nbgrader removes the solutions, and the prose is translated.

nbgrader is imported where it is used, since a dry run can often do without it.
"""

import copy
import json
import logging
import zlib
from pathlib import Path
from typing import Any

import nbformat

from jeton.authoring.allowed import only_allowed
from jeton.errors import JetonError

_CLEARING = ("LockCells", "ClearSolutions", "ClearOutput", "ClearHiddenTests", "ClearMarkScheme")
_UNHEARD = logging.Logger("nbgrader", logging.CRITICAL)  # It logs the cell that it refuses.


def read_notebook(path: Path) -> Any:
    """A notebook in today's format. A cell without an id gets the same one each time."""
    try:
        content = json.loads(path.read_bytes())
        for number, cell in enumerate(content["cells"], 1):
            cell.setdefault("id", f"{zlib.crc32(path.name.encode()):x}-{number}")
            if cell["cell_type"] not in ("code", "markdown", "raw"):
                raise ValueError(f"cell {number} has the type {cell['cell_type']!r}")
            cell["source"], cell["metadata"] = "".join(cell["source"]), dict(cell["metadata"])
        known = {"nbformat": 4, "nbformat_minor": 5, "metadata": dict(content["metadata"])}
        return nbformat.v4.to_notebook_json(content | known)
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise JetonError(f"`{path}` cannot be read as a notebook: {cause}") from None


def read_source(path: Path) -> Any:
    """The instructor's notebook without its outputs, each cell under its nbgrader id."""
    notebook = _apply(read_notebook(path), path, "CheckCellMetadata", "ClearOutput")
    for cell in notebook.cells:
        marks = cell.metadata.get("nbgrader", {})
        if not any(marks.get(kind) for kind in ("grade", "solution", "locked")):
            cell.metadata.pop("nbgrader", None)
        cell.id = marks.get("grade_id") or cell.id
    return notebook


def without_solutions(source: Any, path: Path) -> Any:
    return _apply(copy.deepcopy(source), path, *_CLEARING)


def cleared_source(cell: Any) -> str:
    """What students get of one cell."""
    from nbgrader import preprocessors

    cell = copy.deepcopy(cell)
    for step in ("ClearSolutions", "ClearHiddenTests", "ClearMarkScheme"):
        try:
            clearing = getattr(preprocessors, step)(log=_UNHEARD)
            cell, _ = clearing.preprocess_cell(cell, {"language": "python"}, 0)
        except RuntimeError as error:
            raise JetonError(f"nbgrader refuses its markers: {str(error).rstrip('.')}.") from None
    return str(cell.source)


def sealed(notebook: Any, path: Path) -> Any:
    """The finished notebook: only what students may have, with nbgrader's checksums."""
    return _apply(only_allowed(notebook), path, "ComputeChecksums")


def _apply(notebook: Any, path: Path, *steps: str) -> Any:
    from nbgrader import preprocessors

    for step in steps:
        try:
            notebook, _ = getattr(preprocessors, step)().preprocess(notebook, {})
        except (RuntimeError, ValueError, nbformat.ValidationError) as error:
            raise JetonError(f"`{path}`: nbgrader refuses this notebook: {error}") from None
    return notebook
