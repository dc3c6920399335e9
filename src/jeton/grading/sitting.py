"""One notebook before the checks: its cells have run, and the checks question it in turn."""

import socket
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from jeton import labkit
from jeton.course import Limits
from jeton.grading.bundle import Bundle
from jeton.grading.cells import with_student_id
from jeton.grading.execution import Execution
from jeton.grading.proxy import Code, StudentFailure
from jeton.grading.rebuild import Rebuilt
from jeton.grading.reference import ReferenceFault, ReferenceSide
from jeton.grading.student import StudentSide
from jeton.grading.template import Template
from jeton.runner.session import Session

current_student: ContextVar[StudentSide] = ContextVar("current_student")

# A cell for notebooks that nobody will look at. Drawing is a third of the time of a lab.
NO_PICTURES = "get_ipython().display_formatter.formatters['image/png'].enabled = False"


@dataclass(frozen=True)
class Hall:
    """What all the sittings of a lab share: the release, the warm process and the limits."""

    bundle: Bundle
    template: Template
    warm: socket.socket
    home: Path
    limits: Limits


class Sitting(ExitStack):
    """Runs `work`. Closing it ends the processes."""

    def __init__(self, hall: Hall, work: Rebuilt, student_id: str) -> None:
        super().__init__()
        self._hall = hall
        self._suspects: set[str] = set()
        session = self._session()
        self.execution = Execution(session, work.steps, student_id)
        self.student = StudentSide(session, self.execution.why_undefined)
        self.declared_id = self._declared_id() or student_id
        settings = hall.bundle.settings
        self.variant = labkit.variant_number(
            self.declared_id, settings["seed"], settings["variants"]
        )
        self.reference = ReferenceSide(hall.bundle, self.variant, self._run_solution)
        self.lent: set[str] = set()
        """The helpers whose stand-ins saved a check."""

    def run_check(self, check: Callable[[], object], uses: Sequence[str]) -> None:
        """Run a check. If a helper that has already cost points may be the cause, try with ours."""
        current_student.set(self.student)
        helpers = [name for name in uses if name in self._suspects]
        try:
            try:
                self._attempt(check, [])
            except AssertionError:
                if not helpers:
                    raise
                self._attempt(check, helpers)
                self.lent.update(helpers)
        except AssertionError:
            self._suspects |= self.student.fetched
            raise

    def _attempt(self, check: Callable[[], object], helpers: list[str]) -> None:
        self.student.begin()
        self.reference.begin()
        if helpers:
            self.student.request(
                Code(str), "lend", {name: self.reference.lent(name) for name in helpers}
            )
        check()

    def _session(self) -> Session:
        session = Session(self._hall.warm, self._hall.home, self._hall.limits)
        self.callback(session.close)
        return session

    def _declared_id(self) -> str | None:
        """The id whose data the notebook really used."""
        with suppress(StudentFailure, AttributeError):
            declared = self.student.request(Code(str), "module", "labkit").declared_id
            if isinstance(declared, str):
                return declared or " "
        return None

    def _run_solution(self) -> Session:
        session = self._session()
        session.run(NO_PICTURES)
        for cell in self._hall.template.solution:
            if cell.code and (
                error := session.run(with_student_id(cell, self.declared_id).source).error
            ):
                raise ReferenceFault(
                    f"The cell `{cell.id}` of the instructor's notebook failed: {error}"
                )
        return session
