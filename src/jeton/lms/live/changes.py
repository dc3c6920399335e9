"""What to send for one student, and what must wait for a person. Nothing here sends."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from jeton.course.sheets.writing import number
from jeton.lms.live.link import EXCUSED, Held, Parcel, Score


@dataclass
class GradeChange:
    """One student's grade and page, as they should be and as the LMS has them."""

    student: str
    key: str
    score: Score
    page: bytes
    lab: str
    note: str = ""
    rules_lateness: bool = False
    """Whether Jeton's policy has dealt with lateness, be it by a penalty or by a pardon."""
    collected: datetime | None = None
    """The time of the latest work that was collected."""
    held: Held = field(default_factory=Held)
    waits: str = ""
    """Why nothing is sent."""

    @property
    def page_name(self) -> str:
        digest = hashlib.sha256(self.page).hexdigest()[:8]
        return f"{self.lab}-feedback-{digest}.html" if self.page else ""

    @property
    def parcel(self) -> Parcel:
        """Only what differs: each save notifies the student."""
        return Parcel(
            None if self.score == self.held.score else self.score,
            self.page_name,
            b"" if self.page_name == self.held.page else self.page,
            self.note,
            self.rules_lateness and self.held.deducting and self.score not in (None, EXCUSED),
        )

    def objection(self, ours: list[Score]) -> str:
        """What only `--overwrite` overrules. `ours` are the scores that Jeton may have left."""
        if self.score is not None and self.held.score not in (self.score, *ours):
            theirs, own = shown(self.held.score), shown(self.score)
            return f"someone set it to {theirs} there, and it is {own} here"
        there = self.held.handed_in
        newer = there and self.collected and there >= self.collected + timedelta(minutes=1)
        if newer and self.parcel and self.score != EXCUSED:
            return "work was handed in after the last that was collected. Collect and grade it"
        return ""

    def __str__(self) -> str:
        parcel, held = self.parcel, self.held
        parts = [
            f"{shown(held.score)} becomes {shown(parcel.score)}" * (parcel.score is not None),
            ("a new page" if held.page else "the page") * bool(parcel.page),
            "no second late penalty" * parcel.lift_deduction,
        ]
        return f"{self.student}: {', '.join(filter(None, parts))}"


def shown(score: Score) -> str:
    return "no grade" if score is None else score if isinstance(score, str) else number(score)


def hold_split_teams(changes: list[GradeChange]) -> None:
    """Where a member's grade goes to the whole group, it must be every member's."""
    teams = defaultdict(list)
    for change in changes:
        if change.held.team and change.score != EXCUSED:
            teams[change.held.team].append(change)
    for members in teams.values():
        cause = ""
        if len({member.score for member in members}) > 1:
            cause = "its members' grades differ. Tick `Assign grades to each student individually`"
        elif waiting := [member.student for member in members if member.waits]:
            cause = f"that of {', '.join(waiting)} waits"
        for member in members:
            if cause and member.parcel and not member.waits:
                member.waits = f"the group gets one grade there, and {cause}"
