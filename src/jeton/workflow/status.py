"""`jeton status`: who stands where. It runs no notebook and imports nothing heavy."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from jeton.course import Workspace
from jeton.db.adjustments import read_adjustments
from jeton.db.records import Record, Records, open_records
from jeton.errors import UsageError
from jeton.grades.deadlines import Calendar
from jeton.grades.flags import (
    group_flags,
    nearest_id,
    policy_flags,
    question_rules,
    shared_report,
)
from jeton.grades.policy import Terms
from jeton.grades.standing import Mark, Standing, State
from jeton.grading.frozen.bundle import is_released, open_bundle
from jeton.grading.notebook.files import submission_digest
from jeton.intake.doubts import open_doubts
from jeton.roster.matching import Person, match_people, roster_ids
from jeton.roster.roster import Student, read_roster


def released_labs(workspace: Workspace) -> list[str]:
    return [lab for lab in workspace.course.labs if is_released(workspace, lab)]


def find_student(workspace: Workspace, student_id: str) -> Student:
    """Someone on the roster, or who has left it and of whom something is still kept."""
    roster = read_roster(workspace)
    if found := roster_ids([student_id], roster).get(student_id):
        return next(student for student in roster if student.id == found)
    if workspace.gradebook.exists():
        with open_records(workspace) as records:
            if former := records.former_student(student_id):
                return former
    folders = [workspace.folder(step).glob("*") for step in ("submitted", "feedback")]
    kept = {path.name for path in chain(*folders, workspace.folder("state").glob("attempts/*/*"))}
    if student_id in kept or any(
        who == student_id.casefold() for _, who in read_adjustments(workspace)
    ):
        return Student(student_id)
    raise UsageError(
        f"`{student_id}` is not on the roster `{workspace.cohort.roster}`, and the cohort "
        f"`{workspace.name}` keeps nothing under that id. {nearest_id(student_id, roster)}".strip()
    )


def standings(workspace: Workspace, lab: str) -> Iterator[Standing]:
    """Everyone on the roster, then anyone else who has handed in."""
    sheet = ClassSheet(workspace, lab)
    with open_records(workspace) as records:
        yield from sheet.standings(records)


class ClassSheet:
    """The class and the release of one lab."""

    def __init__(self, workspace: Workspace, lab: str) -> None:
        self.workspace = workspace
        self.lab = lab
        self.bundle = open_bundle(workspace, lab)
        self._roster = {student.id: student for student in read_roster(workspace)}
        self.submitters = set(workspace.submitters(lab))
        with open_records(workspace) as records:
            others = self.submitters.union(records.students(lab)) - self._roster.keys()
            self._teams = records.log.teams(lab)
            self._former_ids = self._find_former_ids(records)
        self.students = self._roster | {name: Student(name) for name in sorted(others)}
        rules = self.bundle.manifest.digest + workspace.course.limits.model_dump_json(
            exclude_defaults=True
        )
        self.rules = hashlib.sha256(rules.encode()).hexdigest()
        self._cells = {question.name: question.cells for question in self.bundle.manifest.questions}
        self._maxima = {q.name: q.points for q in self.bundle.manifest.questions}
        self._question_rules = question_rules(workspace, lab, self._maxima)
        self.calendar = Calendar(workspace)
        self.groups = self.calendar.groups(lab)

    def _find_former_ids(self, records: Records) -> dict[str, str]:
        """Return, by student, an id that is off the roster, has work, and seems to be theirs."""
        people = []
        for name in self.submitters - self._roster.keys():
            former = records.former_student(name) or Student(name)
            people.append(Person(name, former.name, tuple(filter(None, (name, former.email)))))
        found = match_people(people, list(self._roster.values()), {}) if people else {}
        return {match.student.id: name for name, match in found.items() if match.student}

    def owner(self, student: str) -> str:
        """The id under which this student's work is graded and marked: a partner's, or theirs."""
        return self.calendar.work(student, self.lab).owner if self.groups.of(student) else student

    def on_roster(self, student: str) -> bool:
        return student in self._roster

    def work_digest(self, student: str) -> str | None:
        """None if the student has handed in nothing."""
        if student not in self.submitters:
            return None
        return submission_digest(
            self.workspace.submitted(student, self.lab), self.workspace.course.limits
        )

    def record(self, records: Records, student: str) -> Record:
        """The stored result. One that claims this release but has other questions is damaged."""
        record = records.record(self.lab, student)
        names = {question.name for question in record.report.questions} if record.report else None
        if record.rules == self.rules and not record.problem and names != self._cells.keys():
            return replace(record, report=None, damaged=True)
        return record

    def standings(self, records: Records) -> Iterator[Standing]:
        for student in self.students.values():
            standing = self.standing(records, student, self.work_digest(student.id))
            if self.on_roster(student.id) or standing.state != "absent":
                yield standing

    def standing(self, records: Records, student: Student, work: str | None) -> Standing:
        """`work` is the digest of what this student handed in. A partner's may count instead."""
        manifest, who = self.bundle.manifest, student.id
        group = self.groups.of(who)
        counted = self.calendar.work(who, self.lab) if group else None
        partner = counted.owner if counted and counted.owner != who else None
        terms = Terms(
            self._maxima,
            self._question_rules,
            self.calendar.adjustments(who, self.lab),
            self.calendar.timing(who, self.lab),
        )
        totals = manifest.total("code"), manifest.total("code", "written")
        unknown = dict.fromkeys(self._cells, Mark())
        standing = self._graded(
            records,
            Standing(
                student, "absent", *totals, unknown, terms=terms, group=group, partner=partner
            ),
            self.work_digest(partner) if partner else work,
        )
        told = [
            *policy_flags(terms),
            *group_flags(self.groups.members(who), counted, self._team(standing)),
        ]
        return replace(standing, flags=[*standing.flags, *told]) if told else standing

    def group_notes(self, standings: Iterable[Standing]) -> list[str]:
        """What staff should know of the file of groups, and of these students' groups."""
        notes = list(self.groups.warnings)
        for standing in standings:
            who = standing.student.id
            work = self.calendar.work(who, self.lab) if standing.group else None
            notes += group_flags(self.groups.members(who), work, self._team(standing))
        return list(dict.fromkeys(notes))

    def _team(self, standing: Standing) -> tuple[str, ...] | None:
        return self._teams.get(standing.student.id) or self._teams.get(standing.owner)

    def _graded(self, records: Records, standing: Standing, work: str | None) -> Standing:
        """Fill in what is known of the work."""
        owner = standing.owner
        record = self.record(records, owner)
        found = [
            doubt
            for member in self.groups.members(owner)
            for graded in [record if member == owner else records.record(self.lab, member)]
            for doubt in open_doubts(self.workspace, member, self.lab, graded.work)
        ]
        doubts = [*(doubt.text for doubt in found), *self._class_doubts(standing, work)]
        standing = replace(
            standing,
            doubts=doubts,
            work_in_doubt=bool(doubts),
            owner_in_doubt=any(doubt.of_owner for doubt in found),
        )
        if work is None:
            return replace(standing, state="unreadable" if doubts else "absent", flags=doubts)
        flags = [*doubts, *self._circumstances(standing)]
        if record.damaged:
            damage = f"The stored result is damaged. Run `jeton grade {self.lab}`."
            return replace(
                standing, state="submitted", flags=[damage, *flags], doubts=[damage, *doubts]
            )
        if (record.work, record.rules) != (work, self.rules):
            if record.work:
                changed = "The work" if record.work != work else "The release or a limit"
                flags.append(f"{changed} has changed since grading. Run `jeton grade {self.lab}`.")
            return replace(standing, state="submitted", flags=flags)
        if record.problem and record.problem.state == "unreadable":
            return replace(
                standing,
                state="unreadable",
                report=record.problem,
                flags=[*map(str, record.problem.notes), *flags],
            )
        student = standing.student
        report = shared_report(record.report, standing.group, (*student.other_ids, student.email))
        if report:
            marks = records.marks(self.lab, owner, self._cells)
            moved = records.log.moves(self.lab, owner, work)
            standing = replace(standing, marks=marks, report=report, moved=moved)
        state: State = "needs_review" if doubts or standing.waiting else "graded"
        needed = {n: mark for n, mark in standing.marks.items() if standing.terms.needs_mark(n)}
        if record.problem:
            state = "grader_error"
            flags.insert(
                0, record.problem.error + " The earlier grade stays." * bool(record.report)
            )
        notes = [str(note) for note in report.notes] if report else []
        return replace(
            standing,
            state=state,
            flags=[*flags, *notes, *_interventions(record, needed)],
            doubts=[*doubts, *_unreviewed(record, needed)],
        )

    def _class_doubts(self, standing: Standing, work: str | None) -> Iterator[str]:
        """Yield the doubts that end when the roster, the groups or a time is mended."""
        who = standing.student.id
        if work is None and who in self._former_ids:
            former = self._former_ids[who]
            yield (
                f"The work of `{former}`, who is not on the roster, seems to be this student's. "
                f"Put `{former}` back as the id, and `{who}` in a column `login`."
            )
        if work is None and who in self.groups.unlisted:
            yield f"This student may be in a group: {self.groups.warnings[0]}"
        if standing.group and (counted := self.calendar.work(who, self.lab)).unordered:
            members = ", ".join(sorted((counted.owner, *counted.passed_over)))
            yield (
                f"{members} of one group handed in different notebooks, in no known order. Write "
                "a `timestamp.txt` beside each in `submitted/`: the latest counts."
            )

    def _circumstances(self, standing: Standing) -> list[str]:
        flags = [] if self.on_roster(standing.student.id) else ["Not on the roster."]
        if late := standing.terms.timing.late:
            flags.append(
                f"Late by {late.days} day{'s' * (late.days != 1)}: {late.percent:g}% off at export."
            )
        return flags


def _unreviewed(record: Record, marks: dict[str, Mark]) -> Iterator[str]:
    """The code questions whose score the grader does not vouch for, until a person decides."""
    questions = record.report.questions if record.report and not record.problem else []
    pending = {name for name, mark in marks.items() if mark.pending}
    if names := [q.name for q in questions if q.kind == "code" and q.review and q.name in pending]:
        yield f"A person must check the score of `{'`, `'.join(names)}`. Run `jeton review`."


def _interventions(record: Record, marks: dict[str, Mark]) -> Iterator[str]:
    for name, mark in marks.items():
        if mark.pending and name in record.set_aside:
            yield f"`{name}` changed after it was marked {record.set_aside[name]:g}. Mark it again."
        elif mark.manual is not None and mark.auto is not None and mark.manual != mark.auto:
            yield f"`{name}`: a person's {mark.manual:g} replaces the automatic {mark.auto:g}."
