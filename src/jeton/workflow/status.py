"""`jeton status`: who stands where. It runs no notebook and imports nothing heavy."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace

from jeton.course import Workspace
from jeton.course.deadlines import lateness
from jeton.course.records import Record, Records, open_records
from jeton.course.roster import Student, read_roster
from jeton.course.standing import Mark, Standing, State
from jeton.grading.bundle import Bundle, open_bundle
from jeton.grading.files import submission_digest
from jeton.lms.history import read_history


def released_labs(workspace: Workspace) -> list[str]:
    return [
        lab
        for lab in workspace.course.labs
        if Bundle(workspace.bundle(lab)).manifest_file.is_file()
    ]


def standings(workspace: Workspace, lab: str) -> Iterator[Standing]:
    """Everyone on the roster, then anyone else who has handed in."""
    sheet = ClassSheet(workspace, lab)
    with open_records(workspace) as records:
        for student in sheet.students.values():
            yield sheet.standing(records, student, sheet.work_digest(student.id))


class ClassSheet:
    """The class and the release of one lab."""

    def __init__(self, workspace: Workspace, lab: str) -> None:
        self.workspace = workspace
        self.lab = lab
        self.bundle = open_bundle(workspace, lab)
        self._roster = {student.id: student for student in read_roster(workspace)}
        self.submitters = set(workspace.submitters(lab))
        self.students = self._roster | {
            name: Student(name) for name in sorted(self.submitters - self._roster.keys())
        }
        rules = self.bundle.manifest.digest + workspace.course.limits.model_dump_json(
            exclude_defaults=True
        )
        self.rules = hashlib.sha256(rules.encode()).hexdigest()
        self._cells = {question.name: question.cells for question in self.bundle.manifest.questions}

    def work_digest(self, student: str) -> str | None:
        """None if the student has handed in nothing."""
        if student not in self.submitters:
            return None
        return submission_digest(
            self.workspace.submitted(student, self.lab), self.workspace.course.limits
        )

    def standing(self, records: Records, student: Student, work: str | None) -> Standing:
        manifest = self.bundle.manifest
        unknown = dict.fromkeys(self._cells, Mark())
        standing = Standing(
            student, "absent", manifest.total("code"), manifest.total("code", "written"), unknown
        )
        record = records.record(self.lab, student.id)
        refused = read_history(self.workspace, student.id, self.lab).refused
        flags = [f"`jeton collect` refused the last upload: {refused}."] if refused else []
        if work is None:
            if record.work:
                flags.append("The work that was graded is no longer in `submitted/`.")
            return replace(standing, state="unreadable" if refused else "absent", flags=flags)
        flags += self._circumstances(student)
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
        marks = records.marks(self.lab, student.id, self._cells) if record.report else unknown
        state: State = (
            "needs_review"
            if any(m.pending or m.points is None for m in marks.values())
            else "graded"
        )
        if record.problem:
            state = "grader_error"
            flags.insert(
                0, record.problem.error + " The earlier grade stays." * bool(record.report)
            )
        notes = [str(note) for note in record.report.notes] if record.report else []
        return replace(
            standing,
            state=state,
            marks=marks,
            report=record.report,
            flags=[*flags, *notes, *_interventions(record, marks)],
        )

    def _circumstances(self, student: Student) -> list[str]:
        flags = [] if student.id in self._roster else ["Not on the roster."]
        if late := lateness(self.workspace, student.id, self.lab):
            flags.append(
                f"Late by {late.days} day{'s' * (late.days != 1)}: {late.percent:g}% off at export."
            )
        return flags


def _interventions(record: Record, marks: dict[str, Mark]) -> Iterator[str]:
    for name, mark in marks.items():
        if mark.pending and name in record.set_aside:
            yield f"`{name}` changed after it was marked {record.set_aside[name]:g}. Mark it again."
        elif mark.manual is not None and mark.auto is not None and mark.manual != mark.auto:
            yield f"`{name}`: a person's {mark.manual:g} replaces the automatic {mark.auto:g}."
