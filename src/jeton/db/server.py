"""Access to the database for the server's receipts."""

import sqlite3
from contextlib import AbstractContextManager

from jeton.course.workspace import Workspace
from jeton.db.connection import transaction


class ServerStore:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        with transaction(self._workspace) as db:
            return db.execute(query, values).fetchall()

    def writing(self) -> AbstractContextManager[sqlite3.Connection]:
        return transaction(self._workspace, write=True)

    def close(self) -> None:
        """Do nothing: no connection stays open."""
