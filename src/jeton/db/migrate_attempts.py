"""Migration to format 4: the tables of attempts, results and marks."""

import sqlite3

from jeton.course.workspace import Workspace

OLD_FILES: tuple[str, ...] = ()
"""Patterns, under `state/<cohort>/`, of the files that this step makes needless."""


def migrate(db: sqlite3.Connection, workspace: Workspace) -> None:
    """Create the tables, and fill them from what an earlier Jeton stored."""
