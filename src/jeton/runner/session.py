"""The trusted side of one notebook: runs its cells in a child, and replaces a child that ends."""

import json
import shutil
import signal
import socket
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jeton.runner import plain
from jeton.runner.channel import BadFrame, Channel, TooLong
from jeton.runner.forks import Child, ServerError
from jeton.runner.meter import INTERVAL, Limits, Meter, Stopped

Resolve = Callable[[str, Any], object]
CallBack = Callable[[int, tuple[Any, ...], dict[str, Any]], bytes]


class Raised(Exception):
    """The notebook's code raised an exception."""

    def __init__(self, name: str, message: str, line: int) -> None:
        super().__init__(f"{name[:80]}: {message[:300]}".removesuffix(": "))
        self.name = name[:80]
        self.message = message[:300]
        self.line = line


@dataclass
class CellResult:
    """What running one cell gave. The outputs come from the student's process, unchecked."""

    outputs: list[Any] = field(default_factory=list)
    cut: bool = False
    error: Raised | Stopped | None = None


def only_plain(*_: object) -> Any:
    """Refuse a handle or a callback where none is expected."""
    raise plain.NotPlain("only plain data is expected here")


class Session:
    """One notebook's namespace. After a kill, a new child replays the cells that had ended."""

    def __init__(self, warm: socket.socket, home: Path, limits: Limits) -> None:
        self.meter = Meter(limits)
        self.last_reply = b""
        self._warm = warm
        self._home = home
        self._limits = limits
        self._history: list[bytes] = []
        self._channel: Channel | None = None
        self._held = ExitStack()

    def run(self, source: str, keep: Sequence[str] = ()) -> CellResult:
        """Run a cell. Afterwards the names in `keep` are as they were before it."""
        request = plain.encode([0, "run", source, list(keep)], only_plain)
        try:
            result = self._run(request)
        except Stopped as stopped:
            return CellResult(error=stopped)
        self._history.append(request)
        return result

    def ask(
        self, request: bytes, resolve: Resolve = only_plain, call_back: CallBack = only_plain
    ) -> Any:
        """Send a request and return its value, or raise Raised or Stopped."""
        channel = self._channel or self._start()
        try:
            self.meter.start_step()
            return self._converse(channel, request, resolve, call_back)
        except Raised:
            raise
        except BaseException as error:
            try:
                raise self._explain(error) from None
            finally:
                self.close()

    def close(self) -> None:
        self._channel = None
        with suppress(RecursionError):  # A notebook may nest folders deeper than Python can walk.
            self._held.close()

    def _converse(
        self, channel: Channel, request: bytes, resolve: Resolve, call_back: CallBack
    ) -> Any:
        channel.send(request)
        while True:
            self.last_reply = channel.receive()
            match plain.decode(self.last_reply, resolve):
                case [str("value"), value]:
                    return value
                case [str("raised"), str("MemoryError"), *_]:
                    raise Stopped("memory", self._limits.memory_mb)
                case [str("raised"), str(name), str(message), int(line)]:
                    raise Raised(name, message, line)
                case [str("callback"), int(number), tuple(args), dict(kwargs)]:
                    channel.send(call_back(number, args, kwargs))
                case _:
                    raise BadFrame

    def _explain(self, error: BaseException) -> BaseException:
        if isinstance(error, EOFError):
            code = self._child.exit_code()
            return Stopped("exit" if code >= 0 or code == -signal.SIGKILL else "crash")
        if isinstance(error, TooLong):
            return Stopped("reply", self._limits.reply_mb)
        return Stopped("garbage") if isinstance(error, BadFrame | plain.NotPlain) else error

    def _run(self, request: bytes) -> CellResult:
        stopped = Stopped("garbage")
        with suppress(Raised):
            match self.ask(request):
                case [_, _, [str("MemoryError"), *_]]:  # What the cell took is still held.
                    stopped = Stopped("memory", self._limits.memory_mb)
                case [list(outputs), bool(cut), None]:
                    return CellResult(outputs, cut)
                case [list(outputs), bool(cut), [str(name), str(message), int(line)]]:
                    return CellResult(outputs, cut, Raised(name, message, line))
        self.close()
        raise stopped

    def _start(self) -> Channel:
        self.meter.start_step()
        channel = self._fork()
        for request in list(self._history):
            try:
                self._run(request)
            except Stopped:
                self._history.remove(request)
                return self._start()
        return channel

    def _fork(self) -> Channel:
        folder = tempfile.TemporaryDirectory(dir=self._home / "scratch", ignore_cleanup_errors=True)
        scratch = Path(self._held.enter_context(folder))
        for entry in (self._home / "lab").iterdir():
            if entry.name == "data":
                shutil.copytree(entry, scratch / entry.name, copy_function=shutil.copyfile)
            else:
                (scratch / entry.name).symlink_to(entry)
        self._child = Child(self._warm)
        self._held.callback(self._child.close)
        orders = {
            "scratch": str(scratch),
            "memory_mb": self._limits.memory_mb,
            "output": int(self._limits.output_kb * 1000),
        }
        self.meter.follow(self._child.pid)
        self._child.socket.settimeout(INTERVAL)
        channel = Channel(self._child.socket, self._limits.reply_mb * 1e6, self.meter.watch)
        try:
            channel.send(json.dumps(orders).encode())
            channel.receive()
        except (EOFError, Stopped):
            self.close()
            raise ServerError("The runner could not start a confined process.") from None
        self._channel = channel
        return channel
