"""`jeton export --to-lms`: show what would change, send it, and read it back."""

import shlex
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime

from jeton.course import Workspace
from jeton.course.students.people import roster_ids
from jeton.course.students.roster import read_roster
from jeton.errors import JetonError, UsageError
from jeton.lms.grades import Grade
from jeton.lms.intake.history import read_history
from jeton.lms.live.changes import Change, hold_split_teams, shown
from jeton.lms.live.connect import assignment_of, deadline_notes, open_link, site_of
from jeton.lms.live.ledger import Ledger, open_ledger
from jeton.lms.live.link import (
    EXCUSED,
    Assignment,
    Declined,
    Held,
    Link,
    LinkDown,
    Score,
    Unanswered,
)
from jeton.lms.sites.late_notes import late_note
from jeton.workflow.circumstances import check_extensions
from jeton.workflow.export import Exported, finish_lab
from jeton.workflow.export_lms import Job, Output, by_key, final_page, find_students

TRIES = 3


@dataclass
class Dispatch(Exported):
    """What would change in the LMS, and then what did."""

    target: str = ""
    changes: list[str] = field(default_factory=list)
    unchanged: int = 0
    waiting: list[str] = field(default_factory=list)
    sent: list[str] = field(default_factory=list)
    """The students whose change was read back."""
    failed: list[str] = field(default_factory=list)

    @property
    def needs_a_person(self) -> bool:
        return super().needs_a_person or bool(self.waiting) or len(self.sent) < len(self.changes)


def export_to_lms(
    workspace: Workspace,
    lab: str,
    confirm: Callable[[Dispatch], bool],
    overwrite: Collection[str] = (),
    matches: Mapping[str, str] | None = None,
    progress: Callable[[int, int], None] = lambda *_: None,
) -> Dispatch:
    """`confirm` sees what would change, and nothing is sent unless it agrees.

    `overwrite` has the students whose grade is sent even if someone changed it in the LMS.
    """
    workspace.lab(lab)
    roster, site, result = read_roster(workspace), site_of(workspace), Dispatch()
    check_extensions(workspace, [lab], roster)
    known = roster_ids(overwrite, roster)
    if strangers := [text for text in overwrite if text not in known]:
        raise UsageError(f"`--overwrite {strangers[0]}`: that id is not on the roster.")
    with open_link(workspace) as link:
        assignment = assignment_of(workspace, lab, link.assignments())
        result.target = f"`{assignment.title}` on {link.channel.title()}"
        changes = _wanted(
            Job(workspace, roster, None, matches or {}), lab, link, assignment, result
        )
        place = f"{site.url} {assignment.id}"
        with open_ledger(workspace, lab, place) as ledger:
            due = _Courier(link, assignment, ledger, known.values()).plan(changes, result)
        if not confirm(result):
            return result
        with workspace.lock(), open_ledger(workspace, lab, place) as ledger:
            courier = _Courier(link, assignment, ledger, known.values())
            for change in changes:
                if change.score is not None and not change.waits:
                    ledger.enter(
                        change.student, change.score, change.held.page or "", not change.parcel
                    )
            # A group's grade passes over those who are already excused.
            for done, change in enumerate(sorted(due, key=lambda c: c.score != EXCUSED), 1):
                try:
                    courier.deliver(change)
                    result.sent.append(change.student)
                except (Declined, LinkDown) as error:
                    result.failed.append(f"{change.student}: {error}")
                    if isinstance(error, LinkDown):
                        break
                progress(done, len(due))
    return result


def _wanted(
    job: Job, lab: str, link: Link, assignment: Assignment, result: Dispatch
) -> list[Change]:
    """What the LMS should hold, for each student who is in it."""
    if (top := assignment.maximum) is None:
        raise UsageError(f"{result.target} is not graded in points. Give it a maximum there.")
    workspace, people, output = job.workspace, link.people(), Output("")
    with workspace.lock():
        job.grades[lab], job.pages[lab] = finish_lab(workspace, lab, result)
        students = find_students(job, link.channel, people, output, link.channel)
        changes = []
        for key, grade in by_key(job.grades[lab], students).items():
            page = (
                final_page(job, grade)
                if assignment.takes_pages and not grade.standing.excused
                else None
            )
            change = Change(
                grade.standing.student.id,
                key,
                _score(grade, top, link, output.notes),
                page.read_bytes() if page else b"",
                lab,
                late_note(grade, workspace.cohort.language),
                _rules_lateness(workspace, grade),
                _last_collected(workspace, grade),
            )
            changes.append(change)
    result.unmatched = output.unmatched
    result.notes += [*dict.fromkeys(output.notes), *deadline_notes(workspace, lab, assignment)]
    if not assignment.takes_pages:
        result.notes.append("No page is sent: turn on the feedback type `Feedback files`.")
    result.notes.append(
        "Students see nothing until you release or post the grades there."
        if assignment.staged
        else "Students see each grade as soon as it is sent."
    )
    return changes


