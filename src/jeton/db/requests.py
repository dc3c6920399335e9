"""Students' regrade requests. Each is open until a marker saves a mark on its question."""

import sqlite3
from dataclasses import dataclass
from datetime import UTC, datetime

from jeton.db.marks import GradeRow

REQUESTS_VERSION = 1

_REQUESTS = """
SELECT student, question, time, text, grade_row, NOT EXISTS (
    SELECT 1 FROM jeton_mark m
    WHERE m.grade_row = r.grade_row AND m.id > r.after_mark AND m.kind IN ('mark', 'formgrader')
    AND NOT EXISTS (SELECT 1 FROM jeton_mark u WHERE u.batch = m.batch AND u.kind = 'undo'))
FROM jeton_request r WHERE lab = :lab"""


@dataclass(frozen=True)
class RegradeRequest:
    """A student's request to have one question looked at again."""

    student: str
    question: str
    time: datetime
    text: str
    grade_row: str
    open: bool


def read_requests(
    db: sqlite3.Connection, lab: str, student: str | None = None
) -> list[RegradeRequest]:
    """Return the requests of one student, or of all, oldest first."""
    query = _REQUESTS if student is None else f"{_REQUESTS} AND student = :student"
    rows = db.execute(f"{query} ORDER BY id", {"lab": lab, "student": student})
    return [
        RegradeRequest(who, question, datetime.fromisoformat(time), text, grade_row, bool(is_open))
        for who, question, time, text, grade_row, is_open in rows
    ]


def add_request(db: sqlite3.Connection, row: GradeRow, text: str) -> None:
    """Store a request. It changes no grade."""
    now = datetime.now(UTC).isoformat()
    db.execute(
        "INSERT INTO jeton_request VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, "
        "(SELECT coalesce(max(id), 0) FROM jeton_mark))",
        (REQUESTS_VERSION, row.lab, row.student, row.question, now, text, row.id),
    )
