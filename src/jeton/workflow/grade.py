"""`jeton grade`: grade what changed, record it and write its feedback."""

from collections.abc import Callable, Collection
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from jeton.course import Workspace
from jeton.course.files import write_file
from jeton.course.report import Report
from jeton.db.backups import back_up
from jeton.db.engine import ENGINE
from jeton.db.records import Record, Records, open_records
from jeton.errors import UsageError
from jeton.grading.notebook.files import submission_digest
from jeton.grading.protections import require_protections
from jeton.intake.filing import file_waiting
from jeton.reports.feedback_files import is_stale, write_feedback, write_pages
from jeton.workflow.drawing import is_undrawn
from jeton.workflow.searching import awaits_search, search_recorded
from jeton.workflow.status import ClassSheet

if TYPE_CHECKING:
    from jeton.grading.grader import Grader
    from jeton.grading.submission import Graded


@dataclass(frozen=True)
class Change:
    """A question whose automatic score moved. None where the question did not exist."""

    student: str
    question: str
    before: float | None
    after: float | None


@dataclass
class GradingRun:
    """What one run of `grade` did."""

    graded: int = 0
    unchanged: int = 0
    changes: list[Change] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)
    """By student, why there is no grade."""
    missing_protections: dict[str, str] | None = None
    """None if no code had to be run."""
    backup: Path | None = None
    """The gradebook as it was before the run."""
    doubts: dict[str, str] = field(default_factory=dict)
    """By student, what a person must settle before the score is a grade."""
    notes: list[str] = field(default_factory=list)
    """What was decided about groups."""


def grade(
    workspace: Workspace,
    lab: str,
    students: Collection[str] = (),
    jobs: int | None = None,
    force: bool = False,
    trusted: bool = False,
    progress: Callable[[int, int], None] = lambda *_: None,
    *,
    draw: bool = False,
    searching: Callable[[int, int], None] = lambda *_: None,
) -> GradingRun:
    """Grade `students`, or everyone who has handed in. `trusted` code may run unprotected.

    With `draw`, displays are drawn now. `searching` is told the progress of the searches.
    """
    with workspace.lock():
        file_waiting(workspace, lab)
        sheet = ClassSheet(workspace, lab)
        run = GradingRun()
        todo, unsearched = _changed_work(sheet, students, force, run, draw)
        if todo or unsearched:
            with GradeRecorder(sheet, run, trusted) as marking:
                marking.grade(todo, jobs, progress, draw)
                marking.search([*unsearched, *todo], jobs, searching)
            back_up(workspace)
        _take_stock(sheet, students, run)
    run.changes.sort(key=lambda change: change.student)
    return run


def grade_resident(
    workspace: Workspace, lab: str, students: Collection[str], grader: "Grader"
) -> GradingRun:
    """For a server, which holds the cohort's lock, keeps `grader` ready and makes its own backups.

    The work is graded even if it seems unchanged, since a hand-in can come during a grading.
    """
    sheet, run = ClassSheet(workspace, lab), GradingRun()
    if present := sheet.submitters.intersection(students):
        todo, _ = _changed_work(sheet, present, True, run)
        with GradeRecorder(sheet, run, grader=grader) as marking:
            marking.grade(todo, 1, lambda *_: None, draw=False)
            marking.search(todo, 1, lambda *_: None)
        _take_stock(sheet, present, run)
    return run


def _changed_work(
    sheet: ClassSheet, students: Collection[str], force: bool, run: GradingRun, draw: bool = False
) -> tuple[dict[str, str], list[str]]:
    """The digest of each submission to grade, and who else still waits for a search."""
    owners = {sheet.owner(student) for student in students or sheet.submitters}
    if absent := owners - sheet.submitters:
        folder = sheet.workspace.shown(sheet.workspace.submitted(min(absent), sheet.lab))
        raise UsageError(f"`{min(absent)}` has handed in nothing: there is no `{folder}`.")
    todo, unsearched = {}, []
    with open_records(sheet.workspace) as records:
        for student in sorted(owners):
            work, record = sheet.work_digest(student) or "", sheet.record(records, student)
            notebook = sheet.workspace.autograded(student, sheet.lab)
            done = record.problem or (notebook.is_file() and not (draw and is_undrawn(notebook)))
            if (
                force
                or not done
                or record.damaged
                or record.engine < ENGINE
                or (record.work, record.rules) != (work, sheet.rules)
                or (record.problem and record.problem.error)
                or _other_files_changed(sheet, student, record)
            ):
                todo[student] = work
            else:
                run.unchanged += 1
                if record.problem:
                    run.problems[student] = _cause(record.problem)
                if awaits_search(sheet, record):
                    unsearched.append(student)
    return todo, unsearched


def _other_files_changed(sheet: ClassSheet, student: str, record: Record) -> bool:
    """Tell whether a data file has changed but kept its size, which the work's digest misses."""
    if not record.report or not record.report.files or record.problem:
        return False
    folder, limits = sheet.workspace.submitted(student, sheet.lab), sheet.workspace.course.limits
    return record.report.files != submission_digest(folder, limits, every_file=True)


