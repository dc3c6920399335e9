"""Checking the policy against the class, and telling staff how it bears on one student."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime, tzinfo

from jeton import labkit
from jeton.course import Workspace
from jeton.course.reasons import REASONS
from jeton.course.report import Report
from jeton.course.settings import CONFIG_FILE, QuestionRule
from jeton.course.wrong_settings import at_line, nearest
from jeton.db.adjustments import Adjustment
from jeton.db.attempts import CountedWork
from jeton.errors import UsageError
from jeton.grades.deadlines import in_zone
from jeton.grades.policy import Terms
from jeton.grading.frozen.bundle import is_released
from jeton.roster.groups import ERASED, Group
from jeton.roster.roster import Student


def question_rules(
    workspace: Workspace, lab: str, maxima: Mapping[str, float]
) -> dict[str, QuestionRule]:
    """The cohort's rules for this lab, once each is known to name one of its questions."""
    rules = workspace.cohort.questions.get(lab, {})
    for name, rule in rules.items():
        if name not in maxima:
            cause = f"`{lab}` has no question `{name}`. {nearest(name, maxima)}"
        elif not maxima[name] and not isinstance(rule, str):
            cause = f"`{name}` was released with no points, so it cannot be scaled. Remove this."
        else:
            continue
        raise UsageError(f"{_place(workspace, 'questions', lab, name)}: {cause}")
    return rules


def check_extensions(workspace: Workspace, labs: list[str], roster: list[Student]) -> None:
    """A mistyped id would cost a student the extension. A dropout's is known by their work."""
    for lab in labs:
        if given := workspace.cohort.extensions.get(lab):
            others = (
                name for any_lab in workspace.course.labs for name in workspace.submitters(any_lab)
            )
            ids = {i.casefold() for i in (*(s.id for s in roster), *others)}
            for student in (name for name in given if name.casefold() not in ids):
                raise UsageError(
                    f"{_place(workspace, 'extensions', lab, student)} gives `{student}` an "
                    f"extension for {lab}, but `{workspace.cohort.roster}` has no such id. Mend or "
                    f"remove it. {nearest_id(student, roster)}".strip()
                )


def check_new_release(workspace: Workspace, lab: str) -> None:
    """Refuse a lab's first release to a cohort that was copied with its past deadline."""
    if not (problem := past_deadline(workspace, lab)):
        return
    cohort = workspace.cohort
    for name, other in workspace.course.cohorts.items():
        began = bool(replace(workspace, name=name).submitters(lab))
        same_dates = began and other.deadlines.get(lab) == cohort.deadlines[lab]
        if name != workspace.name and (str(other.seed) == str(cohort.seed) or same_dates):
            shared = "deadline" if same_dates else "seed"
            raise UsageError(
                f"{problem} The cohort has the {shared} of `{name}`, so it looks like a copy: give "
                "it its own `seed` and `deadlines`. Nothing was released."
            )


def past_deadline(workspace: Workspace, lab: str) -> str:
    """Return a message if the lab is already due though the cohort has yet to receive it."""
    cohort = workspace.cohort
    if lab not in cohort.deadlines or is_released(workspace, lab):
        return ""
    if (due := in_zone(cohort.deadlines[lab], cohort.zone)) > datetime.now(UTC):
        return ""
    return (
        f"{_place(workspace, 'deadlines', lab)}: `{lab}` is not released to `{workspace.name}` "
        f"yet, but was due on {due:%F}, so all work would be late."
    )


def shared_seed(workspace: Workspace) -> str:
    """Return a message if a cohort that has not begun has another's seed."""
    if any(is_released(workspace, lab) for lab in workspace.course.labs):
        return ""
    for name, other in workspace.course.cohorts.items():
        if name != workspace.name and str(other.seed) == str(workspace.cohort.seed):
            return f"{_place(workspace, 'seed')}: `{name}` has the same seed. Choose a new one."
    return ""


def nearest_id(student: str, roster: list[Student]) -> str:
    advice = nearest(student, [s.id for s in roster])
    return advice if advice.endswith("?") else ""


def _place(workspace: Workspace, *place: str) -> str:
    return at_line(workspace.root / CONFIG_FILE, ("cohorts", workspace.name, *place))


def describe(adjustment: Adjustment, zone: tzinfo | None = UTC) -> str:
    """What it does, without its reason."""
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
    timing = terms.timing
    for adjustment in terms.adjustments:
        yield f"{describe(adjustment, timing.due.tzinfo if timing.due else UTC)}: {adjustment.why}"
    if timing.slip_spent:
        yield f"Slip days spent: {timing.slip_spent}. Left: {timing.slip_left}."


def rival_hand_ins(work: CountedWork | None) -> Iterator[str]:
    if work and work.passed_over and not work.unordered:
        why = "as staff chose" if work.chosen else "the latest"
        yield (
            f"Members of one group handed in different notebooks. That of {work.owner} counts "
            f"({why}), not that of {', '.join(work.passed_over)}."
        )


def group_flags(
    members: tuple[str, ...], work: CountedWork | None, graded_for: tuple[str, ...] | None
) -> Iterator[str]:
    """`graded_for` is the student's group when its work was collected, or else first graded."""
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
    """The report without its note on another's id, when the id is the group's or among `also`.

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
