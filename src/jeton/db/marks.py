"""Every mark that a person gave, in a table that only grows, and its copy in nbgrader's rows.

The rows have the last word, since a regrade and stock nbgrader write there too: an entry describes
a mark only while the rows still hold what it put in them.
"""

import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel

from jeton.errors import JetonError

MARKS_VERSION = 1

_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS jeton_mark (
        id INTEGER PRIMARY KEY AUTOINCREMENT, version INTEGER NOT NULL,
        lab TEXT, student TEXT, question TEXT, time TEXT, marker TEXT, points REAL, comment TEXT,
        why TEXT, kind TEXT, batch TEXT, answer TEXT, decision TEXT, previous TEXT,
        grade_row TEXT, comment_row TEXT
    )""",
    "CREATE INDEX IF NOT EXISTS jeton_mark_row ON jeton_mark (grade_row)",
    "CREATE INDEX IF NOT EXISTS jeton_mark_batch ON jeton_mark (batch)",
    "CREATE INDEX IF NOT EXISTS jeton_mark_student ON jeton_mark (lab, student)",
    # Whoever sets a mark aside takes its rubric's sentences with it. The marker's own words stay.
    """CREATE TRIGGER IF NOT EXISTS jeton_mark_set_aside AFTER UPDATE OF manual_score ON grade
    WHEN new.manual_score IS NULL AND old.manual_score IS NOT NULL BEGIN
        UPDATE comment SET manual_comment = (
            SELECT json_extract(decision, '$.comment') FROM jeton_mark
            WHERE grade_row = new.id ORDER BY id DESC LIMIT 1)
        WHERE (id, manual_comment) = (
            SELECT comment_row, comment FROM jeton_mark
            WHERE grade_row = new.id ORDER BY id DESC LIMIT 1);
    END""",
)
_GRADE = """
SELECT a.name, sa.student_id, cell.name, g.notebook_id, g.auto_score, g.manual_score,
    g.extra_credit, g.needs_manual_grade
FROM grade g
CROSS JOIN base_cell cell ON cell.id = g.cell_id
CROSS JOIN submitted_notebook sn ON sn.id = g.notebook_id
CROSS JOIN submitted_assignment sa ON sa.id = sn.assignment_id
CROSS JOIN assignment a ON a.id = sa.assignment_id
WHERE g.id = ?"""
_COMMENTS = """
SELECT cell.name, c.id, coalesce(c.manual_comment, '')
FROM submitted_notebook sn
CROSS JOIN base_cell cell ON cell.notebook_id = sn.notebook_id
CROSS JOIN comment c ON c.cell_id = cell.id AND c.notebook_id = sn.id
WHERE sn.id = ?"""

EntryKind = Literal["mark", "formgrader", "undo", "rubric"]


class MarkInput(BaseModel, frozen=True):
    """What a person chose for one answer."""

    items: tuple[str, ...] = ()
    """The keys of the rubric's items that are ticked."""
    points: float | None = None
    """A mark that was typed. It replaces what the items come to."""
    extra: float | None = None
    comment: str = ""
    """The marker's own words, without the items' sentences."""
    pending: bool = False
    """Whether the answer still waits for a person."""


@dataclass(frozen=True)
class MarkChange:
    """One entry. `points` is None where a mark was withdrawn or the automatic score stands."""

    id: int
    time: datetime
    marker: str
    question: str
    points: float | None
    comment: str
    """All that the student reads."""
    why: str
    kind: EntryKind
    batch: str
    """Shared by the entries of one save. That of an undo is the batch which it undid."""
    answer: str
    """A digest of the answer and the automatic score that the marker saw."""
    decision: MarkInput
    previous: MarkInput
    grade_row: str


@dataclass(frozen=True)
class GradeRow:
    """One student's question, as nbgrader's rows have it. Its `id` tells nothing of the student."""

    id: str
    lab: str
    student: str
    question: str
    submission: str
    auto: float | None
    manual: float | None
    extra: float | None
    pending: bool


@dataclass(frozen=True)
class SavedMark:
    """A decision with what it comes to: a mark, and the text of each of the question's comments."""

    decision: MarkInput
    points: float | None
    comments: Mapping[str, str]


