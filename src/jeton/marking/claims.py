"""Which answers are on which marker's screen, so that no two markers are given the same one.

A claim belongs to one open browser page, and expires unless that page renews it.
"""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from jeton.course import Workspace
from jeton.db.connection import transaction

LEASE_SECONDS = 150
"""An open page renews its claim well within this, even in a tab that the browser has slowed."""


class Claims:
    """The claims as one page sees them, within one transaction."""

    def __init__(self, db: sqlite3.Connection, page: str) -> None:
        self._db = db
        self._page = page
        db.execute("DELETE FROM jeton_claim WHERE until < ?", (time.time(),))
        query = "SELECT answer, marker FROM jeton_claim WHERE page != ?"
        self.others: dict[str, str] = dict(db.execute(query, (page,)))
        """The marker of each answer that another page has claimed."""

    def hold(self, answers: Iterable[str], marker: str) -> None:
        """Release the page's earlier claims, and claim those of `answers` that are free."""
        self._db.execute("DELETE FROM jeton_claim WHERE page = ?", (self._page,))
        self._db.executemany(
            "INSERT OR IGNORE INTO jeton_claim VALUES (?, ?, ?, ?)",
            [(answer, self._page, marker, time.time() + LEASE_SECONDS) for answer in answers],
        )


@contextmanager
def open_claims(workspace: Workspace, page: str) -> Iterator[Claims]:
    """Give a page its view of the claims, in a write transaction."""
    with transaction(workspace, write=True) as db:
        yield Claims(db, page)
