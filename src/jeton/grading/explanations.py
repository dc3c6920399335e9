"""What to tell a student of the cells that failed, were stopped or met one of our obstacles.

Only the student's own cells are ever named, and only for faults of their own.
"""

import re
from collections.abc import Iterator

from jeton.course.messages import Message, say
from jeton.grading.execution import OUR_LIMITS, Execution
from jeton.grading.proxy import StudentFailure
from jeton.grading.steps import Step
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
            what = say(
                "{name} is not defined: its cell, {cell}, did not run to its end.",
                name=name,
                cell=_name(step),
            )
            return StudentFailure(what, attempted=False)
        if execution.lacks_given_name(error):
            what = say("{name} could not be computed from your earlier answers.", name=name)
            return StudentFailure(what, attempted=False, doubtful=True)
        if error:
            what = say("{name} is not defined: its cell raised {error}.", name=name, error=error)
            return StudentFailure(what, attempted=False, error=error)
    return StudentFailure(say("{name} is not defined.", name=name), attempted=False)


def obstacles(execution: Execution, position: int, modules: set[str]) -> Iterator[Message]:
    """What the grader, unlike Jupyter, denied one cell. `modules` came with the notebook."""
    step, result = execution.steps[position], execution.results.get(position)
    if not step.by_student or result is None:
        return
    for package in sorted(step.cell.imports - modules - {"google"}):
        if is_absent(package):
            yield say(
                "The grader does not have {package}, so what the notebook does with it was left "
                "out.",
                package=package,
            )
    for statement in execution.left_out[position]:
        line = execution.line(position, statement.line)
        code = line.text[:60] if line else _name(step)
        if statement.stop.cause == "time":
            yield say(
                "{code} was stopped after {limit} s, which is the grader's limit.",
                code=code,
                limit=f"{statement.stop.limit:g}",
            )
        else:
            yield explain_stop(statement.stop, code)
    if isinstance(result.error, Stopped) and result.error.cause in OUR_LIMITS:
        yield explain_stop(result.error, _name(step))
    elif isinstance(result.error, Raised) and (refusal := explain_refusal(result.error)):
        yield refusal


def explain_refusal(error: Raised) -> Message | None:
    """Why an exception may be the grader's doing, if it may."""
    if "EOFError" in error.kinds:
        return say("The grader has no keyboard, so `input` gets no answer.")
    if error.kinds & {"FileNotFoundError", "ModuleNotFoundError"}:
        return say(
            "The grader has only the lab's own files and packages. Your code met {error}.",
            error=error,
        )
    if "OSError" in error.kinds:
        return say(
            "The grader lets no notebook start a process, use the network or leave its folder. "
            "Your code met {error}.",
            error=error,
        )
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
                errors.append(
                    say(
                        "The cell {cell} raised {error} on line {line}.",
                        cell=_name(step),
                        error=error,
                        line=error.line,
                    )
                )
    return [*dict.fromkeys(stops), *errors[:_MAX_ERROR_NOTES], *_repairs(execution)]


def _repairs(execution: Execution) -> Iterator[Message]:
    own = {p: execution.steps[p] for p in execution.results if execution.steps[p].by_student}
    if cut := [_name(step) for p, step in own.items() if execution.results[p].cut]:
        yield say("The output of the cell {cell} was cut short. That costs nothing.", cell=cut[0])
    if any(step.cell.names and _TIMEIT.match(step.cell.source) for step in own.values()):
        yield say(
            "Jupyter forgets what a `%%timeit` cell defines. The grader ran yours as a plain cell."
        )
    if execution.reused:
        yield say(
            "Later cells use these names for something else: {names}. Their earlier meaning "
            "counts.",
            names=", ".join(sorted(execution.reused)),
        )
    if execution.reordered:
        yield say("Some cells need a cell further down. They were run again after it.")


def _name(step: Step) -> str:
    """A cell as its student knows it: by its first line of code."""
    lines = step.cell.text.splitlines() or [""]
    return next((line for line in lines if not line.startswith("#")), lines[0])[:60]


def explain_stop(stop: Stopped, code: str) -> Message:
    """Why a cell or a call was ended."""
    limit = f"{stop.limit:g}"
    match stop.cause:
        case "time":
            return say(
                "{code} was stopped after {limit} s. Look for a loop that never ends.",
                code=code,
                limit=limit,
            )
        case "budget":
            return say(
                "The notebook used up its {limit} s in all, so the rest was not run. A person "
                "will review it.",
                limit=limit,
            )
        case "memory":
            return say(
                "{code} was stopped at the limit of {limit} MB of memory.", code=code, limit=limit
            )
        case "disk":
            return say(
                "{code} was stopped at the limit of {limit} MB written to files.",
                code=code,
                limit=limit,
            )
        case "threads":
            return say(
                "{code} was stopped at the limit of {limit} threads.", code=code, limit=limit
            )
        case "reply":
            return say("{code} gave a result past the limit of {limit} MB.", code=code, limit=limit)
        case "crash":
            return say("{code} crashed Python.", code=code)
        case "exit":
            return say("{code} ended the Python process.", code=code)
        case "garbage":
            return say("{code} sent the grader something that it cannot read.", code=code)
