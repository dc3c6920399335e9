"""Writing to nbgrader's gradebook, through its own API and one transaction at a time."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, NamedTuple

from nbgrader import api
from sqlalchemy import URL, select, text
from sqlalchemy.exc import DBAPIError

from jeton.course.report import QuestionResult, Report
from jeton.course.workspace import Workspace
from jeton.db.connection import explain, transaction
from jeton.db.records import BUSY_SECONDS, Record, Records
from jeton.roster.roster import Student

_SAVE_STUDENT = text(
    "INSERT INTO student (id, first_name, last_name, email) "
    "VALUES (:id, :first_name, :last_name, :email) ON CONFLICT (id) "
    "DO UPDATE SET first_name = :first_name, last_name = :last_name, email = :email"
)
_FIND_SUBMISSION = text(
    "SELECT id FROM submitted_assignment "
    "WHERE assignment_id = :assignment_id AND student_id = :student_id"
)


class _Layout(NamedTuple):
    """The ids of a lab's rows."""

    assignment: str
    notebook: str
    questions: dict[str, str]
    """The name of each graded cell."""
    answers: list[str]


def database_url(workspace: Workspace) -> str:
    return URL.create(
        "sqlite", database=str(workspace.gradebook), query={"timeout": str(BUSY_SECONDS)}
    ).render_as_string()


class Gradebook:
    """One lab's part of the cohort's gradebook, which is created if need be."""

    def __init__(self, workspace: Workspace, lab: str) -> None:
        self._workspace = workspace
        self._lab = lab
        with transaction(workspace, write=True):  # Create, check and migrate the file.
            pass
        try:
            self._book = api.Gradebook(database_url(workspace), workspace.name)
        except DBAPIError as error:
            raise explain(workspace, error.orig) from error
        self.db: Any = self._book.db

    def close(self) -> None:
        self._book.close()

    @contextmanager
    def transaction(self) -> Iterator[Records]:
        """All or nothing. Formgrader waits meanwhile, so a mark that it saves is never lost."""
        try:
            self.db.execute(text("BEGIN IMMEDIATE"))
            yield Records(self.db.connection().connection.driver_connection)
            self.db.commit()
        except (DBAPIError, sqlite3.Error) as error:
            raise explain(self._workspace, getattr(error, "orig", error)) from error
        finally:
            self.db.rollback()

    def record(
        self,
        student: Student,
        handed_in: datetime | None,
        report: Report,
        before: Record,
        same_work: bool,
    ) -> Record:
        """In a transaction, write the scores. A person's mark stays unless its question changed."""
        row = {name: getattr(student, name) for name in ("id", "first_name", "last_name", "email")}
        self.db.execute(_SAVE_STUDENT, row)
        timestamp = handed_in.astimezone(UTC).replace(tzinfo=None) if handed_in else None
        key = {"assignment_id": self._layout.assignment, "student_id": student.id}
        if (found := self.db.scalar(_FIND_SUBMISSION, key)) is None:
            self._add(key | {"timestamp": timestamp}, report)
            return replace(before, report=report, problem=None, set_aside={})
        submission = self.db.get(api.SubmittedAssignment, found)
        submission.timestamp = timestamp
        grades = self._grades(submission)
        # Where the report was lost, the same work with the same score is taken to be unchanged.
        known = report if before.damaged and same_work else before.report
        earlier = {question.name: question for question in known.questions} if known else {}
        set_aside = dict(before.set_aside)
        for question in report.questions:
            grade = grades[question.name]
            was = earlier.get(question.name)
            if was and _unchanged(was, question, same_work) and grade.auto_score == question.points:
                if grade.manual_score is None and was.review != question.review:
                    grade.needs_manual_grade = question.review or (
                        grade.needs_manual_grade and question.name in set_aside
                    )
                continue
            if grade.manual_score is not None:
                set_aside[question.name] = grade.manual_score
            elif not grade.needs_manual_grade:
                set_aside.pop(question.name, None)
            grade.auto_score, grade.manual_score = question.points, None
            grade.needs_manual_grade = question.review or question.name in set_aside
        self.db.flush()
        return replace(before, report=report, problem=None, set_aside=set_aside)

    def mark(self, student: str, question: str, points: float, comment: str) -> None:
        """Mark a written answer, as formgrader does."""
        grade = self._book.find_grade(question, self._lab, self._lab, student)
        grade.manual_score, grade.needs_manual_grade = points, False
        self._book.find_comment(question, self._lab, self._lab, student).manual_comment = comment

    @cached_property
    def _layout(self) -> _Layout:
        notebook = self._book.find_notebook(self._lab, self._lab)
        questions = {cell.id: cell.name for cell in notebook.grade_cells}
        answers = [cell.id for cell in notebook.solution_cells]
        return _Layout(notebook.assignment_id, notebook.id, questions, answers)

    def _add(self, submission: Mapping[str, object], report: Report) -> None:
        """Insert a first submission table by table, several times as fast as object by object."""
        layout, results = self._layout, {question.name: question for question in report.questions}
        assignment, notebook = api.new_uuid(), api.new_uuid()
        rows: dict[Any, list[dict[str, object]]] = {
            api.SubmittedAssignment: [{"id": assignment, **submission}],
            api.SubmittedNotebook: [
                {"id": notebook, "assignment_id": assignment, "notebook_id": layout.notebook}
            ],
            api.Grade: [
                {"notebook_id": notebook, "cell_id": cell}
                | {"auto_score": results[name].points, "needs_manual_grade": results[name].review}
                for cell, name in layout.questions.items()
            ],
            api.Comment: [{"notebook_id": notebook, "cell_id": cell} for cell in layout.answers],
        }
        for kind, values in rows.items():
            if values:
                self.db.execute(kind.__table__.insert(), values)

    def _grades(self, submission: Any) -> dict[str, Any]:
        """Its grade rows, by question."""
        questions = self._layout.questions
        owner = self.db.scalar(
            select(api.SubmittedNotebook).filter_by(
                assignment_id=submission.id, notebook_id=self._layout.notebook
            )
        )
        own = select(api.Grade).filter_by(notebook_id=owner.id)
        grades = self.db.scalars(own.where(api.Grade.cell_id.in_(questions)))
        return {questions[grade.cell_id]: grade for grade in grades}


def _unchanged(before: QuestionResult, now: QuestionResult, same_work: bool) -> bool:
    """Whether a person who marked `before` would have seen all that matters of `now`."""
    if (before.points, before.max_points) != (now.points, now.max_points):
        return False
    if same_work:
        return True
    answer_is_elsewhere = now.review and not now.answer
    return (
        before.answer.split() == now.answer.split()
        and before.review == now.review
        and not answer_is_elsewhere
    )
