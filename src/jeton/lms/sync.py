"""Compare each student's grade with the one in the LMS, and send what differs.

A grade is held back if sending it would undo a teacher's change, miss newer work, or make the LMS
record something else. Each grade that is sent is read back.
"""

import hashlib
import shlex
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from jeton.course.text import number
from jeton.lms.link import (
    EXCUSED,
    Assignment,
    GradeUpdate,
    Link,
    LmsError,
    LmsState,
    NoResponse,
    Score,
)
from jeton.lms.sync_log import SyncLog

TRIES = 3


@dataclass
class GradeChange:
    """One student's grade and feedback page: as they should be, and as the LMS has them."""

    student: str
    key: str
    score: Score
    page: bytes
    lab: str
    note: str = ""
    seconds_late: int | None = None
    """The most lateness for which the LMS may take its own penalty. None if Jeton cannot tell."""
    collected: datetime | None = None
    """The time of the latest work that was collected."""
    due: datetime | None = None
    """The student's deadline in Jeton."""
    current: LmsState = field(default_factory=LmsState)
    held_back: str = ""
    """Why nothing is sent, if anything should be."""

    @property
    def page_name(self) -> str:
        """Return the file name of the feedback page, with a hash of its content."""
        digest = hashlib.sha256(self.page).hexdigest()[:8]
        return f"{self.lab}-feedback-{digest}.html" if self.page else ""

    @property
    def update(self) -> GradeUpdate:
        """Return only what differs from the LMS, since each save notifies the student."""
        return GradeUpdate(
            None if self.score == self.current.score and self.current.in_gradebook else self.score,
            self.page_name,
            b"" if self.page_name == self.current.page else self.page,
            self.note,
            self.seconds_late if self._is_overcharged else None,
        )

    @property
    def _is_overcharged(self) -> bool:
        """Return whether the LMS deducts for more lateness than it may."""
        if self.seconds_late is None or self.score in (None, EXCUSED):
            return False
        margin = 60 if self.seconds_late else 0  # A collected time may lack its seconds.
        return self.current.seconds_late > self.seconds_late + margin

    @property
    def blocker(self) -> str:
        """Return why the LMS cannot take this change, if it cannot."""
        if self.update.seconds_late is not None and self.current.lateness_blocker:
            return self.current.lateness_blocker
        if self.update.score is not None and self.current.score_blocker:
            return self.current.score_blocker
        return self.current.blocker

    def conflict(self, ours: list[Score]) -> str:
        """Return why this change needs `--overwrite`, or "" if it does not.

        `ours` are the scores that Jeton itself may have left in the LMS.
        """
        typed = not self.current.automatic and self.current.score not in (self.score, *ours)
        if self.score is not None and typed:
            theirs, own = shown(self.current.score), shown(self.score)
            return f"someone set it to {theirs} there, and it is {own} here"
        there = self.current.handed_in
        newer = there and self.collected and there >= self.collected + timedelta(minutes=1)
        if newer and self.update and self.score != EXCUSED:
            return "work was handed in after the last that was collected. Collect and grade it"
        if self.note and self.score not in (None, EXCUSED):  # It has a late penalty.
            until = self.current.extension
            if until and self.due and until >= self.due + timedelta(minutes=1):
                return "it has a late penalty here, but a later deadline there. Collect again"
            if self.current.deadline_hidden and self.update.score is not None:
                return (
                    "it has a late penalty, and this token cannot see whether an override moves "
                    "the deadline there. Collect and export with a teacher's token"
                )
        return ""

    def __str__(self) -> str:
        update, current = self.update, self.current
        parts = []
        if update.score is not None and update.score == current.score:
            parts.append(f"{shown(update.score)} for the gradebook, which has less")
        elif update.score is not None:
            parts.append(f"{shown(current.score)} becomes {shown(update.score)}")
        if update.page:
            parts.append("a new page" if current.page else "the page")
        if update.seconds_late:
            parts.append("a late penalty only from the student's own deadline")
        elif update.seconds_late == 0:
            parts.append("no second late penalty")
        return f"{self.student}: {', '.join(parts)}"


