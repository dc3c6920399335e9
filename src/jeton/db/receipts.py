"""Receipts, which are also the server's queue: each is spooled, then filed, then graded."""

import hashlib
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import IntEnum

from jeton.db.server import ServerStore
from jeton.grades.deadlines import DOCUMENTS

_COLUMNS = "id, lab, student, time, late, digest_id, stage"


class Stage(IntEnum):
    SPOOLED = 0
    """The files are in the server's database alone."""
    FILED = 1
    """They are an attempt like any other."""
    GRADED = 2


@dataclass(frozen=True)
class Receipt:
    id: str
    lab: str
    student: str
    time: datetime
    late: bool
    digest: str
    """The SHA-256 of the notebook and the files that it may use."""
    stage: Stage = Stage.SPOOLED


def spool(
    store: ServerStore,
    lab: str,
    student: str,
    files: Mapping[str, bytes],
    time: datetime,
    closes: datetime | None,
) -> Receipt:
    """Store the files and their receipt together. The same work again is not late."""
    used = [files[name] for name in sorted(files) if not name.lower().endswith(DOCUMENTS)]
    digest = hashlib.sha256(b"\0".join(used)).hexdigest()
    earlier = [r.time for r in receipts_of(store, lab, [student]) if r.digest == digest]
    late = closes is not None and min([time, *earlier]) >= closes
    name = "-".join(secrets.token_hex(2) for _ in range(3))
    with store.writing() as db:
        db.execute(
            "INSERT INTO receipt VALUES (?, ?, ?, ?, ?, ?, ?)",
            (name, lab, student, time.astimezone(UTC).isoformat(), late, digest, Stage.SPOOLED),
        )
        db.executemany(
            "INSERT INTO upload VALUES (?, ?, ?, ?, ?)",
            [(name, lab, student, *file) for file in files.items()],
        )
    return Receipt(name, lab, student, time, late, digest)


def spooled_files(store: ServerStore, receipt: Receipt) -> dict[str, bytes]:
    rows = store.rows("SELECT name, content FROM upload WHERE receipt_id = ?", receipt.id)
    return {row[0]: row[1] for row in rows}


def advance(store: ServerStore, receipts: Iterable[Receipt], stage: Stage) -> None:
    with store.writing() as db:
        for receipt in receipts:
            db.execute("UPDATE receipt SET stage = ? WHERE id = ?", (stage, receipt.id))
            db.execute("DELETE FROM upload WHERE receipt_id = ?", (receipt.id,))


def receipts_at(store: ServerStore, stage: Stage) -> list[Receipt]:
    """Oldest first."""
    return _read(store, "stage = ?", stage)


def receipts_of(store: ServerStore, lab: str, students: Iterable[str]) -> list[Receipt]:
    found = (r for who in students for r in _read(store, "student = ? AND lab = ?", who, lab))
    return sorted(found, key=lambda receipt: receipt.time)


def _read(store: ServerStore, where: str, *values: object) -> list[Receipt]:
    rows = store.rows(f"SELECT {_COLUMNS} FROM receipt WHERE {where} ORDER BY time", *values)
    return [
        Receipt(r[0], r[1], r[2], datetime.fromisoformat(r[3]), bool(r[4]), r[5], Stage(r[6]))
        for r in rows
    ]
