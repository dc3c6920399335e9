"""The lines that tell staff how adjustments and groups bear on one student's grade."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, tzinfo

from jeton import labkit
from jeton.course.reasons import REASONS
from jeton.course.report import Report
from jeton.db.adjustments import Adjustment
from jeton.db.attempts import CountedWork
from jeton.grades.policy import Terms
from jeton.roster.groups import ERASED, Group


def describe(adjustment: Adjustment, zone: tzinfo | None = UTC) -> str:
    """Return what an adjustment does, without its reason."""
    if adjustment.kind == "deadline":
        return f"Deadline moved to {datetime.fromtimestamp(adjustment.amount, zone):%F %H:%M %Z}"
    return {
        "bonus": f"Bonus of {adjustment.amount:g}",
        "excuse": "Excused",
        "waive": "Late penalty waived",
        "extend": f"Extension of {adjustment.amount:g} day(s)",
        "undo": "Undone",
    }[adjustment.kind]


def policy_flags(terms: Terms) -> Iterator[str]:
    """Yield a line for each adjustment, and one for the slip days spent."""
    timing = terms.timing
    for adjustment in terms.adjustments:
        yield f"{describe(adjustment, timing.due.tzinfo if timing.due else UTC)}: {adjustment.why}"
    if timing.slip_spent:
        yield f"Slip days spent: {timing.slip_spent}. Left: {timing.slip_left}."


def rival_hand_ins(work: CountedWork | None) -> Iterator[str]:
    """Yield a line if members of a group handed in different work, to say whose counts."""
    if work and work.passed_over and not work.unordered:
        why = "as staff chose" if work.chosen else "the latest"
        yield (
            f"Members of one group handed in different notebooks. That of {work.owner} counts "
            f"({why}), not that of {', '.join(work.passed_over)}."
        )


def group_flags(
    members: tuple[str, ...], work: CountedWork | None, graded_for: tuple[str, ...] | None
) -> Iterator[str]:
    """Yield the lines on a group. `graded_for` is who was in it when its work was handed in."""
    yield from rival_hand_ins(work)
    if graded_for and graded_for != members:
        yield (
            f"The group changed after hand-in, from {', '.join(graded_for)} to "
            f"{', '.join(members)}. The file of groups decides: a notebook counts for the present "
            "group of whoever handed it in."
        )


def shared_report(
    report: Report | None, group: Group | None, also: Iterable[str] = ()
) -> Report | None:
    """Return a report without its note on a borrowed id, if the id is the group's or in `also`.

    A group's notebook may carry its name, or the id of any member, even an erased one.
    """
    if report is None or report.declared_id is None:
        return report
    declared = labkit.plain_id(report.declared_id)
    own = [*filter(None, also), *((*group.members, group.name) if group else ())]
    erased = group is not None and declared.rstrip("0123456789") == ERASED
    if declared not in map(labkit.plain_id, own) and not erased:
        return report
    notes = [note for note in report.notes if note.text != REASONS["other_id"]]
    return report.model_copy(update={"notes": notes})
