"""One student's exceptions. They are only ever added to: undoing one is another entry.

They have a file of their own, so that an extension can be given before a lab is released or while
it is being graded, and so that putting back an earlier gradebook loses none.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from jeton.course.staff import login
from jeton.course.workspace import Workspace
from jeton.errors import JetonError

ADJUSTMENTS_VERSION = 1

Kind = Literal["bonus", "excuse", "waive", "extend", "deadline", "undo"]

_TABLE = """
CREATE TABLE IF NOT EXISTS adjustment (
    number INTEGER PRIMARY KEY AUTOINCREMENT, lab TEXT, student TEXT, kind TEXT, amount REAL,
    why TEXT, author TEXT, time TEXT
)"""


@dataclass(frozen=True)
class Adjustment:
    kind: Kind
    amount: float = 0
    """Points of a bonus, days of an extension, Unix time of a deadline, or the number undone."""
    why: str = ""
    by: str = ""
    time: datetime | None = None
    number: int = 0


def in_force(entries: Iterable[Adjustment]) -> tuple[Adjustment, ...]:
    """Those that were not undone."""
    entries = list(entries)
    undone = {entry.amount for entry in entries if entry.kind == "undo"}
    return tuple(e for e in entries if e.kind != "undo" and e.number not in undone)


def read_adjustments(workspace: Workspace) -> dict[tuple[str, str], list[Adjustment]]:
    """Every entry, oldest first, by lab and student id in lower case."""
    entries: dict[tuple[str, str], list[Adjustment]] = defaultdict(list)
    if any(path.exists() for path in _files(workspace)):
        with _connect(workspace) as db:
            for number, lab, student, kind, amount, why, by, time in db.execute(
                "SELECT * FROM adjustment ORDER BY number"
            ):
                entry = Adjustment(kind, amount, why, by, datetime.fromisoformat(time), number)
                entries[lab, student.casefold()].append(entry)
    return dict(entries)


def adjustments_of(workspace: Workspace, lab: str, student: str) -> list[Adjustment]:
    return read_adjustments(workspace).get((lab, student.casefold()), [])


def add_adjustments(workspace: Workspace, lab: str, student: str, *entries: Adjustment) -> None:
    """Store all of them or none, stamped with the time, and copy the file to the backups."""
    backup, now = _files(workspace)[1], datetime.now(UTC).isoformat()
    backup.parent.mkdir(parents=True, exist_ok=True)
    rows = [(lab, student, e.kind, e.amount, e.why, e.by or login(), now) for e in entries]
    with _connect(workspace) as db:
        with db:
            db.executemany("INSERT INTO adjustment VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", rows)
        with closing(sqlite3.connect(backup, timeout=60)) as copy:
            db.backup(copy)


def record_lms_extension(
    workspace: Workspace, lab: str, student: str, until: datetime | None, source: str
) -> bool:
    """Keep the deadline that an LMS gives this student, and say whether that is news.

    It replaces the one that `source` gave before, and None withdraws it. One that staff undid
    stays undone until the LMS gives another time.
    """
    entries = adjustments_of(workspace, lab, student)
    own = [e for e in entries if e.kind == "deadline" and e.by == source]
    withdrawn = {e.amount for e in entries if e.kind == "undo" and e.by == source}
    known = own[-1].amount if own and own[-1].number not in withdrawn else None
    if known == (until.timestamp() if until else None):
        return False
    new = [Adjustment("undo", e.number, source, source) for e in own[-1:] if known]
    if until:
        new.append(Adjustment("deadline", until.timestamp(), source, source))
    add_adjustments(workspace, lab, student, *new)
    return True


def _files(workspace: Workspace) -> tuple[Path, Path]:
    state = workspace.folder("state")
    return state / "adjustments.db", state / "backups" / "adjustments.db"


@contextmanager
def _connect(workspace: Workspace) -> Iterator[sqlite3.Connection]:
    path, backup = _files(workspace)
    shown, advice = workspace.shown(path), f"Copy `{workspace.shown(backup)}` in its place."
    if backup.exists() and not (path.exists() and path.stat().st_size):
        raise JetonError(f"`{shown}` is gone or empty. {advice}")
    try:
        with closing(sqlite3.connect(path, timeout=60)) as db:
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version > ADJUSTMENTS_VERSION:
                raise JetonError(f"`{shown}` comes from a newer Jeton. Upgrade Jeton.")
            if not version:
                db.execute(_TABLE)
                db.execute(f"PRAGMA user_version = {ADJUSTMENTS_VERSION}")
            yield db
    except sqlite3.Error as error:
        raise JetonError(f"`{shown}`: {error}. If it is damaged: {advice}") from error
