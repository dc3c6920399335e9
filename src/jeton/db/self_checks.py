"""What is kept of checks: when each was spent, and each student's last. No grade reads it."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ValidationError

from jeton.course.report import Report
from jeton.db.server import ServerStore


class LastCheck(BaseModel):
    version: Literal[1] = 1
    time: AwareDatetime
    key: str
    """A digest of the cells and of the release. The same key gets the same answer."""
    report: Report
    files: dict[str, str]
    """What was checked, while a search for the line at fault may still need it."""
    tries: dict[str, int]
    """By question that is answered and loses points: how many answers in a row have lost some."""


def last_check(store: ServerStore, lab: str, student: str) -> LastCheck | None:
    return _read(store, "lab = ? AND student = ?", lab, student).get(student)


def last_checks(store: ServerStore, lab: str) -> dict[str, LastCheck]:
    return _read(store, "lab = ?", lab)


def keep_check(store: ServerStore, lab: str, student: str, check: LastCheck, spent: bool) -> None:
    time = check.time.astimezone(UTC).isoformat()
    with store.writing() as db:
        row = (lab, student, time, check.model_dump_json())
        db.execute("REPLACE INTO last_check VALUES (?, ?, ?, ?)", row)
        if spent:
            db.execute("INSERT INTO spent_check VALUES (?, ?, ?)", row[:3])


def amend_check(store: ServerStore, lab: str, student: str, check: LastCheck) -> None:
    """Store what a search added, unless a later check or `jeton erase` came meanwhile."""
    with store.writing() as db:
        db.execute(
            "UPDATE last_check SET content = ? WHERE lab = ? AND student = ? AND time = ?",
            (check.model_dump_json(), lab, student, check.time.astimezone(UTC).isoformat()),
        )


def spent_since(store: ServerStore, lab: str, student: str, start: datetime) -> int:
    query = "SELECT count(*) FROM spent_check WHERE student = ? AND lab = ? AND time >= ?"
    return int(store.rows(query, student, lab, start.astimezone(UTC).isoformat())[0][0])


def _read(store: ServerStore, where: str, *values: str) -> dict[str, LastCheck]:
    found = {}
    for row in store.rows(f"SELECT student, content FROM last_check WHERE {where}", *values):
        with suppress(ValidationError):  # The next check replaces it.
            found[row[0]] = LastCheck.model_validate_json(row[1])
    return found
