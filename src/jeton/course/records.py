"""Reading the gradebook with plain SQL: importing nbgrader alone takes seconds.

Beside nbgrader's tables stands ours, `jeton_result`, so that one transaction records a student's
scores and the report behind them.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from jeton.course.report import Report
from jeton.course.standing import Mark
from jeton.course.workspace import Workspace
from jeton.errors import JetonError

GRADEBOOK_VERSION = 1
BUSY_SECONDS = 60

_TABLE = """
CREATE TABLE IF NOT EXISTS jeton_result (
    lab TEXT, student TEXT, work TEXT, rules TEXT, report TEXT, problem TEXT, set_aside TEXT,
    PRIMARY KEY (lab, student)
)"""
_RECORD = """
SELECT work, rules, report, problem, set_aside FROM jeton_result WHERE lab = ? AND student = ?"""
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


class Records:
    """Our reading and writing of one gradebook."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        if connection.execute("PRAGMA user_version").fetchone()[0] > GRADEBOOK_VERSION:
            raise JetonError("This gradebook was written by a newer Jeton. Upgrade Jeton.")

    def create(self) -> None:
        self._connection.execute(_TABLE)
        self._connection.execute(f"PRAGMA user_version = {GRADEBOOK_VERSION}")

    def record(self, lab: str, student: str) -> Record:
        row = self._connection.execute(_RECORD, (lab, student)).fetchone()
        if row is None:
            return Record()
        report, problem = (Report.model_validate_json(text) if text else None for text in row[2:4])
        return Record(row[0], row[1], report, problem, json.loads(row[4]))

    def save(self, lab: str, student: str, record: Record) -> None:
        reports = (r.model_dump_json() if r else None for r in (record.report, record.problem))
        row = (lab, student, record.work, record.rules, *reports, json.dumps(record.set_aside))
        self._connection.execute("REPLACE INTO jeton_result VALUES (?, ?, ?, ?, ?, ?, ?)", row)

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


def back_up(workspace: Workspace) -> Path:
    """Copy the gradebook into `state/<cohort>/backups/`."""
    path = (
        workspace.folder("state")
        / "backups"
        / f"gradebook-{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}.db"
    )
    path.parent.mkdir(exist_ok=True)
    draft = path.with_name(".unfinished.db")
    draft.unlink(missing_ok=True)
    with _connect(workspace) as source, closing(sqlite3.connect(draft)) as copy:
        source.backup(copy)
    return draft.replace(path)


@contextmanager
def _connect(workspace: Workspace) -> Iterator[sqlite3.Connection]:
    try:
        uri = f"{workspace.gradebook.as_uri()}?mode=rw"
        with closing(sqlite3.connect(uri, timeout=BUSY_SECONDS, uri=True)) as connection:
            yield connection
    except sqlite3.Error as error:
        raise trouble(workspace, error) from error


def trouble(workspace: Workspace, error: BaseException | None) -> JetonError:
    return JetonError(
        f"`{workspace.shown(workspace.gradebook)}`: {error}. What was recorded is kept. Mend the "
        "cause and run the command again; if the file is lost or damaged, copy one from "
        "`backups/` beside it."
    )
