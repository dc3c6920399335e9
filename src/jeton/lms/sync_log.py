"""What Jeton has sent to an LMS. It tells a grade of ours from one that a teacher typed."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime

from jeton.course import Workspace
from jeton.course.staff import login
from jeton.errors import JetonError
from jeton.lms.link import Score

LEDGER_VERSION = 1

_TABLE = """
CREATE TABLE IF NOT EXISTS sent (
    number INTEGER PRIMARY KEY AUTOINCREMENT, lab TEXT, student TEXT, place TEXT, score TEXT,
    page TEXT, confirmed INTEGER, author TEXT, time TEXT
)"""


class SyncLog:
    """One assignment's entries. Each change is entered before it is sent, and once it is seen."""

    def __init__(self, db: sqlite3.Connection, lab: str, place: str) -> None:
        self._db, self._lab, self._place = db, lab, place
        self._entries: dict[str, list[tuple[Score, str, bool]]] = {}
        for student, score, page, confirmed in db.execute(
            "SELECT student, score, page, confirmed FROM sent WHERE lab = ? AND place = ? "
            "ORDER BY number",
            (lab, place),
        ):
            self._remember(student, json.loads(score), page, bool(confirmed))

    def ours(self, student: str) -> list[Score]:
        """What the LMS may hold if nobody else touched it: the last seen, or any sent since."""
        return [score for score, _, _ in self._since(student)]

    def last_page(self, student: str) -> str:
        return self._since(student)[-1][1]

    def enter(self, student: str, score: Score, page: str, confirmed: bool) -> None:
        if self._since(student)[-1] != (score, page, confirmed):
            row = (student, self._place, json.dumps(score), page, confirmed, login())
            with self._db:
                self._db.execute(
                    "INSERT INTO sent VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (self._lab, *row, datetime.now(UTC).isoformat()),
                )
            self._remember(student, score, page, confirmed)

    def _since(self, student: str) -> list[tuple[Score, str, bool]]:
        return self._entries.setdefault(student, [(None, "", True)])

    def _remember(self, student: str, score: Score, page: str, confirmed: bool) -> None:
        self._entries[student] = [*self._since(student) * (not confirmed), (score, page, confirmed)]


@contextmanager
def open_ledger(workspace: Workspace, lab: str, place: str) -> Iterator[SyncLog]:
    """`place` names the site and the assignment."""
    path = workspace.folder("state") / "sent.db"
    try:
        with closing(sqlite3.connect(path, timeout=60)) as db:
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version > LEDGER_VERSION:
                raise JetonError(
                    f"`{workspace.shown(path)}` comes from a newer Jeton. Upgrade Jeton."
                )
            if not version:
                db.execute(_TABLE)
                db.execute(f"PRAGMA user_version = {LEDGER_VERSION}")
            yield SyncLog(db, lab, place)
    except sqlite3.Error as error:
        raise JetonError(
            f"`{workspace.shown(path)}`: {error}. If it is damaged, remove it: each grade that "
            "differs in the LMS then waits for `--overwrite`."
        ) from error
