"""Taking a person out of an SQLite file, whatever tables it has, down to its free pages."""

import sqlite3
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from jeton.db.connection import BUSY_SECONDS
from jeton.grades.erase_mentions import Mentions
from jeton.roster.roster import Student

_SHARED = ("jeton_result", "jeton_mark")
"""The tables about a notebook rather than a person."""
_RELEASED = ("source_cell", "base_cell", "notebook", "assignment", "course", "student")
_KEYS = ("id", "lab", "student", "student_id", "question", "work", "rules", "time")
_SUBMISSIONS = "SELECT id FROM submitted_assignment WHERE student_id = :student COLLATE NOCASE"
_OF_LAB = " AND assignment_id IN (SELECT id FROM assignment WHERE name = :lab)"


@dataclass(frozen=True)
class Erasure:
    mentions: Mentions
    alias: Callable[[str], str]
    """What stands for the person in a lab."""
    heirs: Mapping[str, Student]
    """By lab, the partner who takes over the group's notebook and its marks."""
    digests: Mapping[tuple[str, str], tuple[str, str]]
    """By lab and student, the digest of work before and after it lost the person's name."""


def is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def erase_from(path: Path, erasure: Erasure) -> None:
    """All or nothing. Raises `sqlite3.Error` if the file is damaged or stays in use."""
    student = erasure.mentions.person.id
    with closing(sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)) as db:
        db.execute("PRAGMA secure_delete = ON")
        db.execute("BEGIN IMMEDIATE")
        tables = _tables(db)
        for lab, heir in erasure.heirs.items():
            _hand_over(db, tables, lab, student, heir)
        if "submitted_assignment" in tables:
            _delete_submissions(db, _SUBMISSIONS, {"student": student})
            db.execute("DELETE FROM student WHERE id = ? COLLATE NOCASE", (student,))
        for table, columns in tables.items():
            for column in {"student", "student_id"}.intersection(columns):
                where = f"{column} = ? COLLATE NOCASE"
                db.execute(f"DELETE FROM {_quoted(table)} WHERE {where}", (student,))
            if {"lab", "student", "work"}.issubset(columns):
                db.executemany(
                    f"UPDATE OR REPLACE {_quoted(table)} SET work = ? WHERE lab = ? AND work = ?",
                    [(new, lab, old) for (lab, _), (old, new) in erasure.digests.items()],
                )
            if table not in _RELEASED:
                _scrub(db, table, columns, erasure)
        db.execute("COMMIT")
        db.execute("VACUUM")
        if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise sqlite3.OperationalError("another program is reading it")


def _tables(db: sqlite3.Connection) -> dict[str, list[str]]:
    names = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
    return {
        table: [row[0] for row in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]
        for (table,) in db.execute(names).fetchall()
    }


def _hand_over(
    db: sqlite3.Connection, tables: Mapping[str, list[str]], lab: str, student: str, heir: Student
) -> None:
    graded = "SELECT 1 FROM jeton_result WHERE lab = ? AND student = ?"
    if "jeton_result" not in tables or not db.execute(graded, (lab, student)).fetchone():
        return
    for table in filter(tables.__contains__, _SHARED):
        db.execute(f"DELETE FROM {table} WHERE lab = ? AND student = ?", (lab, heir.id))
        db.execute(
            f"UPDATE {table} SET student = ? WHERE lab = ? AND student = ?", (heir.id, lab, student)
        )
    _delete_submissions(db, _SUBMISSIONS + _OF_LAB, {"student": heir.id, "lab": lab})
    db.execute(
        "INSERT OR IGNORE INTO student (id, first_name, last_name, email) VALUES (?, ?, ?, ?)",
        (heir.id, heir.first_name, heir.last_name, heir.email),
    )
    db.execute(
        f"UPDATE submitted_assignment SET student_id = :heir WHERE student_id = :student{_OF_LAB}",
        {"heir": heir.id, "student": student, "lab": lab},
    )


def _delete_submissions(db: sqlite3.Connection, chosen: str, values: dict[str, str]) -> None:
    notebooks = f"SELECT id FROM submitted_notebook WHERE assignment_id IN ({chosen})"
    for table in ("grade", "comment"):
        db.execute(f"DELETE FROM {table} WHERE notebook_id IN ({notebooks})", values)
    db.execute(f"DELETE FROM submitted_notebook WHERE assignment_id IN ({chosen})", values)
    db.execute(f"DELETE FROM submitted_assignment WHERE id IN ({chosen})", values)


def _scrub(db: sqlite3.Connection, table: str, columns: list[str], erasure: Erasure) -> None:
    """Where other people's reports, comments and reasons quote the person."""

    def scrubbed(value: bytes, lab: str) -> bytes:
        return erasure.mentions.scrub_bytes(value, erasure.alias(lab))

    db.create_function("scrubbed", 2, scrubbed, deterministic=True)
    lab = "lab" if "lab" in columns else "''"
    for column in (_quoted(c) for c in columns if c not in _KEYS and not c.endswith("_id")):
        old = f"CAST({column} AS BLOB)"
        for kind in ("text", "blob"):
            db.execute(
                f"UPDATE {_quoted(table)} SET {column} = CAST(scrubbed({old}, {lab}) AS {kind}) "
                f"WHERE typeof({column}) = '{kind}' AND length({column}) > 0 "
                f"AND scrubbed({old}, {lab}) != {old}"
            )


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
