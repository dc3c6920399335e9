"""Grading one submission, from its folder to its report. There is no database here."""

from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel

from jeton import labkit
from jeton.course.messages import Message, say
from jeton.course.report import Report
from jeton.grading.autograded import autograded_notebook
from jeton.grading.files import Unreadable
from jeton.grading.finding import find_work
from jeton.grading.outcomes import Outcome, code_result, written_result
from jeton.grading.sitting import Hall, Sitting


class Graded(BaseModel):
    """A report and its executed notebook, with the details that the release gate reads."""

    report: Report
    notebook: str = ""
    outcomes: list[Outcome] = []
    cell_errors: list[str] = []
    reference_answers: dict[str, dict[str, str]] = {}


def grade_submission(
    hall: Hall, folder: Path, student_id: str, run_checks: Callable[[Sitting], list[Outcome]]
) -> Graded:
    """Find, rebuild, run and check the notebook in `folder`. A fault of ours raises."""
    try:
        work = find_work(folder, hall.template, hall.limits)
    except Unreadable as error:
        return Graded(report=Report(state="unreadable", notes=[error.cause]))
    with Sitting(hall, work, student_id) as sitting:
        outcomes = run_checks(sitting)
    failed = {outcome.question for outcome in outcomes if outcome.failure}
    work.review |= failed if sitting.student.out_of_time else failed & work.doubtful
    manifest = hall.bundle.manifest
    report = Report(
        questions=[
            code_result(q, outcomes, manifest.mistakes, work)
            if q.kind == "code"
            else written_result(q, work)
            for q in manifest.questions
        ],
        notes=list(dict.fromkeys([*work.notes, *_notes(sitting, student_id)])),
        declared_id=sitting.declared_id[:100].encode(errors="replace").decode(),
        variant=sitting.variant,
    )
    results = sitting.execution.results
    return Graded(
        report=report,
        notebook=autograded_notebook(hall, sitting.execution, report),
        outcomes=outcomes,
        cell_errors=[
            ascii(f"{work.steps[position].cell.id}: {result.error}")
            for position, result in results.items()
            if result.error
        ],
        reference_answers=sitting.reference.new_answers,
    )


def _notes(sitting: Sitting, student_id: str) -> list[Message]:
    notes = [*sitting.execution.notes(), *sitting.student.stops[:3]]
    if student_id and labkit.plain_id(sitting.declared_id) != labkit.plain_id(student_id):
        notes.append(
            say(
                "The notebook has the id {declared}, not {own}. Its counts were graded on the "
                "data of that id.",
                declared=repr(sitting.declared_id[:40]),
                own=repr(student_id),
            )
        )
    if sitting.lent:
        notes.append(
            say(
                "A mistake in {helpers} costs only once: later questions were checked with a "
                "correct version.",
                helpers=", ".join(sorted(sitting.lent)),
            )
        )
    return notes
