"""Which answers are on whose screen, so that no two markers are given the same one.

They are in a file of their own, which every server on the cohort shares and nothing needs kept.
"""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from jeton.course import Workspace

LEASE_SECONDS = 150
"""An open page renews its claim well within this, even in a tab that the browser has slowed."""
_FILE = "claims-1.db"  # The format's version is in the name.
_TABLE = """
CREATE TABLE IF NOT EXISTS claim (answer TEXT PRIMARY KEY, page TEXT, marker TEXT, until REAL)"""


class Claims:
    """The claims as one page sees them, within one transaction."""

    def __init__(self, connection: sqlite3.Connection, page: str) -> None:
        self._db, self._page = connection, page
        connection.execute("DELETE FROM claim WHERE until < ?", (time.time(),))
        query = "SELECT answer, marker FROM claim WHERE page != ?"
        self.others: dict[str, str] = dict(connection.execute(query, (page,)))
        """By answer, who else has it."""

    def hold(self, answers: Iterable[str], marker: str) -> None:
        """Let go of the page's earlier answers, and take those of `answers` that are free."""
        self._db.execute("DELETE FROM claim WHERE page = ?", (self._page,))
        self._db.executemany(
            "INSERT OR IGNORE INTO claim VALUES (?, ?, ?, ?)",
            [(answer, self._page, marker, time.time() + LEASE_SECONDS) for answer in answers],
        )


@contextmanager
def open_claims(workspace: Workspace, page: str) -> Iterator[Claims]:
    path = workspace.folder("state") / _FILE

    def begin() -> sqlite3.Connection:
        connection = sqlite3.connect(path, timeout=30, isolation_level=None)
        try:
            connection.execute("PRAGMA synchronous = OFF")
            connection.execute("BEGIN IMMEDIATE")
            connection.execute(_TABLE)
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    try:
        connection = begin()
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:  # Damaged by a power cut.
        path.unlink()
        connection = begin()
    with closing(connection):
        yield Claims(connection, page)
        connection.commit()
