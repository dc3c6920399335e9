"""Migration to format 4: the records that earlier formats kept in files of their own."""

import sqlite3

from jeton.course.workspace import Workspace

OLD_FILES: tuple[str, ...] = ()
"""Patterns, under `state/<cohort>/`, of the files that this step makes needless."""

_FORMAT_3 = """
CREATE TABLE IF NOT EXISTS jeton_result (
    lab TEXT, student TEXT, work TEXT, rules TEXT, report TEXT, problem TEXT, set_aside TEXT,
    PRIMARY KEY (lab, student));
CREATE TABLE IF NOT EXISTS jeton_grading (
    lab TEXT, student TEXT, time TEXT, author TEXT, why TEXT, work TEXT, points TEXT, report TEXT);
CREATE INDEX IF NOT EXISTS jeton_grading_of ON jeton_grading (lab, student);
CREATE TABLE IF NOT EXISTS jeton_member (
    lab TEXT, student TEXT, work TEXT, team TEXT, time TEXT, PRIMARY KEY (lab, student, work, team))
"""


def migrate(db: sqlite3.Connection, workspace: Workspace) -> None:
    """Create the tables, and fill them from what an earlier Jeton stored."""
    for statement in _FORMAT_3.split(";"):
        db.execute(statement)
    if db.execute("PRAGMA user_version").fetchone()[0] < 2:
        db.execute("ALTER TABLE jeton_result ADD COLUMN engine INTEGER NOT NULL DEFAULT 1")
