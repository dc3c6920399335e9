"""Numbered frames of bytes over a socket."""

import select
import socket
import struct
import threading
from collections.abc import Callable

_HEADER = struct.Struct("!IQ")


class BadFrame(Exception):
    """The other side sent something that is not the expected frame."""


class TooLong(BadFrame):
    """The other side announced a frame past the limit."""


class _Turn:
    """The right to use the channel of a notebook's process, which one thread has at a time."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self.held = 0
        """How many times the thread that has it has taken it."""

    def __enter__(self) -> None:
        self._lock.acquire()
        self.held += 1

    def __exit__(self, *_: object) -> None:
        self.held -= 1
        self._lock.release()


channel_turn = _Turn()


class Channel:
    """One end of a conversation in which the two sides take turns.

    Frames are numbered, so stray bytes are noticed at once and never taken for the next answer.
    `watch` is called while waiting, and raises to give up. It is given a function that says
    whether the other side is the one being waited for. Reading raises EOFError at the end.
    """

    def __init__(
        self,
        connection: socket.socket,
        limit: float = float("inf"),
        watch: Callable[[Callable[[], bool]], None] = lambda _: None,
    ) -> None:
        self._socket = connection
        self._limit = limit
        self._watch = watch
        self._turn = 0
        self._buffer = bytearray()

    def send(self, payload: bytes) -> None:
        self._turn += 1
        rest = memoryview(_HEADER.pack(self._turn, len(payload)) + payload)
        while rest:
            self._watch(lambda: self._blocked(select.POLLOUT))
            try:
                rest = rest[self._socket.send(rest) :]
            except TimeoutError:
                pass
            except ConnectionError:
                raise EOFError from None

    def receive(self) -> bytes:
        self._turn += 1
        turn, length = _HEADER.unpack(self._take(_HEADER.size))
        if turn != self._turn:
            raise BadFrame
        if length > self._limit:
            raise TooLong
        return self._take(length)

    def _take(self, count: int) -> bytes:
        while len(self._buffer) < count:
            self._watch(lambda: self._blocked(select.POLLIN))
            try:
                chunk = self._socket.recv(1 << 16)
                if not chunk:
                    raise EOFError
                self._buffer += chunk
            except TimeoutError:
                pass
            except ConnectionError:
                raise EOFError from None
        taken = bytes(self._buffer[:count])
        del self._buffer[:count]
        return taken

    def _blocked(self, event: int) -> bool:
        poll = select.poll()
        poll.register(self._socket, event)
        return not poll.poll(0)
