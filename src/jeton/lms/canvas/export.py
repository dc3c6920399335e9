"""`jeton export --format canvas`: write the gradebook CSV that staff import into Canvas."""

from collections import defaultdict

from jeton.course import Workspace
from jeton.grades.deadlines import in_zone
from jeton.grades.tables import Grade
from jeton.intake.submit import current_attempts
from jeton.lms.canvas.gradebook import CanvasSheet
from jeton.lms.export_job import Job, Output, by_key, find_students


def to_canvas(job: Job, title: str | None) -> Output:
    """Return the gradebook to import, with a column for each lab."""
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
    grades = {}
    for column, lab in columns.items():
        held = _held_back(job, job.grades[lab])
        output.held += [f"{lab}, {student}: {cause}" for student, cause in held.items()]
        safe = [grade for grade in job.grades[lab] if grade.standing.student.id not in held]
        grades[column] = by_key(safe, students)
    output.table, notes = sheet.filled(grades)
    output.unmatched += sheet.unassigned(grades)
    output.notes += notes
    return output


def _held_back(job: Job, grades: list[Grade]) -> dict[str, str]:
    """Return, by student, why Canvas might record another grade than the one that it is given."""
    finished = [grade for grade in grades if grade.score is not None]
    scores = defaultdict(set)
    for grade in finished:
        scores[grade.standing.group].add(grade.score)
    held = {}
    for grade in finished:
        student, group = grade.standing.student.id, grade.standing.group
        if not job.no_late_policy and _canvas_may_deduct(job.workspace, grade):
            held[student] = (
                "Jeton has dealt with this late work, and Canvas may deduct again. Turn off "
                "Canvas's late policy, then add `--no-late-policy`."
            )
        elif not job.individual_grades and group and len(scores[group]) > 1:
            held[student] = (
                f"grades differ within `{group.name}`, and Canvas may give one to all. In a group "
                "assignment, tick `Assign grades to each student individually`. Then add "
                "`--individual-grades`."
            )
    return held


def _canvas_may_deduct(workspace: Workspace, grade: Grade) -> bool:
    """Return whether the work came late through Canvas, and Jeton penalised or forgave that."""
    cohort, terms = workspace.cohort, grade.standing.terms
    attempts = current_attempts(workspace, grade.lab, grade.standing.owner)
    if all(a.source != "canvas" for a in attempts.rows) or grade.lab not in cohort.deadlines:
        return False
    due = in_zone(cohort.deadlines[grade.lab], cohort.zone)
    # A `deadline` adjustment is an extension that the LMS itself granted.
    due_there = max(
        [due.timestamp(), *(a.amount for a in terms.adjustments if a.kind == "deadline")]
    )
    late = attempts.marked_late or bool(grade.handed_in and grade.handed_in.timestamp() > due_there)
    waived = any(adjustment.kind == "waive" for adjustment in terms.adjustments)
    forgiven = waived or terms.timing.due != due or cohort.slip_days > 0
    return late and (cohort.penalises(grade.lab) or forgiven)
