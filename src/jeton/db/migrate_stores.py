"""Migration to format 4: the records that earlier formats kept in files of their own.

They are adjustments, grades sent to an LMS, links, self-checks, open feedback, published solutions,
`--match` choices, the list of exports and an LMS's groups. No old file is changed here.
"""

import csv
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from jeton.course.workspace import Workspace
from jeton.errors import JetonError

OLD_FILES = (
    "adjustments.db*",
    "sent.db*",
    "server.db*",
    "claims-1.db*",
    "matches.json*",
    "exports.json*",
    "groups",
    "backups/adjustments.db*",
    "backups/gradebook-*.db",
)
"""Patterns, under `state/<cohort>/`, of the files that this step makes needless."""

_FORMAT_3 = """
CREATE TABLE IF NOT EXISTS jeton_result (
    lab TEXT, student TEXT, work TEXT, rules TEXT, report TEXT, problem TEXT, set_aside TEXT,
    PRIMARY KEY (lab, student));
CREATE TABLE IF NOT EXISTS jeton_grading (
    lab TEXT, student TEXT, time TEXT, author TEXT, why TEXT, work TEXT, points TEXT, report TEXT);
CREATE INDEX IF NOT EXISTS jeton_grading_of ON jeton_grading (lab, student);
CREATE TABLE IF NOT EXISTS jeton_member (
    lab TEXT, student TEXT, work TEXT, team TEXT, time TEXT,
    PRIMARY KEY (lab, student, work, team));
CREATE TABLE receipt (
    id TEXT PRIMARY KEY, lab TEXT NOT NULL, student TEXT NOT NULL, time TEXT NOT NULL,
    late INTEGER NOT NULL, digest_id TEXT NOT NULL, stage INTEGER NOT NULL);
CREATE TABLE upload (
    receipt_id TEXT NOT NULL, lab TEXT NOT NULL, student TEXT NOT NULL, name TEXT NOT NULL,
    content BLOB NOT NULL, PRIMARY KEY (receipt_id, name));
"""
"""The tables that `migrate_attempts` starts from."""

_TABLES = """
CREATE TABLE jeton_adjustment (
    number INTEGER PRIMARY KEY AUTOINCREMENT, lab TEXT, student TEXT, kind TEXT, amount REAL,
    why TEXT, author TEXT, time TEXT, student_casefold TEXT);
CREATE INDEX jeton_adjustment_of ON jeton_adjustment (student_casefold, lab);
CREATE TABLE jeton_sent (
    number INTEGER PRIMARY KEY AUTOINCREMENT, lab TEXT, student TEXT, place TEXT, score TEXT,
    page TEXT, confirmed INTEGER, author TEXT, time TEXT);
CREATE TABLE jeton_link (digest TEXT PRIMARY KEY, student TEXT, assistant TEXT, time TEXT);
CREATE TABLE jeton_spent_check (lab TEXT, student TEXT, time TEXT);
CREATE INDEX jeton_spent_check_of ON jeton_spent_check (student, lab, time);
CREATE TABLE jeton_last_check (
    lab TEXT, student TEXT, time TEXT, content TEXT, PRIMARY KEY (lab, student));
CREATE TABLE jeton_open_feedback (lab TEXT PRIMARY KEY, time TEXT);
CREATE TABLE jeton_solution (lab TEXT PRIMARY KEY, notebook BLOB);
CREATE TABLE jeton_claim (answer TEXT PRIMARY KEY, page TEXT, marker TEXT, until REAL);
CREATE TABLE jeton_match (scope TEXT, key TEXT, student TEXT, PRIMARY KEY (scope, key));
CREATE TABLE jeton_erased_id (lab TEXT, work TEXT, PRIMARY KEY (lab, work));
CREATE TABLE jeton_export (path TEXT PRIMARY KEY);
CREATE TABLE jeton_lms_group (
    id INTEGER PRIMARY KEY AUTOINCREMENT, lab TEXT, student TEXT, name TEXT);
CREATE INDEX jeton_lms_group_of ON jeton_lms_group (lab);
"""