def shown(score: Score) -> str:
    """Format a score for a message."""
    return "no grade" if score is None else score if isinstance(score, str) else number(score)


def hold_split_teams(changes: list[GradeChange]) -> None:
    """Hold back a group whose members must not all get the same grade and late penalty."""
    known = {change.key for change in changes}
    teams = defaultdict(list)
    for change in changes:
        if change.current.team and change.score != EXCUSED:
            teams[change.current.team].append(change)
    advice = "Tick `Assign grades to each student individually`"
    for keys, members in teams.items():
        cause = ""
        sets_lateness = any(member.update.seconds_late is not None for member in members)
        if len({member.score for member in members}) > 1:
            cause = f"its members' grades differ. {advice}"
        elif sets_lateness and len({member.seconds_late for member in members}) > 1:
            cause = f"its members' lateness differs. {advice}"
        elif unknown := [key for key in keys if key not in known]:
            cause = f"its member `{unknown[0]}` is not matched to the roster. {advice}"
        elif waiting := [member.student for member in members if member.held_back]:
            cause = f"that of {', '.join(waiting)} waits"
        for member in members:
            if cause and member.update and not member.held_back:
                member.held_back = f"the group gets one grade there, and {cause}"


@dataclass
class GradeSync:
    """Sends one assignment's grades. `overwrite` lists students whose conflicts are ignored."""

    link: Link
    assignment: Assignment
    log: SyncLog
    overwrite: Collection[str]

    def plan(self, changes: list[GradeChange]) -> list[GradeChange]:
        """Return the changes that can be sent, and set `held_back` on those that cannot."""
        for change in changes:
            try:
                self._read_state(change)
                if change.update:
                    change.held_back = self._conflict(change) or change.blocker
            except LmsError as error:  # The assignment may not be meant for this student.
                change.held_back = str(error).rstrip(".") if change.update else ""
        if self.assignment.one_grade:
            hold_split_teams(changes)
        return [change for change in changes if change.update and not change.held_back]

    def deliver(self, change: GradeChange) -> None:
        """Send one change and read it back. Raise if the LMS does not then have it.

        The LMS is read again first: a teacher may have typed a grade since the preview, or a call
        that got no answer may have arrived.
        """
        for tries in range(1, TRIES + 1):
            self._read_state(change)
            if not change.update:
                break
            # Saving for a teammate may have made an blocker. After a lost answer, it is our own.
            if conflict := self._conflict(change) or (change.blocker if tries == 1 else ""):
                raise LmsError(f"{conflict}.")
            try:
                self.link.send(self.assignment, change.key, change.update)
            except NoResponse:
                if tries == TRIES:
                    raise
                continue
            self._read_state(change, unseen_page=change.page_name)
            if change.update:
                raise LmsError(
                    f"it was sent, but this did not stay ({str(change).partition(': ')[2]}). The "
                    "grade may be locked there, or come from a rubric."
                )
            break
        score = self.log.ours(change.student)[0] if change.score is None else change.score
        self.log.enter(change.student, score, change.page_name, confirmed=True)

    def _read_state(self, change: GradeChange, unseen_page: str = "") -> None:
        """Fetch what the LMS has. Where it hides the page, assume the last one sent."""
        current: LmsState = self.link.state(self.assignment, change.key)
        if current.page is None:
            current = replace(current, page=unseen_page or self.log.last_page(change.student))
        change.current = current

    def _conflict(self, change: GradeChange) -> str:
        """Return the message for a conflict, unless staff chose to overwrite it."""
        if change.student in self.overwrite:
            return ""
        cause = change.conflict(self.log.ours(change.student))
        return cause and f"{cause}. `--overwrite {shlex.quote(change.student)}` sends it anyway"
