"""Calls between a student's process and the solution's, which the grader passes on unread.

This is how a correct answer stands in for a wrong one while its code stays out of the student's
process. Plain data is copied. Any other object stays where it is, and the other side gets a
`Remote` for it.
"""

import builtins
import inspect
import operator
from collections.abc import Callable, Iterator
from typing import Any

from jeton.sandbox import codec
from jeton.sandbox.channel import channel_turn

PREFIX = b"R"
"""It starts every frame between the two processes, and no other."""
FAILED = PREFIX + b'["raised","RuntimeError"]'
"""The grader's answer in the place of a process that cannot give one."""

_OPERATIONS: dict[str, Callable[..., object]] = {
    "attribute": getattr,
    "item": operator.getitem,
    "contains": operator.contains,
    "less": operator.lt,
    "length": len,
    "truth": bool,
    "items": iter,
}


class Remote(codec.Opaque):
    """An object that stays in the other process."""

    def __init__(self, peer: "Peer", number: int, name: str) -> None:
        self._peer = peer
        self._number = number
        self.__name__ = name

    def __repr__(self) -> str:
        return f"<{self.__name__}>"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._peer.ask("attribute", self, name)

    def __getitem__(self, key: object) -> Any:
        return self._peer.ask("item", self, key)

    def __contains__(self, item: object) -> bool:
        return bool(self._peer.ask("contains", self, item))

    def __lt__(self, other: object) -> Any:
        return self._peer.ask("less", self, other)

    def __len__(self) -> int:
        return int(self._peer.ask("length", self))

    def __bool__(self) -> bool:
        return bool(self._peer.ask("truth", self))

    def __iter__(self) -> Iterator[Any]:
        return iter(list(self._peer.ask("items", self)))


class RemoteFunction(Remote):
    """A function or a class that stays in the other process."""

    def __call__(self, *args: object, **kwargs: object) -> Any:
        result, changed = self._peer.ask("call", self, args, kwargs)
        for own, new in zip([*args, *kwargs.values()], changed, strict=False):
            if isinstance(own, list):
                own[:] = new
            elif isinstance(own, dict | set):
                own.clear()
                own.update(new)
        return result


class Peer:
    """One process's end of the conversation. A call may call back, to any depth.

    `exchange` sends a frame and returns the next one.
    """

    def __init__(self, exchange: Callable[[bytes], bytes]) -> None:
        self.guarded = False
        """Whether this is the solution's end, whose code must stay out of reach."""
        self.inexact = False
        """Whether an object that is no function crossed. Its `Remote` cannot do all that it can."""
        self._exchange = exchange
        self._objects: list[object] = []
        self._numbers: dict[int, int] = {}

    def write(self, message: object) -> bytes:
        return PREFIX + codec.encode(message, self._refer)

    def read(self, frame: bytes) -> Any:
        return codec.decode(frame.removeprefix(PREFIX), self._resolve)

    def ask(self, operation: str, *arguments: object) -> Any:
        """Have the other process perform an operation, and answer its own requests meanwhile."""
        with channel_turn:
            frame = self.write([operation, *arguments])
            while True:
                frame = self._exchange(frame)
                if not frame.startswith((PREFIX + b'["value"', PREFIX + b'["raised"')):
                    frame = self.answer(frame)
                    continue
                outcome, content = self.read(frame)
                if outcome == "raised":
                    raise _exception(content)
                return content

    def answer(self, frame: bytes) -> bytes:
        """Perform a request. Of an error only the type crosses, as its text may quote code."""
        try:
            return self.write(["value", self._perform(*self.read(frame))])
        except Exception as error:
            kind = next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
            return self.write(["raised", kind.__name__])

    def _perform(self, operation: str, subject: Any, *arguments: Any) -> object:
        if operation == "call":
            return self._call(subject, *arguments)
        if operation == "attribute" and self.guarded and not _is_public(subject, *arguments):
            raise AttributeError
        return _OPERATIONS[operation](subject, *arguments)

    def _call(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> object:
        """Return the result, and the arguments' new contents if the call changed any."""
        arguments = [*args, *kwargs.values()]
        before = repr(arguments)
        result = function(*args, **kwargs)
        return result, arguments if repr(arguments) != before else []

    def _refer(self, value: object) -> codec.Tagged:
        if isinstance(value, Remote):
            return {"callback": value._number}
        if id(value) not in self._numbers:
            self._numbers[id(value)] = len(self._objects)
            self._objects.append(value)
        self.inexact |= not callable(value)
        return {"handle": [self._numbers[id(value)], name_of(value), callable(value)]}

    def _resolve(self, tag: str, content: Any) -> object:
        if tag == "callback":
            return self._objects[content]
        number, name, is_callable = content
        self.inexact |= not is_callable
        return (RemoteFunction if is_callable else Remote)(self, int(number), str(name))


def name_of(value: object) -> str:
    """Return the name of a function, or of any other value's type."""
    if isinstance(value, Remote) or inspect.isroutine(value):
        return value.__name__
    return type(value).__name__


def _is_public(owner: object, name: str) -> bool:
    """Tell whether this is an ordinary attribute of one of the notebook's classes or objects.

    Those of functions and of libraries' objects can lead to code.
    """
    kind = owner if isinstance(owner, type) else type(owner)
    return kind.__module__ == "__main__" and type(name) is str and not name.startswith("_")


def _exception(name: str) -> Exception:
    """Return a built-in exception of this name, whatever arguments its class asks for."""
    kind = getattr(builtins, name, None)
    if not isinstance(kind, type) or not issubclass(kind, Exception):
        kind = RuntimeError
    error: Exception = kind.__new__(kind)
    return error
