"""Adjustments: exceptions that staff or an LMS make for one student, such as an extension.

Entries are only ever added. To undo one is to add an entry of the kind `undo`.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from jeton.course.staff import login
from jeton.course.workspace import Workspace
from jeton.db.connection import transaction

Kind = Literal["bonus", "excuse", "waive", "extend", "deadline", "undo"]
"""`excuse` leaves the lab out of the final grade, and `waive` forgives its late penalty."""


@dataclass(frozen=True)
class Adjustment:
    """One entry, for one student in one lab."""

    kind: Kind
    amount: float = 0
    """Points of a bonus, days of an extension, Unix time of a deadline, or the entry to undo."""
    why: str = ""
    by: str = ""
    time: datetime | None = None
    number: int = 0
    """Its id in the database."""


def in_force(entries: Iterable[Adjustment]) -> tuple[Adjustment, ...]:
    """Return the entries that were not undone."""
    entries = list(entries)
    undone = {entry.amount for entry in entries if entry.kind == "undo"}
    return tuple(e for e in entries if e.kind != "undo" and e.number not in undone)


def read_adjustments(workspace: Workspace) -> dict[tuple[str, str], list[Adjustment]]:
    """Return every entry, oldest first, by lab and student id in lower case."""
    return _read(workspace, "TRUE")


def adjustments_of(workspace: Workspace, lab: str, student: str) -> list[Adjustment]:
    """Return one student's entries in a lab, oldest first."""
    key = (lab, student.casefold())
    return _read(workspace, "lab = ? AND student_casefold = ?", *key).get(key, [])


def add_adjustments(workspace: Workspace, lab: str, student: str, *entries: Adjustment) -> None:
    """Store all the entries or none, with the present time."""
    now = datetime.now(UTC).isoformat()
    rows = [
        (lab, student, e.kind, e.amount, e.why, e.by or login(), now, student.casefold())
        for e in entries
    ]
    with transaction(workspace, write=True) as db:
        db.executemany("INSERT INTO jeton_adjustment VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def record_lms_extension(
    workspace: Workspace, lab: str, student: str, until: datetime | None, source: str
) -> bool:
    """Store the deadline that the LMS `source` gives this student. Return whether it changed.

    It replaces the one that `source` gave before, and None withdraws it. One that staff undid
    stays undone until the LMS gives another time.
    """
    with transaction(workspace, write=True):
        # Staff's undoing is left out, so a deadline that they undid is not given again.
        entries = [e for e in adjustments_of(workspace, lab, student) if e.by == source]
        given = in_force(entries)
        earlier = given[-1] if given else None
        if (earlier.amount if earlier else None) == (until.timestamp() if until else None):
            return False
        new = []
        if earlier:
            new.append(Adjustment("undo", earlier.number, why=source, by=source))
        if until:
            new.append(Adjustment("deadline", until.timestamp(), why=source, by=source))
        add_adjustments(workspace, lab, student, *new)
    return True


def _read(
    workspace: Workspace, where: str, *values: str
) -> dict[tuple[str, str], list[Adjustment]]:
    query = (
        "SELECT lab, student_casefold, kind, amount, why, author, time, number "
        f"FROM jeton_adjustment WHERE {where} ORDER BY number"
    )
    entries = defaultdict(list)
    with transaction(workspace) as db:
        for lab, student, kind, amount, why, by, time, number in db.execute(query, values):
            entry = Adjustment(kind, amount, why, by, datetime.fromisoformat(time), number)
            entries[lab, student].append(entry)
    return dict(entries)