def joined(comments: Mapping[str, str]) -> str:
    """The comments on a question's answer cells, as the student reads them."""
    return "\n".join(filter(None, comments.values()))


def has_table(connection: sqlite3.Connection, name: str) -> bool:
    query = "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?"
    return connection.execute(query, (name,)).fetchone() is not None


def mark_changes(connection: sqlite3.Connection, lab: str, student: str) -> list[MarkChange]:
    """One student's entries, oldest first. Marks from before this table existed have none."""
    return MarkLog(connection).entries("lab = ? AND student = ?", lab, student)


class MarkLog:
    """The entries of one gradebook. Write within a transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def create(self) -> None:
        for statement in _SCHEMA:
            self._db.execute(statement)

    def entries(self, condition: str, *values: str) -> list[MarkChange]:
        """Oldest first. `condition` is SQL, with a `?` for each value."""
        if not has_table(self._db, "jeton_mark"):
            return []
        rows = self._db.execute(
            "SELECT version, id, time, marker, question, points, comment, why, kind, batch, "
            f"answer, decision, previous, grade_row FROM jeton_mark WHERE {condition} ORDER BY id",
            values,
        ).fetchall()
        if any(row[0] > MARKS_VERSION for row in rows):
            raise JetonError("These marks were written by a newer Jeton. Upgrade Jeton.")
        read = MarkInput.model_validate_json
        return [
            MarkChange(
                *(r[1], datetime.fromisoformat(r[2]), r[3], r[4], r[5], r[6], r[7], r[8]),
                *(r[9], r[10], read(r[11]), read(r[12]), r[13]),
            )
            for r in rows
        ]

    def row(self, grade_id: str) -> GradeRow | None:
        r = self._db.execute(_GRADE, (grade_id,)).fetchone()
        return (
            GradeRow(grade_id, r[0], r[1], r[2], r[3], r[4], r[5], r[6], bool(r[7])) if r else None
        )

    def comments(self, row: GradeRow, cells: Sequence[str]) -> dict[str, str]:
        """By the id of nbgrader's row, the comment on each of these answer cells."""
        found = {r[0]: (r[1], r[2]) for r in self._db.execute(_COMMENTS, (row.submission,))}
        return dict(found[cell] for cell in cells if cell in found)

    def present(self, row: GradeRow, cells: Sequence[str]) -> SavedMark:
        """The mark that counts now, with the ticked items if its last entry still describes it."""
        comments = self.comments(row, cells)
        decision = MarkInput(points=row.manual, comment=joined(comments))
        for last in self.entries("grade_row = ?", row.id)[-1:]:
            if (last.points, last.comment) == (row.manual, decision.comment):
                decision = last.decision
        state = {"extra": row.extra or None, "pending": row.pending}
        return SavedMark(decision.model_copy(update=state), row.manual, comments)

    def add(
        self,
        row: GradeRow,
        verdict: SavedMark,
        previous: MarkInput,
        *,
        marker: str,
        kind: EntryKind,
        batch: str,
        answer: str,
        why: str = "",
    ) -> None:
        """Append an entry, and make nbgrader's rows say the same."""
        self.create()
        decision = verdict.decision
        self._db.execute(
            "UPDATE grade SET manual_score = ?, extra_credit = ?, needs_manual_grade = ? "
            "WHERE id = ?",
            (verdict.points, decision.extra, decision.pending, row.id),
        )
        self._db.executemany(
            "UPDATE comment SET manual_comment = ? WHERE id = ?",
            [(text or None, key) for key, text in verdict.comments.items()],
        )
        self._db.execute(
            f"INSERT INTO jeton_mark VALUES (NULL{', ?' * 16})",
            (
                *(MARKS_VERSION, row.lab, row.student, row.question, datetime.now(UTC).isoformat()),
                *(marker, verdict.points, joined(verdict.comments), why, kind, batch, answer),
                *(decision.model_dump_json(), previous.model_dump_json()),
                *(row.id, next(iter(verdict.comments), None)),
            ),
        )
