"""The instructor's side of a check: stored answers, and the notebook itself for new questions."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

from jeton.grading.checking.proxy import BadArguments, Code, Side
from jeton.grading.frozen.bundle import Bundle
from jeton.runner import plain
from jeton.runner.meter import Stopped
from jeton.runner.session import Raised, Session, only_plain

LENT = "lent"


class ReferenceFault(Exception):
    """The instructor's notebook failed. That is never the student's fault."""

    def __init__(self, message: str, raised: str | None = None, error: Raised | None = None):
        super().__init__(message)
        self.raised = raised
        self.error = error


class BrokenCell(ReferenceFault):
    """A cell of the instructor's notebook failed, whichever check happened to need it."""


class ReferenceSide(Side):
    """An answer is stored under all the requests of its check so far, as objects have state."""

    def __init__(self, bundle: Bundle, variant: int, start: Callable[[], Session]) -> None:
        super().__init__()
        self.new_answers: dict[str, dict[str, str]] = {}
        self._bundle = bundle
        self._variant = str(variant)
        self._start = start
        self._groups: dict[str, dict[str, str]] = {}
        self.begin()

    @cached_property
    def session(self) -> Session:
        return self._start()

    def begin(self) -> None:
        super().begin()
        self._history = hashlib.sha256()
        self._unsent: list[bytes] = []

    def lent(self, name: str) -> Callable[..., object]:
        """The function `name`, to stand in for the student's. It takes and gives plain data."""
        self.read.add(name)

        def function(*args: object, **kwargs: object) -> object:
            with suppress(plain.NotPlain, Stopped):
                body = plain.encode(["call_named", name, args, kwargs], only_plain)
                reply = self._stored(LENT, hashlib.sha256(body).hexdigest()[:24], body)
                match plain.decode(reply, only_plain):
                    case ["value", value]:
                        return value
            raise BadArguments

        return function

    def _answer(self, code: Code, operation: str, body: bytes) -> Any:
        self._history.update(body)
        try:
            if self._callbacks:  # Their answers are not part of the key.
                self._catch_up()
                return self._ask(self.session, body)
            reply = self._stored(self._variant, self._history.hexdigest()[:24], body)
            kind, *content = plain.decode(reply, self._resolve)
            if kind == "raised":
                raise Raised(*content)
            return content[0]
        except Raised as error:
            message = f"The reference's `{code}` raised {error}"
            raise ReferenceFault(message, error.name, error) from None
        except Stopped as stop:
            raise ReferenceFault(f"The reference's `{code}` was stopped: {stop}") from None

    def _stored(self, group: str, key: str, body: bytes) -> bytes:
        if group not in self._groups:
            self._groups[group] = self._bundle.read_answers(group)
        answers = self._groups[group]
        if key not in answers:
            self._catch_up()
            with suppress(Raised):
                self._ask(self.session, body)
            answers[key] = self.session.last_reply.decode()
            self.new_answers.setdefault(group, {})[key] = answers[key]
        elif group != LENT:
            self._unsent.append(body)
        return answers[key].encode()

    def _catch_up(self) -> None:
        while self._unsent:
            with suppress(Raised):
                self._ask(self.session, self._unsent.pop(0))
