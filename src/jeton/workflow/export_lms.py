"""Giving each row of an LMS's sheet the grade of the right student."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from jeton.course import Workspace
from jeton.course.students.people import Person
from jeton.course.students.roster import Student
from jeton.errors import JetonError, UsageError
from jeton.lms.grades import Grade
from jeton.lms.intake.handins import Origin
from jeton.lms.intake.history import read_history
from jeton.lms.intake.matches import identify
from jeton.lms.sites.canvas_sheet import CanvasSheet, new_gradebook
from jeton.lms.sites.moodle import feedback_zip
from jeton.lms.sites.moodle_sheet import Worksheet


@dataclass
class Job:
    """What there is to export. Grades and pages are by lab."""

    workspace: Workspace
    roster: list[Student]
    sheet: Path | None
    matches: Mapping[str, str]
    grades: dict[str, list[Grade]] = field(default_factory=dict)
    pages: dict[str, dict[str, Path]] = field(default_factory=dict)


@dataclass
class Output:
    table: str
    notes: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    feedback: bytes = b""


def to_moodle(job: Job, lab: str) -> Output:
    """The worksheet filled in, and the pages of finished or unreadable work."""
    assert job.sheet
    sheet = Worksheet(job.sheet)
    collected = _keys_collected(job, "moodle")
    if collected and not sheet.rows.keys() & collected.values():
        raise UsageError(
            f"`{job.sheet}` has none of the participant numbers under which {lab} was collected, "
            "so it is another assignment's. Download this one's grading worksheet."
        )
    people = sheet.people()
    output = Output("")
    students = _students(job, "moodle", people, output)
    for who, key in collected.items():
        if students.get(key, who) != who:
            output.unmatched.append(
                f"`{key}` is {students.pop(key)} here, but its work was collected as {who}'s."
            )
    grades = _by_key(job.grades[lab], students)
    output.table, notes = sheet.filled(grades, job.workspace.cohort.language)
    output.notes += notes
    pages = {}
    for person in people:
        grade = grades.get(person.key)
        final = grade and grade.standing.state in ("graded", "unreadable")
        if grade and final and (page := job.pages[lab].get(grade.standing.student.id)):
            pages[person] = page
    output.feedback = feedback_zip(pages)
    return output


def to_canvas(job: Job, title: str | None) -> Output:
    """The gradebook to import, with a column for each lab."""
    if job.sheet is None:
        note = "Without `--sheet`, Canvas will ask which assignment each column is."
        return Output(new_gradebook(job.grades, _keys_collected(job, "canvas")), [note])
    sheet = CanvasSheet(job.sheet)
    output = Output("")
    columns: dict[int, str] = {}
    for lab in job.grades:
        column = sheet.column_of(lab, job.workspace.course.labs, title, len(job.grades) == 1)
        header = sheet.table.header[column]
        if (other := columns.setdefault(column, lab)) != lab:
            raise sheet.table.error(
                f"`{header}` fits {other} and {lab}. Export one lab at a time, with `--column`."
            )
        output.notes.append(f"{lab} goes to the column `{header}`.")
    students = _students(job, "canvas", sheet.people(), output)
    grades = {column: _by_key(job.grades[lab], students) for column, lab in columns.items()}
    output.table, notes = sheet.filled(grades)
    output.notes += notes
    return output


def _students(job: Job, channel: Origin, people: list[Person], output: Output) -> dict[str, str]:
    """The student id of each key. Rows without a student and grades without a row are listed."""
    lab = next(iter(job.grades))
    found = identify(job.workspace, lab, channel, people, job.roster, job.matches, output.unmatched)
    students = {key: match.student.id for key, match in found.items() if match.student}
    if people and not students:
        raise UsageError(
            f"Nobody in `{job.sheet}` is on the roster of `{job.workspace.name}`. Check "
            "`--cohort`. If the assignment is anonymous, reveal the names and download it again."
        )
    strangers = [f"{p}: {found[p.key].reason}." for p in people if found[p.key].by is None]
    graded = (g.standing.student.id for c in job.grades.values() for g in c if g.score is not None)
    placed = set(students.values())
    lost = [f"{i} has a grade but no row." for i in dict.fromkeys(graded) if i not in placed]
    if lost:
        output.unmatched += lost + strangers
    else:  # A sheet may hold other cohorts, and a test student.
        output.notes += [f"Left as it is: {line}" for line in strangers]
    if by_name := [students[key] for key, match in found.items() if match.by == "name"]:
        output.notes.append(f"Matched by name alone: {', '.join(by_name)}.")
    return students


def _by_key(grades: list[Grade], students: Mapping[str, str]) -> dict[str, Grade]:
    by_id = {grade.standing.student.id: grade for grade in grades}
    return {key: by_id[who] for key, who in students.items() if who in by_id}


def _keys_collected(job: Job, channel: Origin) -> dict[str, str]:
    """The number under which each student's work came from this LMS."""
    keys = {}
    for lab in job.grades:
        for student in job.roster:
            try:
                attempt = read_history(job.workspace, student.id, lab).last_from(channel)
            except JetonError:  # The student's standing says so, and has no grade.
                continue
            if attempt and attempt.key.isdecimal():
                keys[student.id] = attempt.key
    return keys
