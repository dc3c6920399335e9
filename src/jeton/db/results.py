"""The stored result of each grading. A result belongs to one piece of work and one release."""

import sqlite3
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import pairwise

from pydantic import ValidationError

from jeton.course.report import Report
from jeton.course.staff import login
from jeton.db.attempts import Attempt


@dataclass(frozen=True)
class Result:
    """One grading of one student's work."""

    id: int
    work: str
    files: str
    """Like `work`, the digest that the graded attempt has."""
    rules: str
    """A digest of the release and the limits that it was graded under."""
    engine: int
    time: datetime | None
    """None for a grading by the first release of Jeton, which kept no time or author."""
    author: str
    why: str
    stored_report: bytes

    @cached_property
    def report(self) -> Report | None:
        """Return the report, or None if the stored one is damaged."""
        try:
            report = Report.model_validate_json(self.stored_report)
        except ValidationError:
            return None
        whole = report.questions if report.state == "graded" else report.error or report.notes
        return report if whole else None

    @property
    def problem(self) -> Report | None:
        """Return the report if it has no scores: the work was unreadable, or the grader failed."""
        return self.report if self.report and self.report.state != "graded" else None

    @property
    def points(self) -> dict[str, float | None] | None:
        """Return the points of each code question, or None if there are no scores."""
        if not self.report or self.problem:
            return None
        return {q.name: q.points for q in self.report.questions if q.kind == "code"}

    def is_of(self, attempt: Attempt) -> bool:
        """Return whether grading this attempt would tell nothing new, under the same rules.

        After a failure, or an edit by staff, even a change of outputs or metadata may matter.
        """
        if self.files == attempt.files:
            return True
        return self.work == attempt.work and not self.problem and attempt.source != "hand"


@dataclass(frozen=True)
class Moved:
    """An automatic score that changed though the work did not."""

    time: datetime | None
    question: str
    before: float | None
    after: float | None


@dataclass(frozen=True)
class Results:
    """Every result of one student in one lab, oldest first."""

    rows: list[Result]

    @property
    def latest(self) -> Result | None:
        return self.rows[-1] if self.rows else None

    @property
    def scored(self) -> Result | None:
        """Return the last result with scores. nbgrader's tables have its answers' marks."""
        return next((result for result in reversed(self.rows) if not result.problem), None)

    @property
    def report(self) -> Report | None:
        """Return the last report with scores."""
        return self.scored.report if self.scored else None

    def moves(self, work: str) -> list[Moved]:
        """Return what each regrade of this work changed."""
        own = [(r.time, points) for r in self.rows if r.work == work and (points := r.points)]
        return [
            Moved(time, name, old.get(name), new.get(name))
            for (_, old), (time, new) in pairwise(own)
            for name in new | old
            if old.get(name) != new.get(name)
        ]


def read_results(db: sqlite3.Connection, lab: str, student: str) -> Results:
    """Return every result of one student in one lab."""
    # The report is read as bytes, since `sqlite3` raises on text that is not UTF-8.
    rows = db.execute(
        "SELECT id, work, files, rules, engine, time, author, why, CAST(report AS BLOB) "
        "FROM jeton_result WHERE lab = ? AND student = ? ORDER BY id",
        (lab, student),
    )
    results = []
    for key, work, files, rules, engine, text, author, why, report in rows:
        time = datetime.fromisoformat(text) if text else None
        results.append(Result(key, work, files, rules, engine, time, author, why, report or b""))
    return Results(results)


def has_result(db: sqlite3.Connection, lab: str, student: str) -> bool:
    """Return whether this student was ever graded in this lab."""
    query = "SELECT 1 FROM jeton_result WHERE lab = ? AND student = ?"
    return db.execute(query, (lab, student)).fetchone() is not None


def students_with_results(db: sqlite3.Connection, lab: str) -> set[str]:
    """Return everyone who was ever graded in this lab."""
    query = "SELECT DISTINCT student FROM jeton_result WHERE lab = ?"
    return {student for (student,) in db.execute(query, (lab,))}


def add_result(
    db: sqlite3.Connection, attempt: Attempt, rules: str, engine: int, report: Report, why: str
) -> None:
    """Record a grading of an attempt."""
    db.execute(
        "INSERT INTO jeton_result (lab, student, work, files, rules, engine, report, time, author, "
        "why) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            attempt.lab,
            attempt.student,
            attempt.work,
            attempt.files,
            rules,
            engine,
            report.model_dump_json(),
            datetime.now(UTC).isoformat(),
            login(),
            why,
        ),
    )


def replace_report(db: sqlite3.Connection, result: Result, report: Report) -> None:
    """Store a report that has the same scores as the result's, and other hints."""
    query = "UPDATE jeton_result SET report = ? WHERE id = ?"
    db.execute(query, (report.model_dump_json(), result.id))
