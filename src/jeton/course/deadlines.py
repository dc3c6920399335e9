"""When work is due, and what handing in late costs."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from jeton.course.settings import LatePolicy as LatePolicy  # Its place in release 0.1.
from jeton.course.times import read_timestamp
from jeton.course.workspace import Workspace


@dataclass(frozen=True)
class Lateness:
    """How late one submission is, in started days, and the share of its score that this costs."""

    days: int
    percent: float

    def apply(self, score: float) -> float:
        """The score after the penalty.

        >>> Lateness(days=2, percent=20).apply(15)
        12.0
        """
        return round(min(score, score * (100 - self.percent) / 100), 6)


def due_at(workspace: Workspace, lab: str, student_id: str | None = None) -> datetime | None:
    """The lab's deadline in the cohort's zone, or this student's if an extension makes it later."""
    cohort = workspace.cohort
    if lab not in cohort.deadlines:
        return None
    due = in_zone(cohort.deadlines[lab], cohort.zone)
    dues = [due]
    for student, given in cohort.extensions.get(lab, {}).items():
        if student_id is not None and student.casefold() == student_id.casefold():
            dues.append(
                in_zone(due + given if isinstance(given, timedelta) else given, cohort.zone)
            )
    return max(dues, key=datetime.timestamp)


def handed_in_at(workspace: Workspace, student_id: str, lab: str) -> datetime | None:
    """When the work in `submitted/` was handed in, in the cohort's zone, if that is known."""
    time = read_timestamp(workspace.submitted(student_id, lab))
    return time.astimezone(workspace.cohort.zone) if time else None


def lateness(workspace: Workspace, student_id: str, lab: str) -> Lateness | None:
    """None if the work is on time, has no deadline, or came at an unknown time."""
    due = due_at(workspace, lab, student_id)
    handed_in = handed_in_at(workspace, student_id, lab) if due else None
    if due is None or handed_in is None:
        return None
    policy = workspace.cohort.late_policy
    if _minute(handed_in) <= _minute(due) + policy.grace_minutes:
        return None
    days = days_late(due, handed_in)
    return Lateness(days, min(round(days * policy.percent_per_day, 6), policy.max_percent))


def days_late(due: datetime, handed_in: datetime) -> int:
    """Started days on the wall clock of `due`, so that a day may last 23 or 25 hours."""
    days = max(0, (handed_in.astimezone(UTC) - due.astimezone(UTC)).days - 1)
    while _minute(handed_in) > _minute(due + timedelta(days) if days else due):
        days += 1
    return days


def in_zone(time: datetime, zone: tzinfo) -> datetime:
    """`time` as the clocks of `zone` show it. A time without an offset is one of theirs."""
    return time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone)


def _minute(time: datetime) -> int:
    """Times are compared to the minute: Moodle gives no more, and 23:59:30 is still 23:59."""
    return int(time.timestamp() // 60)
