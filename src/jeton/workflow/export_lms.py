"""Giving each row of an LMS's sheet the grade of the right student."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from zoneinfo import ZoneInfo

from jeton.course import Workspace
from jeton.course.deadlines import Timing
from jeton.course.files import write_file
from jeton.course.students.people import Person
from jeton.course.students.roster import Student
from jeton.errors import JetonError, UsageError
from jeton.grading.frozen.bundle import open_bundle
from jeton.lms.grades import Grade
from jeton.lms.intake.handins import Origin
from jeton.lms.intake.history import Attempt, read_history
from jeton.lms.intake.matches import identify
from jeton.lms.sites.canvas_sheet import CanvasSheet, new_gradebook, score_cell
from jeton.lms.sites.moodle import feedback_zip, group_named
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
    zone: ZoneInfo | None = None
    """That of the worksheet's times, if not the cohort's."""


@dataclass
class Output:
    table: str
    notes: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    feedback: bytes = b""
    others: dict[str, str] = field(default_factory=dict)
    """More tables, by the ending of their file's name."""


def to_moodle(job: Job, lab: str) -> Output:
    """The worksheet filled in, and the pages of finished or unreadable work."""
    assert job.sheet
    sheet = Worksheet(job.sheet)
    groups, cohort = sheet.groups(), job.workspace.cohort
    collected: dict[str, set[str]] = {}
    numbers = {}
    for who, attempt in _attempts(job, "moodle"):
        name, _, number = attempt.label.rpartition("_")
        if group := group_named(name, groups):
            numbers[group] = number
        elif attempt.key.isdecimal():
            collected.setdefault(who, set()).add(attempt.key)
    if collected and not job.matches and not sheet.rows.keys() & set().union(*collected.values()):
        raise UsageError(
            f"`{job.sheet}` has none of the participant numbers under which {lab} was collected, "
            "so it is another assignment's. Download this one's grading worksheet. If you made "
            "the assignment again, collect from it, or confirm one row with `--match KEY=ID`."
        )
    people = sheet.people()
    output = Output("")
    students = find_students(job, "moodle", people, output, sheet.scope(lab))
    for who, keys in collected.items():
        for key in sorted(keys):
            if students.get(key, who) != who:
                output.unmatched.append(
                    f"`{key}` is {students.pop(key)} here, but its work was collected as {who}'s."
                )
    grades = by_key(job.grades[lab], students)
    output.table, notes = sheet.filled(grades, cohort.language, job.zone or cohort.zone)
    output.notes += notes
    if late := sheet.late_notes(grades, cohort.language, job.zone or cohort.zone):
        output.others["late-notes"] = late
        output.notes.append(
            "The late notes are in a worksheet of their own, to spare teachers' comments. Upload "
            "it first if you want them: it turns the comments of its own rows into plain text."
        )
    if sheet.group is None:
        pages = {p: page for p in people if (page := final_page(job, grades.get(p.key)))}
        output.feedback = feedback_zip(pages)
    else:
        with TemporaryDirectory() as folder:
            pages = _group_pages(job, sheet, grades, numbers, collected, Path(folder), output)
            output.feedback = feedback_zip(pages)
    return output


def final_page(job: Job, grade: Grade | None) -> Path | None:
    """The page of finished or unreadable work."""
    if grade is None or grade.standing.state not in ("graded", "unreadable"):
        return None
    return job.pages[grade.lab].get(grade.standing.student.id)


def _group_pages(
    job: Job,
    sheet: Worksheet,
    grades: Mapping[str, Grade],
    numbers: Mapping[str, str],
    copies: Mapping[str, set[str]],
    folder: Path,
    output: Output,
) -> dict[Person, Path]:
    """Moodle gives a group's page to all its members, so it tells nothing personal of any."""
    from jeton.reports.feedback import feedback_page

    if copies and not numbers:  # An earlier Moodle, whose zip has a folder for each member.
        return {p: page for p in sheet.people() if (page := final_page(job, grades.get(p.key)))}
    lab, pages, served = next(iter(job.grades)), {}, set[str]()
    bundle = open_bundle(job.workspace, lab)
    for name, keys in sheet.groups().items():
        standings = [grades[key].standing for key in keys if final_page(job, grades.get(key))]
        if (
            name not in numbers
            or len(standings) < len(keys)
            or len({s.owner for s in standings}) > 1
        ):
            continue
        first = standings[0]
        terms = first.terms
        if any(s.terms.adjustments or s.terms != terms for s in standings):
            terms = replace(terms, adjustments=(), timing=Timing(handed_in=terms.timing.handed_in))
        whole = Student(", ".join(s.student.id for s in standings), last_name=name)
        text = feedback_page(
            bundle, replace(first, student=whole, partner=first.owner, terms=terms)
        )
        pages[Person(numbers[name], name)] = path = folder / numbers[name] / f"{lab}.html"
        write_file(path, text)
        served.update(keys)
    if left := [
        g.standing.student.id for k, g in grades.items() if final_page(job, g) and k not in served
    ]:
        output.notes.append(
            "Moodle takes a page only for a whole group whose work was collected from it. "
            f"Attach by hand those of: {', '.join(left)}."
        )
    return pages


