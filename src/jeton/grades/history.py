"""`jeton history`: all that was handed in, scored, marked and adjusted for one student."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from jeton.course import Workspace
from jeton.db.adjustments import adjustments_of
from jeton.db.gradings import Grading
from jeton.db.records import Records, open_records
from jeton.errors import JetonError
from jeton.grades.flags import describe
from jeton.grades.standing import Standing
from jeton.intake.doubts import decisions_of
from jeton.intake.history import history_file, read_history
from jeton.roster.groups import read_groups
from jeton.roster.roster import Student
from jeton.workflow.status import ClassSheet, released_labs


@dataclass(frozen=True)
class PastEvent:
    time: datetime | None
    """None, like an empty `by`, where it was not recorded."""
    by: str
    what: str
    why: str = ""


@dataclass(frozen=True)
class LabHistory:
    lab: str
    events: list[PastEvent]
    """Oldest first, after those of unknown time."""
    standing: Standing | None
    """None if the lab is not released."""


def student_history(
    workspace: Workspace, student: Student, lab: str | None = None
) -> Iterator[LabHistory]:
    """That of `lab`, or of each lab that is released or has something to tell."""
    released = released_labs(workspace)
    for name in [lab] if lab else workspace.course.labs:
        workspace.lab(name)
        events, standing = list(_adjustments(workspace, name, student.id)), None
        members: tuple[str, ...] = (student.id,)
        if name in released:
            sheet = ClassSheet(workspace, name)
            members = read_groups(workspace, name).members(student.id)
            with open_records(workspace) as records:
                standing = sheet.standing(records, student, sheet.work_digest(student.id))
                for member in members:
                    whose = f" of {member}'s notebook" * (len(members) > 1)
                    events += _gradings(records, name, member, whose)
                    events += _marks(records, name, member, whose, standing)
        for member in members:
            events += _attempts(workspace, name, member)
        events.sort(key=lambda event: event.time.timestamp() if event.time else 0)
        if lab or events or standing:
            yield LabHistory(name, events, standing)


def _attempts(workspace: Workspace, lab: str, student: str) -> Iterator[PastEvent]:
    try:
        history = read_history(workspace, student, lab)
        decisions = decisions_of(workspace, student, lab)
    except JetonError as error:
        yield PastEvent(None, "", str(error))
        return
    for attempt in history.attempts:
        folder = history_file(workspace, student, lab).with_name(str(attempt.number))
        what = f"Attempt {attempt.number} ({attempt.channel}), kept in `{workspace.shown(folder)}`"
        what += ", now in `submitted/`" * (attempt.number == history.standing)
        for time in attempt.times:
            yield PastEvent(time, student, what)
        if not attempt.times:
            yield PastEvent(attempt.collected_at, student, f"{what}; this is when it was collected")
    if history.refused:
        yield PastEvent(None, student, "An upload was refused", history.refused)
    for decision in decisions:
        yield PastEvent(decision.at, decision.by, "A doubt about the work was settled")


def _gradings(records: Records, lab: str, student: str, whose: str) -> Iterator[PastEvent]:
    entries, record = records.log.entries(lab, student), records.record(lab, student)
    if not entries and (report := record.report):
        points = {q.name: q.points for q in report.questions if q.kind == "code"}
        entries = [Grading(None, "", "", record.work, points)]
    last = None
    for entry in entries:
        if entry.points is None:
            what = "no score, as the work was unreadable or the grader failed"
        else:
            now, before = entry.points, last or entry.points
            listed = [
                f"{name} "
                + f"{_points(before.get(name))} -> " * bool(last)
                + _points(now.get(name))
                for name in now | before
                if not last or now.get(name) != before.get(name)
            ]
            total = sum(points or 0 for points in now.values())
            what, last = f"{total:g} automatic points ({', '.join(listed) or 'no change'})", now
        yield PastEvent(entry.time, entry.by, f"Grading{whose}: {what}", entry.why)


def _marks(
    records: Records, lab: str, student: str, whose: str, standing: Standing
) -> Iterator[PastEvent]:
    logged = {}
    for change in records.mark_changes(lab, student):
        logged[change.question] = change.points
        mark = "no mark by a person" if change.points is None else f"marked {change.points:g}"
        extra = f", extra credit {change.decision.extra:g}" if change.decision.extra else ""
        comment = f', "{change.comment}"' if change.comment else ""
        what = f"`{change.question}`{whose}: {mark}{extra}{comment}"
        yield PastEvent(change.time, change.marker, what, change.why)
    for name, now in standing.marks.items() if student == standing.owner else ():
        unlogged = name not in logged and (now.manual is not None or now.extra)
        if unlogged or now.manual not in (None, logged.get(name)):
            comment = f', "{now.comment}"' if now.comment else ""
            what = f"`{name}`{whose}: marked {_points(now.points)}{comment}"
            yield PastEvent(None, "", what, "given by an earlier Jeton, or in nbgrader")


def _adjustments(workspace: Workspace, lab: str, student: str) -> Iterator[PastEvent]:
    entries, zone = adjustments_of(workspace, lab, student), workspace.cohort.zone
    for entry in entries:
        undone = [e for e in entries if entry.kind == "undo" and e.number == entry.amount]
        what = ": ".join(describe(e, zone) for e in (entry, *undone))
        yield PastEvent(entry.time, entry.by, what, entry.why)


def _points(value: float | None) -> str:
    return "-" if value is None else f"{value:g}"
