"""Grading one submission, from its folder to its report. Nothing here reads a database.

The notebook is found and repaired, its cells are run, and the hidden checks call into it. If it
loses points, a second run makes sure that each mistake costs only once.
"""

from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from jeton import labkit
from jeton.course.messages import Message, reason
from jeton.course.report import QuestionResult, Report
from jeton.grading.hints.search import Search, search_key
from jeton.grading.notebook.choice import find_work
from jeton.grading.notebook.files import Unreadable
from jeton.grading.running.differences import differences
from jeton.grading.running.explanations import cell_notes
from jeton.grading.running.notebook_run import GradingContext, NotebookRun
from jeton.grading.scoring.autograded import autograded_notebook
from jeton.grading.scoring.diagnosis import investigate
from jeton.grading.scoring.other_inputs import try_other_inputs
from jeton.grading.scoring.outcomes import Outcome, code_result, written_result
from jeton.grading.scoring.second_run import RunChecks, SecondRun
from jeton.sandbox.session import Raised


class Graded(BaseModel):
    """A report and its executed notebook, with the details that the release gate reads."""

    report: Report
    notebook: str = ""
    outcomes: list[Outcome] = []
    cell_errors: list[str] = []
    reference_answers: dict[str, dict[str, str]] = {}
    seconds: float = 0


def grade_submission(
    context: GradingContext, folder: Path, student_id: str, run_checks: RunChecks
) -> Graded:
    """Find, rebuild, run and check the notebook in `folder`. A fault of ours raises."""
    try:
        work = find_work(folder, context.template, context.limits, to_run=True)
    except Unreadable as error:
        return Graded(report=Report(state="unreadable", notes=[error.cause]))
    with NotebookRun(context, work, student_id) as notebook_run:
        outcomes: dict[str, list[Outcome]] = {
            question: [] for question in context.template.questions
        }
        for outcome in run_checks(notebook_run, list(outcomes)):
            outcomes[outcome.question].append(outcome)
        for question in _failed(outcomes):
            investigate(notebook_run, outcomes[question], run_checks)
        for question in outcomes:
            try_other_inputs(notebook_run, question, outcomes[question])
        at_fault = _failed(outcomes)
        second = SecondRun(notebook_run, outcomes, run_checks)
        second.run()
    failed = set(_failed(outcomes))
    work.review |= failed if notebook_run.student.out_of_time else failed & work.doubtful
    if work.incomplete:
        work.review |= failed or set(list(outcomes)[:1])
    _forget_needless_stand_ins(outcomes, context.template.questions)
    manifest, settings = context.bundle.manifest, context.bundle.settings
    variant = labkit.variant_number(second.declared_id, settings["seed"], settings["variants"])
    questions = [
        code_result(
            q,
            outcomes[q.name],
            manifest.mistakes,
            work,
            differences(notebook_run, q.name, failed) if q.name in failed else [],
        )
        if q.kind == "code"
        else written_result(q, work)
        for q in manifest.questions
    ]
    for result in questions:
        if result.name in failed:
            result.search_key = search_key(result, notebook_run, variant)
    notes = [
        *work.notes,
        *cell_notes(notebook_run.execution, _excused(notebook_run, at_fault)),
    ]
    notes += [o.failure for own in outcomes.values() for o in own if o.stopped and o.failure][:3]
    notes += _notes(notebook_run, second, questions, student_id)
    report = Report(
        questions=questions,
        notes=list(dict.fromkeys(notes)),
        declared_id=second.declared_id[:100].encode(errors="replace").decode(),
        variant=variant,
    )
    results = notebook_run.execution.results
    return Graded(
        report=report,
        notebook=autograded_notebook(context, notebook_run.execution, report),
        outcomes=[outcome for own in outcomes.values() for outcome in own],
        cell_errors=[
            _cell_error(work.steps[position].cell.id, error)
            for position, result in results.items()
            for error in [
                result.error,
                *(s.stop for s in notebook_run.execution.left_out[position]),
            ]
            if error
        ],
        reference_answers=notebook_run.new_answers,
    )


def search_submission(
    context: GradingContext, folder: Path, report: Report, question: str, run_checks: RunChecks
) -> QuestionResult:
    """Return the question's result, with what a search for the line at fault has found."""
    (result,) = (result for result in report.questions if result.name == question)
    work = find_work(folder, context.template, context.limits, to_run=True)
    with Search(context, work, report, question, run_checks) as search:
        result.repair, result.observations = search.run()
    return result


def draw_submission(context: GradingContext, folder: Path, student_id: str, report: Report) -> str:
    """Return the autograded notebook of `report`, with the displays that grading left out."""
    work = find_work(folder, context.template, context.limits, to_run=True)
    with NotebookRun(context, work, student_id) as notebook_run:
        return autograded_notebook(context, notebook_run.execution, report)


def _cell_error(cell: str, error: Exception) -> str:
    line = f", line {error.line}" if isinstance(error, Raised) and error.line else ""
    return f"`{cell}`{line}: {error}".encode(errors="replace").decode()


def _failed(outcomes: dict[str, list[Outcome]]) -> list[str]:
    return [question for question, own in outcomes.items() if any(o.failure for o in own)]


def _forget_needless_stand_ins(
    outcomes: dict[str, list[Outcome]], asked: dict[str, frozenset[str]]
) -> None:
    """Remove right answers from `checked_with`, so that feedback does not call them mistakes."""
    faulty = {
        name
        for question, own in outcomes.items()
        for outcome in own
        if outcome.failure or outcome.doubt
        for name in [*asked[question], outcome.blamed or ""]
    }
    for question, own in outcomes.items():
        for outcome in own:
            outcome.checked_with = sorted(
                faulty.intersection(outcome.checked_with) - asked[question]
            )


def _excused(notebook_run: NotebookRun, at_fault: list[str]) -> set[int]:
    """Return the positions of the cells that may have failed through another question's mistake."""
    graph, questions = notebook_run.dependencies, notebook_run.context.template.questions
    return {
        position
        for position, result in notebook_run.execution.results.items()
        if result.error or notebook_run.execution.left_out[position]
        for question in at_fault
        if position not in graph.answers_to(question)
        and questions[question] & graph.reach(notebook_run.execution.steps[position].cell.mentions)
    }


def _notes(
    notebook_run: NotebookRun, second: SecondRun, questions: list[QuestionResult], student_id: str
) -> Iterator[Message]:
    if student_id and labkit.plain_id(second.declared_id) != labkit.plain_id(student_id):
        yield reason("other_id", declared=repr(second.declared_id[:40]), own=repr(student_id))
    if second.restored:
        asked, steps = notebook_run.context.template.questions, notebook_run.execution.steps
        own = {name for step in steps if step.by_student for name in step.cell.names}
        yield reason(
            "checked_at_its_cell",
            names=", ".join(sorted(name for q in second.restored for name in asked[q] & own)),
        )
    aided = [question for question in questions if question.checked_with]
    if aided and all(question.points == question.max_points for question in aided):
        yield reason(
            "costs_once",
            helpers=", ".join(sorted({name for q in aided for name in q.checked_with})),
        )
