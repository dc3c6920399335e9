"""What to tell a student of the cells that failed, were stopped or met one of our obstacles.

Only the student's own cells are ever named, and only for faults of their own.
"""

import re
from collections.abc import Iterator

from jeton.course.messages import Message, reason
from jeton.grading.checking.proxy import StudentFailure
from jeton.grading.checking.stops import explain_stop
from jeton.grading.notebook.steps import Step
from jeton.grading.running.execution import OUR_LIMITS, Execution
from jeton.runner.absent import is_absent
from jeton.runner.meter import Stopped
from jeton.runner.session import Raised

_MAX_ERROR_NOTES = 5
_TIMEIT = re.compile(r"\s*%%timeit\b")


def why_undefined(execution: Execution, name: str) -> StudentFailure:
    """Say that a name is missing, with the error of the cell that should have defined it."""
    for position, result in reversed(execution.results.items()):
        step, error = execution.steps[position], result.error
        if not step.by_student or name not in step.cell.names:
            continue
        if isinstance(error, Stopped) or execution.left_out[position]:
            what = reason("undefined_after_stop", name=name, cell=_name(step))
            return StudentFailure(what, attempted=False)
        if execution.lacks_given_name(error):
            what = reason("not_computed", name=name)
            return StudentFailure(what, attempted=False, doubtful=True)
        if error:
            what = reason("undefined_after_error", name=name, error=error)
            return StudentFailure(what, attempted=False, error=error)
    return StudentFailure(reason("undefined", name=name), attempted=False)


def obstacles(execution: Execution, position: int, modules: set[str]) -> Iterator[Message]:
    """What the grader, unlike Jupyter, denied one cell. `modules` came with the notebook."""
    step, result = execution.steps[position], execution.results.get(position)
    if not step.by_student or result is None:
        return
    for package in sorted(step.cell.imports - modules - {"google"}):
        if is_absent(package):
            yield reason("no_such_package", package=package)
    for statement in execution.left_out[position]:
        line = execution.line(position, statement.line)
        code = line.text[:60] if line else _name(step)
        if statement.stop.cause == "time":
            yield reason("statement_out_of_time", code=code, limit=f"{statement.stop.limit:g}")
        else:
            yield explain_stop(statement.stop, code)
    if isinstance(result.error, Stopped) and result.error.cause in OUR_LIMITS:
        yield explain_stop(result.error, _name(step))
    elif isinstance(result.error, Raised) and (refusal := explain_refusal(result.error)):
        yield refusal


def explain_refusal(error: Raised) -> Message | None:
    """Why an exception may be the grader's doing, if it may."""
    if "EOFError" in error.kinds:
        return reason("no_keyboard")
    if error.kinds & {"FileNotFoundError", "ModuleNotFoundError"}:
        return reason("no_such_file", error=error)
    if "OSError" in error.kinds:
        return reason("forbidden", error=error)
    return None


def cell_notes(execution: Execution, modules: set[str], excused: set[int]) -> list[Message]:
    """Notes on the student's cells. Those `excused` may only have met an earlier mistake."""
    stops: list[Message] = []
    errors: list[Message] = []
    for position, result in execution.results.items():
        step, error = execution.steps[position], result.error
        if isinstance(error, Stopped) and error.cause == "budget":
            stops.append(explain_stop(error, ""))
        elif step.by_student and position not in excused:
            met = list(obstacles(execution, position, modules))
            stops += met
            if isinstance(error, Stopped):
                stops.append(explain_stop(error, _name(step)))
            elif error and not explain_refusal(error) and not execution.lacks_given_name(error):
                errors.append(reason("cell_raised", cell=_name(step), error=error, line=error.line))
    return [*dict.fromkeys(stops), *errors[:_MAX_ERROR_NOTES], *_repairs(execution)]


def _repairs(execution: Execution) -> Iterator[Message]:
    own = {p: execution.steps[p] for p in execution.results if execution.steps[p].by_student}
    if cut := [_name(step) for p, step in own.items() if execution.results[p].cut]:
        yield reason("output_cut", cell=cut[0])
    if any(step.cell.names and _TIMEIT.match(step.cell.source) for step in own.values()):
        yield reason("timeit_cell")
    if execution.reused:
        yield reason("names_reused", names=", ".join(sorted(execution.reused)))
    if execution.reordered:
        yield reason("cells_reordered")


def _name(step: Step) -> str:
    """A cell as its student knows it: by its first line of code."""
    lines = step.cell.text.splitlines() or [""]
    return next((line for line in lines if not line.startswith("#")), lines[0])[:60]
