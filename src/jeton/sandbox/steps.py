"""Counting the work of a call, so that its speed is judged alike on every machine."""

import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any

from jeton.sandbox.channel import channel_turn


class _PastTheLimit(BaseException):
    """Ends the call. An `except Exception` does not catch it."""


def count_steps(call: Callable[[], object], limit: int) -> tuple[object, int]:
    """Return the result of `call` and the number of lines of Python that it ran, in all threads.

    Past `limit`, the call is ended and its result is None. A call that switches the count off is
    taken to be past it. Talking to another process, as a stand-in does, is not counted.
    """
    steps, counting = 0, False

    def on_line(_frame: FrameType, event: str, _: object) -> Any:
        nonlocal steps
        if event == "line":
            steps += 1
            if steps > limit:
                raise _PastTheLimit
        return on_line

    def on_call(*_: object) -> Any:
        return None if channel_turn.held else on_line

    def on_event(event: str, _: object) -> None:
        nonlocal steps
        if counting and event == "sys.settrace" and sys.gettrace() is on_call:
            steps = limit + 1

    sys.addaudithook(on_event)
    threading.settrace(on_call)
    sys.settrace(on_call)
    counting = True
    try:
        result = call()
    except _PastTheLimit:
        result = None
    finally:
        counting = False
        sys.settrace(None)
        threading.settrace(None)
    return result if steps <= limit else None, steps
