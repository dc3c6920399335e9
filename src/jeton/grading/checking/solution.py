"""The instructor's solution, run in a process of its own while a student is graded.

When a student's function is wrong, the correct one stands in for it in later questions, so that the
mistake costs only once. Only calls and their results cross to the student's process, and never the
solution's code.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from jeton.grading.checking.proxy import Code, Side
from jeton.grading.checking.reference import ReferenceFault, run_solution_cell
from jeton.grading.notebook.cells import NO_PICTURES, with_student_id
from jeton.grading.notebook.template import Template
from jeton.sandbox import codec, remote
from jeton.sandbox.limits import Stopped
from jeton.sandbox.session import Raised, Session, only_plain

Call = tuple[str, tuple[Any, ...], dict[str, Any], object]
"""A function's name, its arguments and its result."""


class SolutionSide(Side):
    """Runs only the cells behind the names that are asked for, on the data of `student_id`."""

    def __init__(self, session: Session, template: Template, student_id: str) -> None:
        super().__init__()
        self.frames: list[tuple[bytes, bytes]] | None = None
        """While this is a list, each request of the student's is added to it, with its answer."""
        self._session = session
        self._template = template
        self._student_id = student_id
        self._done: set[int] = set()
        self._functions: dict[int, str] = {}
        self._stopped = False
        session.run(NO_PICTURES)

    def define(self, names: Collection[str]) -> None:
        """Run the cells that these names need, unless they have run."""
        needed = {position for name in names for position in self._template.behind(name)}
        for position in sorted(needed - self._done):
            cell = with_student_id(self._template.solution[position], self._student_id)
            run_solution_cell(self._session, cell)
        self._done |= needed

    def offer(self, names: Collection[str]) -> bytes:
        """Return what a student's process needs to use the solution's values of these names."""
        self.define(names)
        frame: bytes = self.request(Code(lambda: ", ".join(names)), "offer", sorted(names))
        for name, value in _read(frame).items():
            if isinstance(value, _Reference):
                self._functions[value.number] = name
        return frame

    def relay(self, frame: bytes) -> bytes:
        """Pass on a frame of the student's process, and return the answer."""
        try:
            answer = self._session.forward(frame)
        except Stopped:
            self._stopped = True
            return remote.FAILED
        if self.frames is not None:
            self.frames.append((frame, answer))
        return answer

    def is_faithful(self) -> bool:
        """Tell whether the stand-ins have surely behaved as they would in the student's process."""
        return not self._stopped and not self.request(Code(str), "inexact")

    def calls(self) -> Iterator[Call]:
        """Yield the calls among `frames` that passed and returned plain data alone."""
        for request, answer in self.frames or ():
            with suppress(codec.NotPlain):
                match _read(request), _read(answer):
                    case [
                        ["call", _Reference(number=number), tuple(args), dict(kwargs)],
                        ["value", (result, _)],
                    ] if number in self._functions:
                        codec.encode([args, kwargs, result], only_plain)
                        yield self._functions[number], args, kwargs, result

    def _answer(self, code: Code, operation: str, body: bytes) -> Any:
        try:
            return self._ask(self._session, body)
        except (Raised, Stopped) as error:
            self._stopped |= isinstance(error, Stopped)
            raise ReferenceFault(f"The reference's `{code}` failed: {error}") from None


class _Reference(codec.Opaque):
    """An object of either process, as a frame names it."""

    def __init__(self, _tag: str, content: Any) -> None:
        self.number = int(content[0] if isinstance(content, list) else content)


def _read(frame: bytes) -> Any:
    return codec.decode(frame.removeprefix(remote.PREFIX), _Reference)