def _score(grade: Grade, top: float, link: Link, notes: list[str]) -> Score:
    who = grade.standing.student.id
    if grade.standing.excused and link.excuses:
        return EXCUSED
    if grade.standing.excused:
        notes.append(f"{who} is excused: exclude this grade in Moodle's gradebook.")
    if (points := grade.out_of(top)) is None:
        return None
    notes += grade.scaling(top)
    if link.channel == "moodle" and not 0 <= points <= top:
        notes.append(f"{who}: {shown(points)} is cut to Moodle's range, 0 to {top:g}.")
        return float(min(max(points, 0), top))
    return points


def _rules_lateness(workspace: Workspace, grade: Grade) -> bool:
    """Without a late policy here, the LMS's own applies, except to work that staff pardoned."""
    cohort, terms = workspace.cohort, grade.standing.terms
    kinds = {adjustment.kind for adjustment in terms.adjustments}
    pardoned = "waive" in kinds or "extend" in kinds and not grade.late
    has_policy = cohort.late_policy.percent_per_day or cohort.slip_days and not grade.late
    return bool(terms.timing.due and terms.timing.handed_in and (has_policy or pardoned))


def _last_collected(workspace: Workspace, grade: Grade) -> datetime | None:
    standing, times = grade.standing, [grade.handed_in] if grade.handed_in else []
    for member in standing.group.members if standing.group else [standing.student.id]:
        with suppress(JetonError):  # The student's standing says so, and has no grade.
            attempts = read_history(workspace, member, grade.lab).attempts
            times += [time for attempt in attempts for time in attempt.times]
    return max(times, default=None)


@dataclass
class _Courier:
    link: Link
    assignment: Assignment
    ledger: Ledger
    overwrite: Collection[str]

    def plan(self, changes: list[Change], result: Dispatch) -> list[Change]:
        """Those that can be sent."""
        for change in changes:
            try:
                self._look(change)
                if change.parcel:
                    change.waits = self._objection(change) or self.link.obstacle(
                        self.assignment, change.key, change.parcel
                    )
            except Declined as error:  # The assignment may not be meant for this student.
                change.waits = str(error).rstrip(".") if change.parcel else ""
            if change.score is None and change.held.score is not None:
                result.notes.append(
                    f"{change.student}: no grade here, so {shown(change.held.score)} stays there."
                )
        if self.assignment.one_grade:
            hold_split_teams(changes)
        due = [change for change in changes if change.parcel and not change.waits]
        result.changes = list(map(str, due))
        result.waiting = [f"{c.student}: {c.waits}." for c in changes if c.waits]
        result.unchanged = sum(c.score is not None and not c.parcel for c in changes)
        return due

    def deliver(self, change: Change) -> None:
        """Look first: a teacher may have typed since the preview, or a lost call have arrived."""
        for tries in range(1, TRIES + 1):
            self._look(change)
            if not change.parcel:
                break
            if objection := self._objection(change):
                raise Declined(f"{objection}.")
            try:
                self.link.send(self.assignment, change.key, change.parcel)
            except Unanswered:
                if tries == TRIES:
                    raise
                continue
            self._look(change, unseen_page=change.page_name)
            if change.parcel:
                raise Declined(
                    f"it was sent, but this did not stay ({str(change).partition(': ')[2]}). The "
                    "grade may be locked there, or come from a rubric."
                )
            break
        score = self.ledger.ours(change.student)[0] if change.score is None else change.score
        self.ledger.enter(change.student, score, change.page_name, confirmed=True)

    def _look(self, change: Change, unseen_page: str = "") -> None:
        held: Held = self.link.held(self.assignment, change.key)
        if held.page is None:
            held = replace(held, page=unseen_page or self.ledger.last_page(change.student))
        change.held = held

    def _objection(self, change: Change) -> str:
        if change.student in self.overwrite:
            return ""
        cause = change.objection(self.ledger.ours(change.student))
        return cause and f"{cause}. `--overwrite {shlex.quote(change.student)}` sends it anyway"
