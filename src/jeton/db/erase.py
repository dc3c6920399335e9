"""Deleting one student's rows from a cohort's database or a copy of it, for `jeton erase`.

Rows are found by their column `student`, so this works on the databases of every format.
"""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from jeton.db.connection import connect

_SUBMISSIONS = "SELECT id FROM submitted_assignment WHERE student_id = :student COLLATE NOCASE"
_IN_LAB = " AND assignment_id IN (SELECT id FROM assignment WHERE name = :lab)"
_RESULT_COLUMNS = "work, files, rules, engine, report, time, author, why"


def delete_student(db: sqlite3.Connection, student: str) -> None:
    """In a transaction, delete every row about this student."""
    tables = _columns_by_table(db)
    if "submitted_assignment" in tables:
        _delete_submissions(db, _SUBMISSIONS, {"student": student})
        db.execute("DELETE FROM student WHERE id = ? COLLATE NOCASE", (student,))
    for table, columns in tables.items():
        if "student" in columns:
            db.execute(f'DELETE FROM "{table}" WHERE student = ? COLLATE NOCASE', (student,))


def erase_from_file(path: Path, student: str) -> None:
    """Delete a student's rows from a database file, then rebuild it so that no trace is left."""
    with closing(connect(path)) as db:
        with db:
            db.execute("BEGIN IMMEDIATE")
            delete_student(db, student)
        db.execute("VACUUM")


def transfer_grading(db: sqlite3.Connection, lab: str, student: str, partner: str) -> None:
    """In a transaction, give a partner the results, marks and requests of the group's work.

    The partner must already be in nbgrader's table of students.
    """
    names = {"lab": lab, "student": student, "partner": partner}
    own = "WHERE lab = :lab AND student = :student"
    db.execute(f"UPDATE jeton_settled SET student = :partner {own}", names)
    # The results get new ids, so that they come after those of the partner's own earlier work.
    copied = db.execute(
        f"INSERT INTO jeton_result (lab, student, {_RESULT_COLUMNS}) "
        f"SELECT lab, :partner, {_RESULT_COLUMNS} FROM jeton_result {own} ORDER BY id",
        names,
    )
    if not copied.rowcount:
        return
    for table in ("jeton_mark", "jeton_request"):
        db.execute(f"UPDATE {table} SET student = :partner {own}", names)
    _delete_submissions(db, _SUBMISSIONS + _IN_LAB, {"student": partner, "lab": lab})
    move = "UPDATE submitted_assignment SET student_id = :partner WHERE student_id = :student"
    db.execute(move + _IN_LAB, names)


def has_erased_id(db: sqlite3.Connection, lab: str, work: str) -> bool:
    """Return whether a group's notebook carries the id of a member who was since erased."""
    query = "SELECT 1 FROM jeton_erased_id WHERE lab = ? AND work = ?"
    return db.execute(query, (lab, work)).fetchone() is not None


def rows_that_mention(db: sqlite3.Connection, mentions: Callable[[str], bool]) -> Iterator[str]:
    """Describe each row with a text that `mentions` is true of, as in `mark of s01 in lab1`."""
    for table, columns in _columns_by_table(db).items():
        for values in db.execute(f'SELECT * FROM "{table}"'):
            if any(isinstance(value, str) and mentions(value) for value in values):
                row = dict(zip(columns, values, strict=True))
                description = table.removeprefix("jeton_").replace("_", " ")
                if row.get("student"):
                    description += f" of {row['student']}"
                if row.get("lab"):
                    description += f" in {row['lab']}"
                yield description


def _columns_by_table(db: sqlite3.Connection) -> dict[str, list[str]]:
    names = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
    return {
        table: [row[0] for row in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]
        for (table,) in db.execute(names).fetchall()
    }


def _delete_submissions(db: sqlite3.Connection, chosen: str, values: dict[str, str]) -> None:
    """Delete the submissions in nbgrader's tables that the query `chosen` selects."""
    notebooks = f"SELECT id FROM submitted_notebook WHERE assignment_id IN ({chosen})"
    for table in ("grade", "comment"):
        db.execute(f"DELETE FROM {table} WHERE notebook_id IN ({notebooks})", values)
    db.execute(f"DELETE FROM submitted_notebook WHERE assignment_id IN ({chosen})", values)
    db.execute(f"DELETE FROM submitted_assignment WHERE id IN ({chosen})", values)
