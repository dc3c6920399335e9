"""Comparing each student's grade with the LMS's, and carrying the difference over."""

import shlex
from collections.abc import Collection
from dataclasses import dataclass, replace

from jeton.lms.changes import GradeChange, hold_split_teams
from jeton.lms.link import (
    Assignment,
    Held,
    Link,
    LmsError,
    Unanswered,
)
from jeton.lms.sync_log import SyncLog

TRIES = 3


@dataclass
class GradeSync:
    link: Link
    assignment: Assignment
    ledger: SyncLog
    overwrite: Collection[str]

    def plan(self, changes: list[GradeChange]) -> list[GradeChange]:
        """Those that can be sent. The others that differ learn why they wait."""
        for change in changes:
            try:
                self._look(change)
                if change.parcel:
                    change.waits = self._objection(change) or change.obstacle
            except LmsError as error:  # The assignment may not be meant for this student.
                change.waits = str(error).rstrip(".") if change.parcel else ""
        if self.assignment.one_grade:
            hold_split_teams(changes)
        return [change for change in changes if change.parcel and not change.waits]

    def deliver(self, change: GradeChange) -> None:
        """Look first: a teacher may have typed since the preview, or a lost call have arrived."""
        for tries in range(1, TRIES + 1):
            self._look(change)
            if not change.parcel:
                break
            # Saving for a teammate may have made an obstacle. After a lost answer, it is our own.
            if objection := self._objection(change) or (change.obstacle if tries == 1 else ""):
                raise LmsError(f"{objection}.")
            try:
                self.link.send(self.assignment, change.key, change.parcel)
            except Unanswered:
                if tries == TRIES:
                    raise
                continue
            self._look(change, unseen_page=change.page_name)
            if change.parcel:
                raise LmsError(
                    f"it was sent, but this did not stay ({str(change).partition(': ')[2]}). The "
                    "grade may be locked there, or come from a rubric."
                )
            break
        score = self.ledger.ours(change.student)[0] if change.score is None else change.score
        self.ledger.enter(change.student, score, change.page_name, confirmed=True)

    def _look(self, change: GradeChange, unseen_page: str = "") -> None:
        held: Held = self.link.held(self.assignment, change.key)
        if held.page is None:
            held = replace(held, page=unseen_page or self.ledger.last_page(change.student))
        change.held = held

    def _objection(self, change: GradeChange) -> str:
        if change.student in self.overwrite:
            return ""
        cause = change.objection(self.ledger.ours(change.student))
        return cause and f"{cause}. `--overwrite {shlex.quote(change.student)}` sends it anyway"
