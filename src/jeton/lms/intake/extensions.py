"""The deadlines that an LMS grants, and whether its idea of lateness agrees with ours."""

from collections.abc import Iterator, Mapping

from jeton.course import Workspace
from jeton.course.adjustments import read_adjustments, record_lms_extension
from jeton.course.deadlines import Calendar
from jeton.course.students.people import Identity
from jeton.course.text import some
from jeton.lms.intake.handins import Delivery


def keep_deadlines(
    workspace: Workspace, lab: str, delivery: Delivery, found: Mapping[str, Identity]
) -> Iterator[str]:
    lms = delivery.channel.title()
    known = read_adjustments(workspace) if delivery.deadlines else {}
    for key, until in delivery.deadlines.items():
        if not (student := found[key].student) or not (
            until or (lab, student.id.casefold()) in known
        ):
            continue
        if record_lms_extension(workspace, lab, student.id, until, lms):
            shown = until and f"{until.astimezone(workspace.cohort.zone):%Y-%m-%d %H:%M}"
            news = f"gives until {shown}" if until else "has withdrawn its extension"
            yield f"{student.id}: {lms} {news}."


def late_only_there(
    workspace: Workspace, lab: str, delivery: Delivery, found: Mapping[str, Identity]
) -> Iterator[str]:
    """The sign of a worksheet that was read in the wrong zone."""
    calendar = Calendar(workspace) if delivery.late else None
    students = sorted(student.id for key in delivery.late if (student := found[key].student))
    timings = {student: calendar.timing(student, lab) for student in students} if calendar else {}
    if early := [s for s, t in timings.items() if t.due and t.handed_in and t.handed_in <= t.due]:
        yield (
            f"Late for Moodle, but on time here: {some(early)}. Unless their deadline differs "
            "there, the worksheet is in another zone: collect again with `--sheet-timezone ZONE`."
        )
