"""Running a rebuilt notebook, even one whose cells were run in another order."""

import re
from contextlib import suppress

from jeton.course.messages import Message, say
from jeton.grading.cells import ID_NAME, written_id
from jeton.grading.steps import Step
from jeton.runner import plain
from jeton.runner.meter import Stopped
from jeton.runner.session import CellResult, Raised, Session, only_plain

_UNDEFINED = re.compile(r"name '(\w+)' is not defined")
_DECLARED_ID = "__import__('labkit').declared_id"
_MAX_ERROR_NOTES = 5
_MAX_PASSES = 30


class Execution:
    """The results of a notebook's code cells, by their position among `steps`."""

    def __init__(self, session: Session, steps: list[Step], student_id: str) -> None:
        self.steps = steps
        self.results: dict[int, CellResult] = {}
        self._session = session
        self._reordered = False
        self._reused: set[str] = set()
        # This stands if the notebook's own line is missing, broken or too far down.
        written = (written_id(step.cell) for step in steps if not step.restored)
        session.run(f"{ID_NAME} = {next((i for i in written if i is not None), student_id)!r}")
        for position, step in enumerate(steps):
            if step.cell.code:
                self._run(position)
        uncovered = self._uncover_functions()
        last_change = max((p for p, step in enumerate(steps) if step.redefines), default=0)
        for position, result in self.results.items():
            if isinstance(result.error, Raised) and (uncovered or position < last_change):
                self._run_again(position)
        for _ in range(_MAX_PASSES):
            if not [p for p in self.results if self._has_its_name(p) and self._run_again(p)]:
                break
        if uncovered or self._reordered:
            self._uncover_functions()

    def _run(self, position: int, keep: frozenset[str] = frozenset()) -> None:
        step = self.steps[position]
        settled = {name for name, test in step.reuses.items() if not self.results[test].error}
        self._reused |= settled
        # Looking at another id's data does not change whose data the notebook uses.
        if step.peeks:
            self._session.run(f"_declared_id = {_DECLARED_ID}")
        result = self._session.run(step.cell.source, sorted(step.keep | keep | settled))
        self.results[position] = result
        if step.peeks:
            self._session.run(f"{_DECLARED_ID} = _declared_id")

    def _uncover_functions(self) -> bool:
        """Bring back the functions whose names were taken for variables, as by `max = 3`."""
        uncovered = False
        for name, remedy in {n: r for step in self.steps for n, r in step.hides.items()}.items():
            error = self._session.run(f"{name}.__call__").error
            if isinstance(error, Raised) and error.name == "AttributeError":
                self._session.run(remedy)
                self._reused.add(name)
                uncovered = True
        return uncovered

    def _has_its_name(self, position: int) -> bool:
        """Whether a cell lacked a name that exists now."""
        error = self.results[position].error
        name = _UNDEFINED.match(error.message) if isinstance(error, Raised) else None
        return name is not None and self._exists(name[1])

    def _run_again(self, position: int) -> bool:
        """Run a failed cell again, and tell whether it got further. Later cells' values stand."""
        step, error = self.steps[position], self.results[position].error
        keep: set[str] = set()
        for later, other in enumerate(self.steps[position + 1 :], position + 1):
            shared = (step.cell.names & other.cell.names) - other.keep if other.cell.code else None
            if shared and other.by_student == step.by_student and self._did_its_work(later):
                keep |= shared - other.hides.keys() - other.reuses.keys()
        self._run(position, frozenset(keep))
        self._reordered |= self.results[position].error is None
        return str(self.results[position].error) != str(error)

    def _did_its_work(self, position: int) -> bool:
        """Whether a cell ran to its end, or to the `raise` that its student left there."""
        error = self.results[position].error
        return not error or (
            isinstance(error, Raised)
            and error.name == "NotImplementedError"
            and self.steps[position].cell.text.endswith("\nraise NotImplementedError()")
        )

    def _exists(self, name: str) -> bool:
        with suppress(Raised, Stopped):
            return self._session.ask(plain.encode([0, "has", name], only_plain)) is True
        return False

    def why_undefined(self, name: str) -> Message:
        """Say that a name is missing, with the error of the cell that should have defined it."""
        for position, result in reversed(self.results.items()):
            step = self.steps[position]
            if not step.by_student or name not in step.cell.names:
                continue
            if isinstance(result.error, Stopped):
                return say(
                    "{name} is not defined: its cell, {cell}, did not run to its end.",
                    name=name,
                    cell=_name(step),
                )
            if result.error and result.error.name != "NotImplementedError":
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
        if self._reused:
            notes.append(
                say(
                    "Later cells use these names for something else: {names}. Their earlier "
                    "meaning counts.",
                    names=", ".join(sorted(self._reused)),
                )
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
