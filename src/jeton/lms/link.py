"""What Jeton asks of an LMS, whichever it is."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol

from jeton.db.attempts import Source
from jeton.errors import JetonError
from jeton.intake.handins import Delivery
from jeton.roster.matching import Person

EXCUSED = "excused"
PAGE_NAME = re.compile(r"([\w-]+-feedback(?:-[0-9a-f]{8})?)(?:-\d+)?\.html")
"""A page of ours. Its name holds a digest, so the LMS itself tells whether it is the latest."""

Score = float | str | None
"""Points, `EXCUSED`, or no grade."""


class LinkDown(JetonError):
    """The site cannot be used at all: it is out of reach, or refuses the token."""


class Unanswered(LinkDown):
    """A change was sent, and may or may not have been made."""


class LmsError(JetonError):
    """The site refused one request."""


@dataclass(frozen=True)
class Assignment:
    number: int
    """The one in its page's address."""
    id: int
    title: str
    maximum: float | None
    """None unless it is graded in points."""
    due: datetime | None = None
    teams: bool = False
    group_set: int | None = None
    """On Canvas, the id of the category that holds its groups."""
    one_grade: bool = False
    """Whether a member's grade goes to the whole group."""
    takes_pages: bool = True
    takes_comments: bool = True
    anonymous: bool = False
    staged: bool = False
    """Whether students see a grade only once staff release it."""
    deducts: bool = False
    """Whether the assignment has a late penalty of its own."""
    automatic_attempts: float = 0
    """The number of attempts up to which saving a grade may open another."""

    def extension(self, deadline: datetime | None) -> datetime | None:
        """Return a student's `deadline` if it is later than everyone's."""
        return deadline if deadline and (self.due is None or deadline > self.due) else None


@dataclass
class LiveDelivery(Delivery):
    problems: list[str] = field(default_factory=list)
    """What the token could not see, and a person must deal with."""


@dataclass(frozen=True)
class Held:
    """What the LMS has for one student."""

    score: Score = None
    """As it was entered, before any deduction."""
    page: str | None = ""
    """The name of our latest page there. None if the LMS does not show it."""
    handed_in: datetime | None = None
    extension: datetime | None = None
    """The student's own deadline, if it is later than the assignment's."""
    deadline_hidden: bool = False
    """Whether the LMS does not tell this token the student's own deadline."""
    seconds_late: float = 0
    """The lateness for which the LMS takes, or would take, its own penalty."""
    team: tuple[str, ...] = ()
    """The keys of all the members of the student's group."""
    automatic: bool = False
    """Whether the LMS itself set or emptied the score, as for missing work or a new attempt."""
    in_gradebook: bool = True
    """False if the gradebook has less than `score`, and no late penalty explains it."""
    obstacle: str = ""
    """Why any change would fail or do harm, if it would."""
    score_obstacle: str = ""
    """Likewise, for a change of the score."""
    lateness_obstacle: str = ""
    """Likewise, for a change of the lateness."""


@dataclass(frozen=True)
class GradeUpdate:
    """What to change for one student. What is left empty stays as it is."""

    score: Score = None
    page_name: str = ""
    page: bytes = b""
    note: str = ""
    seconds_late: int | None = None
    """The lateness for which the LMS may take its own penalty. 0 lifts that penalty."""

    def __bool__(self) -> bool:
        return self.score is not None or bool(self.page) or self.seconds_late is not None


class Link(Protocol):
    """One course. A student is known by the `key` of their `Person`."""

    channel: Source
    excuses: bool
    """Whether a student can be marked as excused."""

    def account(self) -> str:
        """Whose token this is. Raises if it lacks what Jeton needs."""

    def people(self) -> list[Person]: ...

    def assignments(self) -> list[Assignment]: ...

    def work(self, assignment: Assignment, people: list[Person]) -> LiveDelivery:
        """A file is downloaded when it is first read, so one over a limit never is."""

    def held(self, assignment: Assignment, key: str) -> Held: ...

    def send(self, assignment: Assignment, key: str, parcel: GradeUpdate) -> None: ...


def page_name(name: str) -> str:
    """The name under which a file of ours was sent, or nothing for anyone else's."""
    return f"{found[1]}.html" if (found := PAGE_NAME.fullmatch(name)) else ""
