"""`state/<cohort>/server.db`: links, receipts, uploads that wait, and checks.

Every row about a student has the column `student`, which is how `jeton erase` finds it.
"""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jeton.course.workspace import Workspace
from jeton.db.records import BUSY_SECONDS
from jeton.errors import JetonError

SERVER_VERSION = 1

_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS link (
    digest_id TEXT PRIMARY KEY, student TEXT, assistant TEXT, time TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS receipt (
    id TEXT PRIMARY KEY, lab TEXT NOT NULL, student TEXT NOT NULL, time TEXT NOT NULL,
    late INTEGER NOT NULL, digest_id TEXT NOT NULL, stage INTEGER NOT NULL);
CREATE INDEX IF NOT EXISTS receipt_of ON receipt (student, lab);
CREATE INDEX IF NOT EXISTS receipt_stage ON receipt (stage);
CREATE TABLE IF NOT EXISTS upload (
    receipt_id TEXT NOT NULL, lab TEXT NOT NULL, student TEXT NOT NULL, name TEXT NOT NULL,
    content BLOB NOT NULL, PRIMARY KEY (receipt_id, name));
CREATE TABLE IF NOT EXISTS spent_check (
    lab TEXT NOT NULL, student TEXT NOT NULL, time TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS spent_by ON spent_check (student, lab, time);
CREATE TABLE IF NOT EXISTS last_check (
    lab TEXT NOT NULL, student TEXT NOT NULL, time TEXT NOT NULL, content TEXT NOT NULL,
    PRIMARY KEY (lab, student));
CREATE TABLE IF NOT EXISTS open_feedback (lab TEXT PRIMARY KEY, time TEXT NOT NULL);
PRAGMA user_version = {SERVER_VERSION};
COMMIT;
"""


def server_file(workspace: Workspace) -> Path:
    return workspace.server_database


class ServerStore:
    """One connection, which threads take in turn. A commit has reached the disk when it ends."""

    def __init__(self, workspace: Workspace) -> None:
        path = server_file(workspace)
        path.parent.mkdir(parents=True, exist_ok=True)
        self._shown = workspace.shown(path)
        self._turn = threading.Lock()
        with self._worded():
            self._db = sqlite3.connect(
                path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            version = self._db.execute("PRAGMA user_version").fetchone()[0]
            if version > SERVER_VERSION:
                raise JetonError(f"`{self._shown}` comes from a newer Jeton. Upgrade Jeton.")
            self._db.execute("PRAGMA synchronous = FULL")
            if not version:
                self._db.execute("PRAGMA journal_mode = WAL")
                self._db.executescript(_TABLES)

    def rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        with self._turn, self._worded():
            return self._db.execute(query, values).fetchall()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self._turn, self._worded(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield self._db

    def close(self) -> None:
        with self._turn:
            self._db.close()

    @contextmanager
    def _worded(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise JetonError(f"`{self._shown}`: {error}.") from error
