"""The record of every attempt of one student at one lab, and which of them counts."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, field_serializer

from jeton.course import Workspace
from jeton.db.stored import read_stored
from jeton.intake.handins import DoubtKind, Origin


class Attempt(BaseModel):
    """One set of files. They are in the folder named by `number`, beside the record."""

    number: int
    channel: Origin
    key: str = ""
    label: str = ""
    collected_at: AwareDatetime
    files: str
    """A digest of every name and content."""
    work: str
    """A digest of the notebooks' contents alone."""
    times: list[AwareDatetime] = []
    """Each time at which these files are known to have been handed in."""
    first_undated: bool = False
    sequence: int | None = None
    marked_late: bool = False
    helpers: str | None = None
    """A digest of the other files that a notebook may use. None before version 3."""
    doubts: dict[DoubtKind, str] = {}

    def is_same_work(self, work: str, helpers: str | None) -> bool:
        """Return whether files with these digests would be graded as this attempt is."""
        return self.work == work and (self.helpers == helpers or None in (self.helpers, helpers))

    def is_older(self, other: "Attempt") -> bool:
        """Whether it is known to be older."""
        if self.times and other.times:
            return max(self.times) < max(other.times)
        return bool(self.sequence and other.sequence and self.sequence < other.sequence)


class History(BaseModel):
    """The attempts, in the order in which they were collected."""

    version: Literal[1, 2, 3] = 3
    attempts: list[Attempt] = []
    standing: int | None = None
    """The attempt that was last seen in `submitted/`."""
    refused: str = ""
    """Why the last thing handed in was not taken, if it was not."""

    @field_serializer("version")
    def _least_version(self, _: int) -> int:
        """Version 2 adds the channel `server`, and version 3 doubts and other files' digests."""
        if any(attempt.doubts or attempt.helpers for attempt in self.attempts):
            return 3
        return 2 if self.last_from("server") else 1

    def latest(self) -> Attempt:
        """The last collected of those that are not known to be older than another."""
        unbeaten = [a for a in self.attempts if not any(map(a.is_older, self.attempts))]
        return (unbeaten or self.attempts)[-1]

    def handed_in(self, attempt: Attempt) -> datetime | None:
        """When this work was first handed in: sending it again does not make it late."""
        same = [a for a in self.attempts if a.is_same_work(attempt.work, attempt.helpers)]
        first = min((time for other in same for time in other.times), default=None)
        now = datetime.now(UTC)
        if first and any(a.first_undated and a.collected_at < first <= now for a in same):
            return None  # We had the work before that time, so the true one is unknown.
        return first

    @property
    def marked_late(self) -> bool:
        """Whether Canvas called the standing work late each time that it saw it."""
        standing = self.standing_attempt
        return standing is not None and all(
            a.marked_late for a in self.attempts if a.is_same_work(standing.work, standing.helpers)
        )

    @property
    def standing_attempt(self) -> Attempt | None:
        return next((a for a in self.attempts if a.number == self.standing), None)

    def last_from(self, channel: Origin) -> Attempt | None:
        return next((a for a in reversed(self.attempts) if a.channel == channel), None)


def history_file(workspace: Workspace, student_id: str, lab: str) -> Path:
    return workspace.folder("state") / "attempts" / lab / student_id / "attempts.json"


def read_history(workspace: Workspace, student_id: str, lab: str) -> History:
    return read_stored(workspace, history_file(workspace, student_id, lab), History)
