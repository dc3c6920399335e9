"""The deadlines that an LMS grants."""

from collections.abc import Iterator, Mapping

from jeton.course import Workspace
from jeton.db.adjustments import read_adjustments, record_lms_extension
from jeton.intake.handins import Delivery
from jeton.roster.matching import Identity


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
