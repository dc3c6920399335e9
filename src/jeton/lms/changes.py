"""What to send for one student, and what must wait for a person. Nothing here sends."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from jeton.lms.link import EXCUSED, GradeUpdate, Held, Score
from jeton.roster.csv_writer import number


@dataclass
class GradeChange:
    """One student's grade and page, as they should be and as the LMS has them."""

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
    """The student's deadline here."""
    held: Held = field(default_factory=Held)
    waits: str = ""
    """Why nothing is sent."""

    @property
    def page_name(self) -> str:
        digest = hashlib.sha256(self.page).hexdigest()[:8]
        return f"{self.lab}-feedback-{digest}.html" if self.page else ""

    @property
    def parcel(self) -> GradeUpdate:
        """Only what differs: each save notifies the student."""
        return GradeUpdate(
            None if self.score == self.held.score and self.held.in_gradebook else self.score,
            self.page_name,
            b"" if self.page_name == self.held.page else self.page,
            self.note,
            self.seconds_late if self._is_overcharged else None,
        )

    @property
    def _is_overcharged(self) -> bool:
        """Return whether the LMS deducts for more lateness than it may."""
        if self.seconds_late is None or self.score in (None, EXCUSED):
            return False
        margin = 60 if self.seconds_late else 0  # A collected time may lack its seconds.
        return self.held.seconds_late > self.seconds_late + margin

    @property
    def obstacle(self) -> str:
        """Return why the LMS cannot take this change, if it cannot."""
        if self.parcel.seconds_late is not None and self.held.lateness_obstacle:
            return self.held.lateness_obstacle
        if self.parcel.score is not None and self.held.score_obstacle:
            return self.held.score_obstacle
        return self.held.obstacle

    def objection(self, ours: list[Score]) -> str:
        """What only `--overwrite` overrules. `ours` are the scores that Jeton may have left."""
        typed = not self.held.automatic and self.held.score not in (self.score, *ours)
        if self.score is not None and typed:
            theirs, own = shown(self.held.score), shown(self.score)
            return f"someone set it to {theirs} there, and it is {own} here"
        there = self.held.handed_in
        newer = there and self.collected and there >= self.collected + timedelta(minutes=1)
        if newer and self.parcel and self.score != EXCUSED:
            return "work was handed in after the last that was collected. Collect and grade it"
        if self.note and self.score not in (None, EXCUSED):  # It has a late penalty.
            until = self.held.extension
            if until and self.due and until >= self.due + timedelta(minutes=1):
                return "it has a late penalty here, but a later deadline there. Collect again"
            if self.held.deadline_hidden and self.parcel.score is not None:
                return (
                    "it has a late penalty, and this token cannot see whether an override moves "
                    "the deadline there. Collect and export with a teacher's token"
                )
        return ""

    def __str__(self) -> str:
        parcel, held = self.parcel, self.held
        parts = []
        if parcel.score is not None and parcel.score == held.score:
            parts.append(f"{shown(parcel.score)} for the gradebook, which has less")
        elif parcel.score is not None:
            parts.append(f"{shown(held.score)} becomes {shown(parcel.score)}")
        if parcel.page:
            parts.append("a new page" if held.page else "the page")
        if parcel.seconds_late:
            parts.append("a late penalty only from the student's own deadline")
        elif parcel.seconds_late == 0:
            parts.append("no second late penalty")
        return f"{self.student}: {', '.join(parts)}"


def shown(score: Score) -> str:
    return "no grade" if score is None else score if isinstance(score, str) else number(score)


def hold_split_teams(changes: list[GradeChange]) -> None:
    """Hold back a group whose members must not all get the same grade and late penalty."""
    known = {change.key for change in changes}
    teams = defaultdict(list)
    for change in changes:
        if change.held.team and change.score != EXCUSED:
            teams[change.held.team].append(change)
    advice = "Tick `Assign grades to each student individually`"
    for keys, members in teams.items():
        cause = ""
        sets_lateness = any(member.parcel.seconds_late is not None for member in members)
        if len({member.score for member in members}) > 1:
            cause = f"its members' grades differ. {advice}"
        elif sets_lateness and len({member.seconds_late for member in members}) > 1:
            cause = f"its members' lateness differs. {advice}"
        elif strangers := [key for key in keys if key not in known]:
            cause = f"its member `{strangers[0]}` is not matched to the roster. {advice}"
        elif waiting := [member.student for member in members if member.waits]:
            cause = f"that of {', '.join(waiting)} waits"
        for member in members:
            if cause and member.parcel and not member.waits:
                member.waits = f"the group gets one grade there, and {cause}"
