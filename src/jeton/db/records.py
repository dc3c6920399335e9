"""Reading the gradebook with plain SQL: importing nbgrader alone takes seconds.

Beside nbgrader's tables stands ours, `jeton_result`, so that one transaction records a student's
scores and the report behind them.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace

from pydantic import TypeAdapter, ValidationError

from jeton.course.report import Report
from jeton.course.workspace import Workspace
from jeton.db.connection import explain, transaction
from jeton.db.gradings import TABLES, GradingLog
from jeton.db.marks import MarkChange, mark_changes
from jeton.db.migrations import VERSION
from jeton.errors import JetonError
from jeton.grades.standing import Mark
from jeton.roster.roster import Student

GRADEBOOK_VERSION = VERSION
BUSY_SECONDS = 60

_TABLE = """
CREATE TABLE IF NOT EXISTS jeton_result (
    lab TEXT, student TEXT, work TEXT, rules TEXT, report TEXT, problem TEXT, set_aside TEXT,
    PRIMARY KEY (lab, student)
)"""
_ADD_ENGINE = "ALTER TABLE jeton_result ADD COLUMN engine INTEGER NOT NULL DEFAULT 1"
# As bytes, since `sqlite3` raises on text that is not UTF-8.
_RECORD = """
SELECT CAST(work AS BLOB), CAST(rules AS BLOB), CAST(report AS BLOB), CAST(problem AS BLOB),
    CAST(set_aside AS BLOB), CAST({engine} AS INTEGER)
FROM jeton_result WHERE lab = ? AND student = ?"""
_SET_ASIDE = TypeAdapter(dict[str, float])
_ANY_SUBMISSION = """
SELECT 1 FROM submitted_assignment sa JOIN assignment a ON a.id = sa.assignment_id
WHERE a.name = ?"""
_ROWS = """
FROM assignment a
CROSS JOIN notebook n ON n.assignment_id = a.id
CROSS JOIN submitted_assignment sa ON sa.assignment_id = a.id AND sa.student_id = :student
CROSS JOIN submitted_notebook sn ON sn.notebook_id = n.id AND sn.assignment_id = sa.id
CROSS JOIN base_cell cell ON cell.notebook_id = n.id
CROSS JOIN {table} t ON t.cell_id = cell.id AND t.notebook_id = sn.id
WHERE a.name = :lab"""
_GRADES = (
    "SELECT cell.name, auto_score, manual_score, extra_credit, needs_manual_grade"
    + _ROWS.format(table="grade")
)
_COMMENTS = (
    "SELECT cell.name, manual_comment" + _ROWS.format(table="comment") + " AND manual_comment != ''"
)


@dataclass(frozen=True)
class Record:
    """What the last grading of one student left."""

    work: str = ""
    """The digest of the files that were graded."""
    rules: str = ""
    """The digest of the release and the limits that they were graded under."""
    report: Report | None = None
    """The last report with scores."""
    problem: Report | None = None
    """A later one without: the work was unreadable, or the grader failed."""
    set_aside: dict[str, float] = field(default_factory=dict)
    """By question, a person's mark that no longer counts since the answer or its score changed."""
    engine: int = 1
    """The version of the engine that graded."""
    damaged: bool = False
    """Whether the stored reports could not be read. Grading again mends that."""


