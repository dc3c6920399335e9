"""The ids under which a cohort already keeps something. Those never change."""

import os
import sqlite3
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path

from jeton.course.adjustments import read_adjustments
from jeton.course.workspace import Workspace
from jeton.errors import JetonError


class KnownIds:
    """In lower case. Nothing is read before it is asked for."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @cached_property
    def collected(self) -> set[str]:
        """Those that a roster gave: `jeton collect` files work under no other."""
        labs = (self._workspace.folder("state") / "attempts").glob("*")
        return {name for lab in labs for name in _names(lab)}

    @cached_property
    def anywhere(self) -> set[str]:
        """Also those of folders made by hand, grades, extensions and adjustments."""
        workspace = self._workspace
        ids = self.collected.union(
            *(_names(workspace.folder(step)) for step in ("submitted", "autograded")),
            *(map(str.casefold, given) for given in workspace.cohort.extensions.values()),
        )
        with suppress(JetonError):  # The commands that need a damaged file say so.
            ids.update(student for _, student in read_adjustments(workspace))
        if workspace.gradebook.is_file():
            address = f"{workspace.gradebook.resolve().as_uri()}?mode=ro"
            with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as db:
                rows = db.execute("SELECT DISTINCT student_id FROM submitted_assignment")
                ids.update(str(student).casefold() for (student,) in rows)
        return ids


def _names(folder: Path) -> set[str]:
    return set(map(str.casefold, os.listdir(folder))) if folder.is_dir() else set()  # noqa: PTH208
