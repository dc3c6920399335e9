"""The student's side of a check: whatever goes wrong there is a wrong answer."""

import hashlib
from collections.abc import Callable
from typing import Any

from jeton.course.messages import Message, say
from jeton.grading.compare import canonical, lenient
from jeton.grading.execution import explain_stop
from jeton.grading.proxy import Code, Handle, Side, StudentFailure
from jeton.runner import plain
from jeton.runner.meter import Stopped
from jeton.runner.session import Raised, Session


class StudentSide(Side):
    """Remembers what the student's code answered during the present check."""

    def __init__(self, session: Session, why_undefined: Callable[[str], Message]) -> None:
        super().__init__()
        self.session = session
        self.stops: list[Message] = []
        self.out_of_time = False
        self._why_undefined = why_undefined
        self.begin()

    def begin(self) -> None:
        super().begin()
        self.last = Code(lambda: "?")
        self.last_value: object = None
        self.fetched: set[str] = set()
        self._replies: list[bytes | str] = []
        self._reads_values = False
        self._types: set[str] = set()
        self._stopped: StudentFailure | None = None

    def signature(self) -> str | None:
        """A digest of the answers so far. None if they depend on the student's own data."""
        if self._reads_values or not self._replies:
            return None
        answers = [
            plain.decode(r, lambda *_: None) if isinstance(r, bytes) else r for r in self._replies
        ]
        return hashlib.sha256(canonical(answers).encode(errors="replace")).hexdigest()[:16]

    def explains(self, error: TypeError | AttributeError) -> bool:
        """Whether the check broke by calling a student's value that is no function or object."""
        if isinstance(error, AttributeError):
            return (
                error.obj is self.last_value
                and not isinstance(error.obj, Handle)
                and bool(self._types)
            )
        return any(str(error) == f"'{name}' object is not callable" for name in self._types)

    def _answer(self, code: Code, operation: str, body: bytes) -> Any:
        if self._stopped:  # The check's handles went with the process.
            raise self._stopped
        try:
            value = self._ask(self.session, body)
        except Raised as error:
            raise self._failure(code, operation, error) from None
        except Stopped as stop:
            self._replies.append(stop.cause)
            self.out_of_time |= stop.cause == "budget"
            self.stops.append(explain_stop(stop, str(code)))
            self._stopped = StudentFailure(self.stops[-1])
            raise self._stopped from None
        if operation == "get":
            self.fetched.add(str(code))
            self._reads_values |= not isinstance(value, Handle)
        elif operation in ("call", "arguments_after") or not isinstance(value, Handle | None):
            self._replies.append(self.session.last_reply)
        self.last, self.last_value = code, lenient(value)
        self._types.add(type(self.last_value).__name__)
        if isinstance(value, list | tuple):
            self._types.update(type(part).__name__ for part in value[:5])
        return self.last_value

    def _failure(self, code: Code, operation: str, error: Raised) -> StudentFailure:
        if operation == "get" and error.name == "NameError":
            self.fetched.add(str(code))
            self._reads_values = True
            return StudentFailure(self._why_undefined(str(code)), attempted=False)
        self.last = code
        self._replies.append(error.name)
        if error.name == "NotImplementedError":
            what = say(
                "{name} reaches code that is not written yet.",
                name=code.expression().partition("(")[0],
            )
            return StudentFailure(what, raised=error.name, attempted=False)
        return StudentFailure(
            say("{call} raised {error}.", call=code, error=error), raised=error.name
        )
