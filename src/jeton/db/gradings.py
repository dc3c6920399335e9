"""The log of every grading, and of the group for which it was done. It is only ever added to."""

import json
import sqlite3
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise

from jeton.course.report import Report
from jeton.course.staff import login

TABLES = (
    """CREATE TABLE IF NOT EXISTS jeton_grading (
    lab TEXT, student TEXT, time TEXT, author TEXT, why TEXT, work TEXT, points TEXT, report TEXT
)""",
    "CREATE INDEX IF NOT EXISTS jeton_grading_of ON jeton_grading (lab, student)",
    """CREATE TABLE IF NOT EXISTS jeton_member (
    lab TEXT, student TEXT, work TEXT, team TEXT, time TEXT, PRIMARY KEY (lab, student, work, team)
)""",
)


@dataclass(frozen=True)
class Grading:
    time: datetime | None
    """None for a result from before there was a log."""
    by: str
    why: str
    work: str
    points: dict[str, float | None] | None
    """Of the code questions. None if the work was unreadable, or the grader failed."""


@dataclass(frozen=True)
class Moved:
    """An automatic score that changed though the work did not."""

    time: datetime | None
    question: str
    before: float | None
    after: float | None


class GradingLog:
    """`kept` is False for a gradebook that has no log yet."""

    def __init__(self, connection: sqlite3.Connection, kept: bool) -> None:
        self._connection = connection
        self._kept = kept

    def add(self, lab: str, student: str, work: str, report: Report, why: str | None) -> None:
        """Without `why`, the result is an earlier one, of unknown time and author."""
        points = {q.name: q.points for q in report.questions if q.kind == "code"}
        stamp = (datetime.now(UTC).isoformat(), login(), why) if why else (None, "", "")
        scores = json.dumps(points if report.state == "graded" else None)
        self._connection.execute(
            "INSERT INTO jeton_grading VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (lab, student, *stamp, work, scores, report.model_dump_json()),
        )

    def entries(self, lab: str, student: str) -> list[Grading]:
        query = "SELECT time, author, why, work, points FROM jeton_grading"
        query += " WHERE lab = ? AND student = ? ORDER BY rowid"
        rows = self._connection.execute(query, (lab, student)) if self._kept else ()
        return [
            Grading(time and datetime.fromisoformat(time), by, why, work, json.loads(points))
            for time, by, why, work, points in rows
        ]

    def moves(self, lab: str, student: str, work: str) -> list[Moved]:
        """What each regrade of this work changed."""
        own = [(g.time, g.points) for g in self.entries(lab, student) if g.work == work]
        return [
            Moved(time, name, old.get(name), new.get(name))
            for (_, old), (time, new) in pairwise((t, p) for t, p in own if p is not None)
            for name in new | old
            if old.get(name) != new.get(name)
        ]

    def add_team(self, lab: str, work: str, members: tuple[str, ...], team: str) -> None:
        """Note for whom this work was handed in, unless known. `team` names their group."""
        known = "SELECT 1 FROM jeton_member WHERE lab = ? AND student = ? AND work = ?"
        if not any(self._connection.execute(known, (lab, m, work)).fetchone() for m in members):
            now = datetime.now(UTC).isoformat()
            rows = [(lab, member, work, team, now) for member in members]
            self._connection.executemany("INSERT INTO jeton_member VALUES (?, ?, ?, ?, ?)", rows)

    def teams(self, lab: str) -> dict[str, tuple[str, ...]]:
        """By student, all for whom their latest work was handed in."""
        query = "SELECT student, work, team, time FROM jeton_member WHERE lab = ? ORDER BY rowid"
        members: dict[tuple[str, ...], list[str]] = {}
        latest = {}
        for student, *team in self._connection.execute(query, (lab,)) if self._kept else ():
            members.setdefault(tuple(team), []).append(student)
            latest[student] = tuple(team)
        return {student: tuple(sorted(members[team])) for student, team in latest.items()}
