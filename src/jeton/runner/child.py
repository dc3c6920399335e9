"""The untrusted side: runs cells and answers requests about their namespace.

Student code shares this process and can change anything in it, so nothing here protects a grade.
"""

import cProfile
import importlib
import inspect
import json
import os
import random
import shutil
import socket
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy.random  # By name, or each child would load it.

from jeton.runner import plain
from jeton.runner.channel import Channel
from jeton.runner.confinement import Confinement
from jeton.runner.shell import CELL_FILE, OwnCell, Shell, capture_streams, outputs

_ABSENT = object()


def run_child(connection: socket.socket, shell: Shell, confinement: Confinement) -> None:
    """Confine this fork of the warm process, then answer until the grader goes."""
    starting = Channel(connection)
    orders = json.loads(starting.receive())
    os.chdir(orders["scratch"])
    tempfile.tempdir = os.environ["HOME"] = os.environ["TMPDIR"] = orders["scratch"]
    os.environ["MPLCONFIGDIR"] = orders["scratch"]
    # `shutil.copy` would fail at its last step: no process here may change a mode or a date.
    shutil.copymode = shutil.copystat = lambda *_, **__: None
    sys.path.append(orders["scratch"])
    sys.dont_write_bytecode = True
    random.seed(0)
    numpy.random.seed(0)
    outputs.room = orders["output"]
    confinement.apply(Path(orders["scratch"]), orders["memory_mb"], orders["disk_mb"])
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        os.dup2(nowhere.fileno(), 2)
    capture_streams()
    starting.send(b"")
    with suppress(EOFError):
        _Namespace(Channel(connection), shell).answer_forever()


class _Namespace:
    """A request is `[epoch, operation, *arguments]`, and each operation is a method."""

    def __init__(self, channel: Channel, shell: Shell) -> None:
        self._channel = channel
        self._shell = shell
        self._names = shell.user_ns
        self._handles: list[object] = []
        self._epoch = None
        self._own: dict[str, object] = {}

    def answer_forever(self) -> None:
        while True:
            request = self._channel.receive()
            try:
                epoch, operation, *arguments = plain.decode(request, self._resolve)
                if epoch != self._epoch:
                    self._begin(epoch)
                reply = plain.encode(["value", getattr(self, operation)(*arguments)], self._refer)
            except BaseException as error:
                reply = plain.encode(["raised", *_describe(error)], self._refer)
            self._channel.send(reply)

    def run(self, source: str, keep: list[str], number: int | None, skip: list[int]) -> list[Any]:
        kept = self._save(keep)
        outputs.start()
        self._shell.own_cell = None if number is None else OwnCell(number, skip, self._announce)
        result = self._shell.run_cell(source)
        self._shell.own_cell = None
        self._restore(kept)
        error = result.error_before_exec or result.error_in_exec
        if isinstance(result.error_before_exec, SyntaxError) and number is not None:
            result.error_before_exec.filename = (
                f"<cell {number}>"  # IPython may name its tokenizer.
            )
        return [*outputs.take(), None if error is None else _describe(error)]

    def _announce(self, statement: int, line: int) -> None:
        self._channel.send(plain.encode(["statement", statement, line], self._refer))
        self._channel.receive()

    def run_apart(self, sources: list[str], names: list[str]) -> None:
        """Run cells on a copy of the namespace, and take only `names` from it."""
        apart = dict(self._names)
        for source in sources:
            exec(self._shell.transform_cell(source), apart)
        self._names.update({name: apart[name] for name in names})

    def has(self, name: str) -> bool:
        return name in self._names

    def call_named(self, name: str, args: list[Any], kwargs: dict[str, Any]) -> object:
        return self._names[name](*args, **kwargs)

    def get(self, name: str) -> object:
        if name not in self._names:
            raise NameError(name)
        return self._names[name]

    def call(
        self, function: Callable[..., object], args: list[Any], kwargs: dict[str, Any]
    ) -> object:
        return function(*args, **kwargs)

    def arguments_after(self, function: Callable[..., object], args: list[Any]) -> list[Any]:
        plain.encode(function(*args), self._refer)  # A generator does its work only when read.
        return args

    def functions_run(self, function: Callable[..., object], args: list[Any]) -> list[str]:
        with cProfile.Profile() as profile:
            self.arguments_after(function, args)
        profile.create_stats()
        return sorted(f"{file} {name}" for file, _, name in profile.stats)

    def attribute(self, owner: object, name: str) -> object:
        return getattr(owner, name)

    def item(self, owner: Any, key: object) -> object:
        return owner[key]

    def module(self, name: str) -> object:
        return importlib.import_module(name)

    def lend(self, functions: dict[str, object]) -> None:
        """Until the next epoch, let the grader's functions stand for the notebook's."""
        self._own = self._save(functions)
        self._names.update(functions)

    def _begin(self, epoch: Any) -> None:
        self._epoch = epoch
        self._handles.clear()
        self._restore(self._own)
        self._own = {}

    def _save(self, names: Iterable[str]) -> dict[str, object]:
        return {name: self._names.get(name, _ABSENT) for name in names}

    def _restore(self, saved: dict[str, object]) -> None:
        for name, value in saved.items():
            self._names[name] = value
            if value is _ABSENT:
                del self._names[name]

    def _refer(self, value: object) -> plain.Tagged:
        self._handles.append(value)
        name = value.__name__ if inspect.isroutine(value) else type(value).__name__
        return {"handle": [len(self._handles) - 1, name, callable(value)]}

    def _resolve(self, tag: str, number: int) -> object:
        if tag == "handle":
            return self._handles[number]

        def callback(*args: object, **kwargs: object) -> object:
            self._channel.send(plain.encode(["callback", number, args, kwargs], self._refer))
            worked, result = plain.decode(self._channel.receive(), self._resolve)
            if not worked:
                raise TypeError(result)
            return result

        return callback


def _describe(error: BaseException) -> list[Any]:
    """The arguments of `Raised`."""
    frames = [(f.f_code.co_filename, line) for f, line in traceback.walk_tb(error.__traceback__)]
    message = str(error)
    if isinstance(error, SyntaxError):
        frames.append((str(error.filename), error.lineno or 0))
        message = str(error.msg)
    places = [[int(cell[1]), line or 0] for file, line in frames if (cell := CELL_FILE.match(file))]
    kinds = [kind.__name__ for kind in type(error).__mro__[:-1]]
    return [kinds[0], message[:1000], places[0][1] if places else 0, kinds, places[-20:]]