class Records:
    """Our reading and writing of one gradebook."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._version = connection.execute("PRAGMA user_version").fetchone()[0]
        if self._version > GRADEBOOK_VERSION:
            raise JetonError("This gradebook was written by a newer Jeton. Upgrade Jeton.")

    def create(self) -> None:
        """In a transaction, make our tables or bring them up to date."""
        self._connection.execute(_TABLE)
        if self._version < 2:
            self._connection.execute(_ADD_ENGINE)
        for statement in TABLES:
            self._connection.execute(statement)
        self._connection.execute(f"PRAGMA user_version = {GRADEBOOK_VERSION}")
        self._version = GRADEBOOK_VERSION

    @property
    def log(self) -> GradingLog:
        return GradingLog(self._connection, kept=self._version >= 3)

    def students(self, lab: str) -> list[str]:
        """Everyone who was ever graded in this lab."""
        rows = self._connection.execute("SELECT student FROM jeton_result WHERE lab = ?", (lab,))
        return [student for (student,) in rows]

    def has_submissions(self, lab: str) -> bool:
        """Whether nbgrader's tables have any for this lab."""
        return self._connection.execute(_ANY_SUBMISSION, (lab,)).fetchone() is not None

    def record(self, lab: str, student: str) -> Record:
        query = _RECORD.format(engine="engine" if self._version >= 2 else 1)
        row = self._connection.execute(query, (lab, student)).fetchone()
        if row is None:
            return Record()
        work, rules = ((cell or b"?").decode(errors="replace") for cell in row[:2])
        damaged = Record(work, rules, damaged=True)
        try:
            damaged = replace(damaged, set_aside=_SET_ASIDE.validate_json(row[4] or b""))
            report, problem = (Report.model_validate_json(t) if t else None for t in row[2:4])
        except ValidationError:
            return damaged
        if not ((problem.error or problem.notes) if problem else report and report.questions):
            return damaged
        return Record(work, rules, report, problem, damaged.set_aside, row[5])

    def save(self, lab: str, student: str, record: Record) -> None:
        if self._version < GRADEBOOK_VERSION:
            self.create()
        reports = (r.model_dump_json() if r else None for r in (record.report, record.problem))
        row = (lab, student, record.work, record.rules, *reports, json.dumps(record.set_aside))
        self._connection.execute(
            "REPLACE INTO jeton_result VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (*row, record.engine)
        )

    def mark_changes(self, lab: str, student: str) -> list[MarkChange]:
        return mark_changes(self._connection, lab, student)

    def former_student(self, student_id: str) -> Student | None:
        """As the roster had them when they were last graded."""
        query = "SELECT id, first_name, last_name, email FROM student WHERE id = ? COLLATE NOCASE"
        row = self._connection.execute(query, (student_id,)).fetchone()
        return Student(row[0], row[1] or "", row[2] or "", row[3] or "") if row else None

    def marks(self, lab: str, student: str, cells: dict[str, list[str]]) -> dict[str, Mark]:
        """The mark of each question of `cells`, with the comments on its answer cells."""
        key = {"lab": lab, "student": student}
        grades = {
            row[0]: Mark(row[1], row[2], row[3], bool(row[4]))
            for row in self._connection.execute(_GRADES, key)
        }
        comments = dict(self._connection.execute(_COMMENTS, key))
        return {
            question: replace(
                grades.get(question, Mark()),
                comment="\n".join(comments[n] for n in names if n in comments),
            )
            for question, names in cells.items()
        }


@contextmanager
def open_records(workspace: Workspace) -> Iterator[Records]:
    """The cohort's gradebook, for reading."""
    with _connect(workspace) as connection:
        yield Records(connection)


@contextmanager
def writing_records(workspace: Workspace) -> Iterator[Records]:
    """The cohort's gradebook, in one transaction."""
    with _connect(workspace) as connection, connection:
        connection.execute("BEGIN IMMEDIATE")
        (records := Records(connection)).create()
        yield records


@contextmanager
def writing_log(workspace: Workspace) -> Iterator[GradingLog]:
    """The cohort's log of gradings and groups, in one transaction."""
    with writing_records(workspace) as records:
        yield records.log


@contextmanager
def _connect(workspace: Workspace) -> Iterator[sqlite3.Connection]:
    with transaction(workspace):  # Check and migrate the file.
        pass
    try:
        uri = f"{workspace.gradebook.as_uri()}?mode=rw"
        with closing(sqlite3.connect(uri, timeout=BUSY_SECONDS, uri=True)) as connection:
            yield connection
    except sqlite3.Error as error:
        raise explain(workspace, error) from error
