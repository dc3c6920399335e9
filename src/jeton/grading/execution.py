"""Running a rebuilt notebook, even one whose cells were run in another order."""

import re
from contextlib import suppress

from jeton.course.messages import Message, say
from jeton.grading.cells import ID_NAME
from jeton.grading.rebuild import Step
from jeton.runner import plain
from jeton.runner.meter import Stopped
from jeton.runner.session import CellResult, Raised, Session, only_plain

_UNDEFINED = re.compile(r"name '(\w+)' is not defined")
_MAX_ERROR_NOTES = 5
_MAX_PASSES = 30


class Execution:
    """The results of a notebook's code cells, by their position among `steps`."""

    def __init__(self, session: Session, steps: list[Step], student_id: str) -> None:
        self.steps = steps
        self.results: dict[int, CellResult] = {}
        self._session = session
        self._reordered = False
        session.run(f"{ID_NAME} = {student_id!r}")  # Stands if the notebook's own line is broken.
        for position, step in enumerate(steps):
            if step.cell.code:
                self.results[position] = session.run(step.cell.source, sorted(step.keep))
        for _ in range(_MAX_PASSES):
            if not [position for position in self.results if self._run_again(position)]:
                break

    def _run_again(self, position: int) -> bool:
        """Run a cell again if it lacked a name that exists now. Later cells' values stand."""
        error = self.results[position].error
        name = _UNDEFINED.match(error.message) if isinstance(error, Raised) else None
        if not name or not self._exists(name[1]):
            return False
        step = self.steps[position]
        later = [
            self.steps[p] for p, result in self.results.items() if p > position and not result.error
        ]
        keep = step.keep.union(
            *(
                step.cell.names & (s.cell.names - s.keep)
                for s in later
                if s.by_student == step.by_student
            )
        )
        self.results[position] = self._session.run(step.cell.source, sorted(keep))
        self._reordered |= self.results[position].error is None
        return str(self.results[position].error) != str(error)

    def _exists(self, name: str) -> bool:
        with suppress(Raised, Stopped):
            return self._session.ask(plain.encode([0, "has", name], only_plain)) is True
        return False

    def why_undefined(self, name: str) -> Message:
        """Say that a name is missing, with the error of the cell that should have defined it."""
        for position, result in self.results.items():
            step = self.steps[position]
            if (
                isinstance(result.error, Raised)
                and step.by_student
                and name in re.findall(r"\w+", step.cell.source)
            ):
                if result.error.name == "NotImplementedError":
                    break
                return say(
                    "{name} is not defined: its cell raised {error}.", name=name, error=result.error
                )
        return say("{name} is not defined.", name=name)

    def notes(self) -> list[Message]:
        """What was cut short or failed, among the student's cells or in any that was stopped."""
        stops, errors = [], []
        for position, result in self.results.items():
            cell = _name(self.steps[position])
            if isinstance(result.error, Stopped):
                stops.append(explain_stop(result.error, cell))
            elif result.error and self.steps[position].by_student:
                line = result.error.line
                errors.append(
                    say(
                        "The cell {cell} raised {error} on line {line}.",
                        cell=cell,
                        error=result.error,
                        line=line,
                    )
                )
        notes = [*dict.fromkeys(stops), *errors[:_MAX_ERROR_NOTES]]
        if cut := [_name(self.steps[p]) for p, result in self.results.items() if result.cut]:
            notes.append(
                say("The output of the cell {cell} was cut short. That costs nothing.", cell=cut[0])
            )
        if self._reordered:
            notes.append(say("Some cells need a cell further down. They were run again after it."))
        return notes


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
