"""The student ids under which a cohort already has work or records.

A new roster may give a student another kind of id, or spell one differently. Reading the roster
consults these ids, so that no student is parted from their work.
"""

import os
from functools import cached_property
from pathlib import Path

from jeton.course.workspace import Workspace
from jeton.db.connection import has_database, transaction
from jeton.roster.spreadsheets import whole


def id_key(text: str) -> str:
    """Return an id without its case, or the leading zeros that spreadsheets drop."""
    text = whole(text)
    return text.lstrip("0") or "0" if text.isdecimal() else text.casefold()


class KnownIds:
    """The ids in use in one cohort. Each set is read when it is first needed."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def spelling(self, student: str) -> str:
        """Return this id as the cohort has stored it, which a new roster may spell otherwise."""
        stored = self._spellings.get(id_key(student), [student])
        return student if student in stored else stored[0]

    @cached_property
    def collected(self) -> set[str]:
        """The ids with collected work, in lower case. Each came from an earlier roster."""
        collected = "(SELECT student FROM jeton_attempt WHERE source != 'hand')"
        return set(map(str.casefold, _select(self._workspace, collected, "student")))

    @cached_property
    def anywhere(self) -> set[str]:
        """The ids with any folder, grade, link, extension or adjustment, in lower case."""
        workspace = self._workspace
        ids = set(self._stored).union(*workspace.cohort.extensions.values())
        ids.update(_select(workspace, "jeton_adjustment", "student"))
        ids.update(_select(workspace, "submitted_assignment", "student_id"))
        return set(map(str.casefold, ids))

    @cached_property
    def _attempts(self) -> list[str]:
        labs = (self._workspace.folder("state") / "attempts").glob("*")
        return [name for lab in sorted(labs) for name in _names(lab)]

    @cached_property
    def _stored(self) -> list[str]:
        """The ids that name a folder or hold a link, as they are spelled there."""
        workspace = self._workspace
        return [
            *self._attempts,
            *_names(workspace.folder("submitted")),
            *_names(workspace.folder("autograded")),
            *_select(workspace, "jeton_link", "student"),
        ]

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for student in dict.fromkeys(self._stored):
            spellings.setdefault(id_key(student), []).append(student)
        return spellings


def _names(folder: Path) -> list[str]:
    return sorted(os.listdir(folder)) if folder.is_dir() else []  # noqa: PTH208


def _select(workspace: Workspace, table: str, column: str) -> list[str]:
    """Return the distinct values of a column of the cohort's database."""
    if not has_database(workspace):
        return []
    with transaction(workspace) as db:
        rows = db.execute(f"SELECT DISTINCT {column} FROM {table} WHERE {column} NOT NULL")
        return [str(value) for (value,) in rows]
