"""Telling the gradebook of a release's cells, even with work in, which nbgrader would refuse."""

import json
from typing import Any

from nbgrader import api
from sqlalchemy import delete, select

from jeton.course.gradebook import Gradebook


def register(gradebook: Gradebook, cohort: str, lab: str, released: dict[str, Any]) -> None:
    """Add, update and remove the lab's cells, and each submission's rows for them."""
    db = gradebook.db
    with gradebook.transaction() as records:
        records.create()
        notebook = db.scalar(select(api.Notebook).filter_by(name=lab))
        if notebook is None:
            assignment = db.scalar(select(api.Assignment).filter_by(name=lab)) or api.Assignment(
                lab, course_id=cohort
            )
            notebook = api.Notebook(name=lab, assignment=assignment)
            db.add(notebook)
        notebook.kernelspec = json.dumps(released["metadata"].get("kernelspec", {}))
        cells = [
            (cell, cell["metadata"]["nbgrader"])
            for cell in released["cells"]
            if "nbgrader" in cell["metadata"]
        ]
        graded = {
            m["grade_id"]: {"max_score": m["points"], "cell_type": c["cell_type"]}
            for c, m in cells
            if m["grade"]
        }
        sources = {
            m["grade_id"]: {
                "cell_type": c["cell_type"],
                "locked": m["locked"],
                "source": "".join(c["source"]),
                "checksum": m.get("checksum"),
            }
            for c, m in cells
        }
        _synchronise(db, notebook, api.GradeCell, graded, api.Grade)
        _synchronise(
            db,
            notebook,
            api.SolutionCell,
            {m["grade_id"]: {} for _, m in cells if m["solution"]},
            api.Comment,
        )
        _synchronise(db, notebook, api.SourceCell, sources, None)


def _synchronise(
    db: Any, notebook: Any, kind: Any, wanted: dict[str, dict[str, Any]], row: Any
) -> None:
    """Make the cells of one `kind` those `wanted`. A submission has a `row` for each cell."""
    db.flush()
    present = {
        cell.name: cell for cell in db.scalars(select(kind).where(kind.notebook_id == notebook.id))
    }
    for name in present.keys() - wanted.keys():
        if row:
            db.execute(delete(row).where(row.cell_id == present[name].id))
        db.delete(present[name])
    for name, values in wanted.items():
        if name in present:
            for column, value in values.items():
                setattr(present[name], column, value)
            continue
        cell = kind(id=api.new_uuid(), name=name, notebook_id=notebook.id, **values)
        db.add(cell)
        if row:
            db.add_all(
                row(cell_id=cell.id, notebook_id=submitted.id) for submitted in notebook.submissions
            )
