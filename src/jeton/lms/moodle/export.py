"""`jeton export --format moodle`: fill in the grading worksheet, and zip the feedback pages."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from jeton.course.files import write_file
from jeton.errors import UsageError
from jeton.grades.deadlines import Timing
from jeton.grades.tables import Grade
from jeton.grading.frozen.bundle import open_bundle
from jeton.lms.export_job import Job, Output, attempts_from, by_key, final_page, find_students
from jeton.lms.moodle.download import check_sheet_zone, feedback_zip, group_named
from jeton.lms.moodle.worksheet import Worksheet
from jeton.roster.matching import Person
from jeton.roster.roster import Student


def to_moodle(job: Job, lab: str) -> Output:
    """Return the filled worksheet, and the pages of graded or unreadable work."""
    assert job.sheet
    sheet = Worksheet(job.sheet)
    groups, cohort = sheet.groups(), job.workspace.cohort
    collected: dict[str, set[str]] = {}
    numbers = {}
    for who, attempt in attempts_from(job, "moodle"):
        name, _, number = attempt.label.rpartition("_")
        if group := group_named(name, groups):
            numbers[group] = number
        elif attempt.key.isdecimal():
            collected.setdefault(who, set()).add(attempt.key)
    familiar = numbers or sheet.rows.keys() & set().union(*collected.values())
    if collected and not familiar and not job.matches:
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
    output.held += sheet.locked(grades)
    if job.zone is None and sheet.has_dated_grades():
        check_sheet_zone(sheet, cohort, lab)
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


def _group_pages(
    job: Job,
    sheet: Worksheet,
    grades: Mapping[str, Grade],
    numbers: Mapping[str, str],
    copies: Mapping[str, set[str]],
    folder: Path,
    output: Output,
) -> dict[Person, Path]:
    """Write one page for each group in `folder`, and return them.

    Moodle shows that page to all the members, so it leaves out personal deadlines and adjustments.
    """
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