def to_canvas(job: Job, title: str | None) -> Output:
    """The gradebook to import, with a column for each lab."""
    output = _new_gradebooks(job) if job.sheet is None else _filled_gradebook(job, title)
    for lab, grades in job.grades.items():
        if any(grade.breakdown.penalty for grade in grades):
            output.notes.append(
                f"{lab} has late penalties: turn off Canvas's late policy, or it deducts again."
            )
        scores: dict[str, set[float]] = {}
        for grade in grades:
            if grade.standing.group and grade.score is not None:
                scores.setdefault(grade.standing.group.name, set()).add(grade.score)
        if split := [name for name, own in scores.items() if len(own) > 1]:
            output.notes.append(
                f"{lab}: grades differ within {', '.join(split)}. In a group assignment, first "
                "tick `Assign grades to each student individually`, or one replaces the others."
            )
    return output


def _new_gradebooks(job: Job) -> Output:
    """An empty cell would erase a grade, so whoever lacks a lab is in the other labs' own files."""
    ids = {who: attempt.key for who, attempt in _attempts(job, "canvas") if attempt.key.isdecimal()}
    maxima = ", ".join(
        f"{lab} is out of {own[0].maximum:g}" for lab, own in job.grades.items() if own
    )
    output = Output(new_gradebook(job.grades, ids))
    output.notes.append(
        "Without `--sheet`, Canvas will ask which assignment each column is, nothing is scaled "
        f"({maxima}), and a grade replaces an `EX` that was set in Canvas."
    )
    done = [
        {g.standing.student.id for g in own if score_cell(g) is not None}
        for own in job.grades.values()
    ]
    for (lab, grades), own in zip(job.grades.items(), done, strict=True):
        if rest := own - set.intersection(*done):
            chosen = [grade for grade in grades if grade.standing.student.id in rest]
            output.others[lab] = new_gradebook({lab: chosen}, ids)
    if output.others:
        output.notes.append("Import every file: those who lack a lab are in the labs' own files.")
    return output


def _filled_gradebook(job: Job, title: str | None) -> Output:
    assert job.sheet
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
    students = find_students(job, "canvas", sheet.people(), output)
    grades = {column: by_key(job.grades[lab], students) for column, lab in columns.items()}
    output.table, notes = sheet.filled(grades)
    output.unmatched += sheet.unassigned(grades)
    output.notes += notes
    return output


def find_students(
    job: Job, channel: Origin, people: list[Person], output: Output, scope: str = ""
) -> dict[str, str]:
    """The student id of each key. Rows without a student and grades without a row are listed."""
    lab = next(iter(job.grades))
    found = identify(
        job.workspace, lab, channel, people, job.roster, job.matches, output.unmatched, scope
    )
    students = {key: match.student.id for key, match in found.items() if match.student}
    if people and not students:
        raise UsageError(
            f"Nobody in `{job.sheet or channel.title()}` is on the roster of "
            f"`{job.workspace.name}`. Check `--cohort`. If the assignment is anonymous, reveal "
            "the names and download it again."
        )
    strangers = [f"{p}: {found[p.key].reason}." for p in people if found[p.key].by is None]
    graded = (g.standing.student.id for c in job.grades.values() for g in c if g.score is not None)
    lacks = "no row" if job.sheet else "is not in the course"
    placed = set(students.values())
    lost = [f"{i} has a grade but {lacks}." for i in dict.fromkeys(graded) if i not in placed]
    if lost:
        output.unmatched += lost + strangers
    else:  # A sheet may hold other cohorts, and a test student.
        output.notes += [f"Left as it is: {line}" for line in strangers]
    if by_name := [students[key] for key, match in found.items() if match.by == "name"]:
        output.notes.append(f"Matched by name alone: {', '.join(by_name)}.")
    return students


def by_key(grades: list[Grade], students: Mapping[str, str]) -> dict[str, Grade]:
    by_id = {grade.standing.student.id: grade for grade in grades}
    return {key: by_id[who] for key, who in students.items() if who in by_id}


def _attempts(job: Job, channel: Origin) -> Iterator[tuple[str, Attempt]]:
    """Each student's attempts that came from this LMS, oldest first."""
    for lab in job.grades:
        for student in job.roster:
            try:
                history = read_history(job.workspace, student.id, lab)
            except JetonError:  # The student's standing says so, and has no grade.
                continue
            yield from ((student.id, a) for a in history.attempts if a.channel == channel)
