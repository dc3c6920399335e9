"""The gradebooks that Canvas imports."""

from jeton.lms.sites.canvas_sheet import CanvasSheet, new_gradebook, score_cell
from jeton.workflow.export_job import Job, Output, attempts_from, by_key, find_students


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
    ids = {
        who: attempt.key for who, attempt in attempts_from(job, "canvas") if attempt.key.isdecimal()
    }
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
