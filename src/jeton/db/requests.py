"""Students' requests to have a question looked at again. Each is open until a mark is saved."""

import sqlite3
from dataclasses import dataclass
from datetime import UTC, datetime

from jeton.db.marks import GradeRow, MarkLog, has_table
from jeton.errors import JetonError

REQUESTS_VERSION = 1

_TABLE = """
CREATE TABLE IF NOT EXISTS jeton_request (
    id INTEGER PRIMARY KEY, version INTEGER NOT NULL, lab TEXT, student TEXT, question TEXT,
    time TEXT, text TEXT, grade_row TEXT, after_mark INTEGER
)"""
_REQUESTS = """
SELECT version, student, question, time, text, grade_row, NOT EXISTS (
    SELECT 1 FROM jeton_mark m
    WHERE m.grade_row = r.grade_row AND m.id > r.after_mark AND m.kind IN ('mark', 'formgrader')
    AND NOT EXISTS (SELECT 1 FROM jeton_mark u WHERE u.batch = m.batch AND u.kind = 'undo'))
FROM jeton_request r WHERE lab = ? ORDER BY id"""


@dataclass(frozen=True)
class RegradeRequest:
    """One request."""

    student: str
    question: str
    time: datetime
    text: str
    grade_row: str
    open: bool


def second_looks(connection: sqlite3.Connection, lab: str) -> list[RegradeRequest]:
    """All of a lab's requests, oldest first."""
    if not has_table(connection, "jeton_request"):
        return []
    rows = connection.execute(_REQUESTS, (lab,)).fetchall()
    if any(row[0] > REQUESTS_VERSION for row in rows):
        raise JetonError("These requests were stored by a newer Jeton. Upgrade Jeton.")
    return [
        RegradeRequest(r[1], r[2], datetime.fromisoformat(r[3]), r[4], r[5], bool(r[6]))
        for r in rows
    ]


def add_second_look(connection: sqlite3.Connection, row: GradeRow, text: str) -> None:
    """In a transaction, store a request. It changes no grade."""
    MarkLog(connection).create()
    connection.execute(_TABLE)
    connection.execute(
        "INSERT INTO jeton_request VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, "
        "(SELECT coalesce(max(id), 0) FROM jeton_mark))",
        (
            *(REQUESTS_VERSION, row.lab, row.student, row.question),
            *(datetime.now(UTC).isoformat(), text, row.id),
        ),
    )