_COPIED_TABLES = [  # The old file, its table, and the new table with the same columns.
    ("sent.db", "sent", "jeton_sent"),
    ("server.db", "link", "jeton_link"),
    ("server.db", "spent_check", "jeton_spent_check"),
    ("server.db", "last_check", "jeton_last_check"),
    ("server.db", "open_feedback", "jeton_open_feedback"),
    ("server.db", "receipt", "receipt"),
    ("server.db", "upload", "upload"),
]


class _Matches(BaseModel):
    version: Literal[1]
    matches: dict[str, dict[str, str]]


class _Exports(BaseModel):
    version: Literal[1]
    files: list[str]


def migrate(db: sqlite3.Connection, workspace: Workspace) -> None:
    """Create the tables, and fill them from what an earlier Jeton stored."""
    for statement in (_FORMAT_3 + _TABLES).split(";"):
        db.execute(statement)
    if db.execute("PRAGMA user_version").fetchone()[0] < 2:
        db.execute("ALTER TABLE jeton_result ADD COLUMN engine INTEGER NOT NULL DEFAULT 1")
    state = workspace.folder("state")
    for name, old_table, table in _COPIED_TABLES:
        if (state / name).exists():
            _insert(db, table, _old_rows(workspace, state / name, old_table))
    _insert(db, "jeton_adjustment", _adjustments(workspace))
    _insert(db, "jeton_match", _matches(workspace))
    _insert(db, "jeton_export", _exports(workspace))
    _insert(db, "jeton_lms_group", _lms_groups(workspace))
    _insert(db, "jeton_solution", _solutions(workspace))


Rows = Iterator[tuple[Any, ...]]


def _insert(db: sqlite3.Connection, table: str, rows: Rows) -> None:
    for row in rows:
        placeholders = ", ".join("?" for _ in row)
        db.execute(f"INSERT OR IGNORE INTO {table} VALUES ({placeholders})", row)


def _old_rows(workspace: Workspace, path: Path, table: str, advice: str = "") -> Rows:
    with (
        _reading(workspace, path, advice),
        closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as old,
    ):
        yield from old.execute(f"SELECT * FROM {table}")


def _adjustments(workspace: Workspace) -> Rows:
    path = workspace.folder("state") / "adjustments.db"
    backup = workspace.folder("state") / "backups" / "adjustments.db"
    advice = f"Copy `{workspace.shown(backup)}` in its place." if backup.exists() else ""
    if path.exists() or backup.exists():
        for row in _old_rows(workspace, path, "adjustment", advice):
            student = row[2]
            yield (*row, student.casefold())


def _matches(workspace: Workspace) -> Rows:
    path = workspace.folder("state") / "matches.json"
    if path.exists():
        with _reading(workspace, path):
            stored = _Matches.model_validate_json(path.read_bytes())
        for scope, matches in stored.matches.items():
            for key, student in matches.items():
                yield scope, key, student


def _exports(workspace: Workspace) -> Rows:
    path = workspace.folder("state") / "exports.json"
    if path.exists():
        with _reading(workspace, path):
            stored = _Exports.model_validate_json(path.read_bytes())
        for name in stored.files:
            yield (name,)


def _lms_groups(workspace: Workspace) -> Rows:
    for path in workspace.folder("state").glob("groups/*.v1.csv"):
        lab = path.name.removesuffix(".v1.csv")
        with _reading(workspace, path), path.open(encoding="utf-8-sig", newline="") as file:
            _header, *rows = filter(None, csv.reader(file))
            for student, group in rows:
                yield None, lab, student, group


def _solutions(workspace: Workspace) -> Rows:
    for path in workspace.folder("release").glob("*-solution.ipynb"):
        yield path.name.removesuffix("-solution.ipynb"), path.read_bytes()


@contextmanager
def _reading(workspace: Workspace, path: Path, advice: str = "") -> Iterator[None]:
    """Stop the migration at an old file that cannot be read, so that nothing is lost unnoticed."""
    try:
        yield
    except (sqlite3.Error, csv.Error, ValueError) as error:
        advice = advice or "Put back a good copy, or remove it to go on without its records."
        raise JetonError(
            f"`{workspace.shown(path)}` is missing, empty or damaged, so the cohort was not "
            f"converted to this version's format. {advice}"
        ) from error