def _take_stock(sheet: ClassSheet, students: Collection[str], run: GradingRun) -> None:
    """Note who waits for a person, and leave a true page for those alone who have a result."""
    named = dict.fromkeys(m for student in students for m in sheet.groups.members(student))
    notes = sheet.group_notes([])
    with open_records(sheet.workspace) as records:
        for name in named or sheet.students:
            standing = sheet.standing(records, sheet.students[name], sheet.work_digest(name))
            if standing.doubts and not standing.excused:
                run.doubts[name] = " ".join(standing.doubts)
            if is_stale(sheet.workspace, sheet.lab, standing):
                write_feedback(sheet.workspace, sheet.bundle, standing)
            notes += sheet.group_notes([standing])
    run.notes = list(dict.fromkeys(notes))


def _why(before: Record, now: Record) -> str:
    if before.work != now.work:
        return "new work" if before.work else "first grading"
    if before.rules != now.rules:
        return "the release or a limit changed"
    return "Jeton's grader changed" if before.engine != now.engine else "graded again"


def _scored(record: Record) -> Record:
    """Without what a search adds."""
    if not record.report:
        return record
    blank: dict[str, object] = {"search_key": "", "repair": None, "observations": []}
    questions = [question.model_copy(update=blank) for question in record.report.questions]
    return replace(record, report=record.report.model_copy(update={"questions": questions}))


def _cause(report: Report) -> str:
    return f"{report.state}: {report.error or report.notes[0]}"


class GradeRecorder(ExitStack):
    """The grader's processes and the one writer of the gradebook. Hold the cohort's lock."""

    def __init__(
        self,
        sheet: ClassSheet,
        run: GradingRun,
        trusted: bool = False,
        grader: "Grader | None" = None,
    ) -> None:
        """A `grader` that is given is ready, and stays its owner's."""
        super().__init__()
        self._sheet = sheet
        self._run = run
        with ExitStack() as stack:
            from jeton.grading.grader import Grader

            self._grader = grader or stack.enter_context(Grader(sheet.workspace, sheet.bundle))
            from jeton.db.gradebook import Gradebook  # Slow, so while the grader starts.

            if not grader:
                self._grader.ready()
            run.missing_protections = self._grader.missing_protections
            if not trusted:
                require_protections(sheet.workspace, run.missing_protections)
            run.backup = None if grader else back_up(sheet.workspace)
            self._gradebook = stack.enter_context(closing(Gradebook(sheet.workspace, sheet.lab)))
            self.push(stack.pop_all())

    def grade(
        self,
        todo: dict[str, str],
        jobs: int | None,
        progress: Callable[[int, int], None],
        draw: bool = True,
    ) -> None:
        """Grade and record the students of `todo`, which gives the digest of each one's work."""
        from jeton.grading.grader import Submission

        workspace, lab = self._sheet.workspace, self._sheet.lab
        displays = draw or not self._grader.has_displays
        submissions = (Submission(workspace.submitted(s, lab), s, displays) for s in todo)
        progress(0, len(todo))
        for done, (submission, graded) in enumerate(self._grader.grade_all(submissions, jobs), 1):
            self._record(submission.student, todo[submission.student], graded)
            progress(done, len(todo))

    def search(
        self, students: Collection[str], jobs: int | None, progress: Callable[[int, int], None]
    ) -> None:
        """Look for the lines at fault in the work of `students`, which is recorded."""
        sheet = self._sheet
        with open_records(sheet.workspace) as records:
            found = ((student, sheet.record(records, student)) for student in students)
            todo = [(s, record) for s, record in found if awaits_search(sheet, record)]
        search_recorded(sheet, self._grader, todo, jobs, progress)

    def _record(self, student_id: str, work: str, graded: "Graded") -> None:
        """The commit comes last: a student whose files were not all written is graded again."""
        sheet, report = self._sheet, graded.report
        workspace, student = sheet.workspace, sheet.students[student_id]
        members = sheet.groups.members(student_id)
        with self._gradebook.transaction() as records:
            before = sheet.record(records, student.id)
            if report.state == "graded":
                handed_in = sheet.calendar.work(student.id, sheet.lab).handed_in
                same_work = before.work == work and not before.problem
                record = self._gradebook.record(student, handed_in, report, before, same_work)
                write_file(workspace.autograded(student.id, sheet.lab), graded.notebook)
            else:
                record = replace(before, problem=report)
            record = replace(record, work=work, rules=sheet.rules, engine=ENGINE)
            records.save(sheet.lab, student.id, record)
            self._log(records, student.id, before, record)
            write_pages(sheet, records, student.id, work)
        if report.state != "graded":
            self._run.problems[student.id] = _cause(report)
            return
        self._run.graded += 1
        if before.report:
            old, new = (
                {q.name: q.points for q in r.questions if q.kind == "code"}
                for r in (before.report, report)
            )
            self._run.changes += [
                Change(member, name, old.get(name), new.get(name))
                for member in members
                for name in new | old
                if old.get(name) != new.get(name)
            ]

    def _log(self, records: Records, student: str, before: Record, now: Record) -> None:
        lab, log, group = self._sheet.lab, records.log, self._sheet.groups.of(student)
        if (earlier := before.problem or before.report) and not log.entries(lab, student):
            log.add(lab, student, before.work, earlier, why=None)
        if _scored(now) != _scored(before) and (report := now.problem or now.report):
            log.add(lab, student, now.work, report, _why(before, now))
        log.add_team(
            lab, now.work, self._sheet.groups.members(student), group.name if group else ""
        )
