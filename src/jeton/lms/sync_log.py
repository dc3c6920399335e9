"""The log of grades sent to an LMS. It tells a grade that Jeton sent from one a teacher typed."""

import json
from datetime import UTC, datetime
from typing import NamedTuple

from jeton.course import Workspace
from jeton.course.staff import login
from jeton.db.connection import transaction
from jeton.lms.link import Score


class _Entry(NamedTuple):
    score: Score
    page: str
    """What identifies the feedback page that went with the score."""
    confirmed: bool
    """Whether the LMS was seen to hold it."""


class SyncLog:
    """One assignment's log. `place` names the LMS's site and the assignment.

    Each grade is entered before it is sent, and again once the LMS is seen to hold it.
    """

    def __init__(self, workspace: Workspace, lab: str, place: str) -> None:
        self._workspace = workspace
        self._lab = lab
        self._place = place
        self._entries: dict[str, list[_Entry]] = {}
        with transaction(workspace) as db:
            for student, score, page, confirmed in db.execute(
                "SELECT student, score, page, confirmed FROM jeton_sent "
                "WHERE lab = ? AND place = ? ORDER BY number",
                (lab, place),
            ):
                self._remember(student, _Entry(json.loads(score), page, bool(confirmed)))

    def ours(self, student: str) -> list[Score]:
        """Return the scores that the LMS may hold if nobody else has changed the grade."""
        return [entry.score for entry in self._recent(student)]

    def last_page(self, student: str) -> str:
        """Return what identifies the feedback page that was sent last."""
        return self._recent(student)[-1].page

    def enter(self, student: str, score: Score, page: str, confirmed: bool) -> None:
        """Store an entry, unless it repeats the student's last one."""
        entry = _Entry(score, page, confirmed)
        if self._recent(student)[-1] == entry:
            return
        now = datetime.now(UTC).isoformat()
        with transaction(self._workspace, write=True) as db:
            db.execute(
                "INSERT INTO jeton_sent VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                (self._lab, student, self._place, json.dumps(score), page, confirmed, login(), now),
            )
        self._remember(student, entry)

    def _recent(self, student: str) -> list[_Entry]:
        """Return the last confirmed entry, and those after it."""
        return self._entries.setdefault(student, [_Entry(None, "", True)])

    def _remember(self, student: str, entry: _Entry) -> None:
        if entry.confirmed:
            self._entries[student] = [entry]
        else:
            self._recent(student).append(entry)
