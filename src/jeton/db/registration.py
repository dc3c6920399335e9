"""Telling the gradebook of a release's cells, even with work in, which nbgrader would refuse."""

import json
import sqlite3
from collections.abc import Iterator
from typing import Any

from nbgrader import api
from sqlalchemy import delete, or_, select

from jeton.db.gradebook import Gradebook
from jeton.errors import JetonError


def connection_of(gradebook: Gradebook) -> sqlite3.Connection:
    """That of the transaction under way."""
    connection: sqlite3.Connection = gradebook.db.connection().connection.driver_connection
    return connection


def refuse_lost_marks(
    gradebook: Gradebook, cohort: str, lab: str, released: dict[str, Any]
) -> None:
    """In a transaction, refuse a notebook that lacks a cell on which a person has worked."""
    if losses := list(_losses(gradebook.db, lab, released)):
        raise JetonError(
            "\n".join(
                [
                    f"`source/{lab}/{lab}.ipynb` no longer has these cells, so releasing it would "
                    "delete what markers entered. Nothing was published.",
                    *losses,
                    "Give each cell its id back; its title and text may change. To delete them on "
                    f"purpose, run `jeton release {lab} --cohort {cohort} --drop-marks`.",
                ]
            )
        )


def _losses(db: Any, lab: str, released: dict[str, Any]) -> Iterator[str]:
    cells = [cell["metadata"].get("nbgrader", {}) for cell in released["cells"]]
    marked = or_(api.Grade.manual_score.is_not(None), api.Grade.extra_credit != 0)
    for what, role, row, entered in [
        ("the mark or override", "grade", api.Grade, marked),
        ("the comment", "solution", api.Comment, api.Comment.manual_comment != ""),
    ]:
        kept = [marks["grade_id"] for marks in cells if marks.get(role)]
        query = (
            select(api.BaseCell.name, api.SubmittedAssignment.student_id)
            .select_from(row)
            .join(api.BaseCell, api.BaseCell.id == row.cell_id)
            .join(api.Notebook, api.Notebook.id == api.BaseCell.notebook_id)
            .join(api.SubmittedNotebook, api.SubmittedNotebook.id == row.notebook_id)
            .join(
                api.SubmittedAssignment,
                api.SubmittedAssignment.id == api.SubmittedNotebook.assignment_id,
            )
            .where(api.Notebook.name == lab, api.BaseCell.name.not_in(kept), entered)
        )
        students: dict[str, list[str]] = {}
        for name, student in sorted(db.execute(query)):
            students.setdefault(name, []).append(student)
        for name, ids in students.items():
            more = f" and {len(ids) - 10} more" if len(ids) > 10 else ""
            yield f"- `{name}`: {what} of {', '.join(ids[:10])}{more}"


def register(
    gradebook: Gradebook, cohort: str, lab: str, released: dict[str, Any], drop_marks: bool = False
) -> None:
    """Add, update and remove the lab's cells, and each submission's rows for them."""
    db = gradebook.db
    with gradebook.transaction() as records:
        records.create()
        if not drop_marks:
            refuse_lost_marks(gradebook, cohort, lab, released)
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
