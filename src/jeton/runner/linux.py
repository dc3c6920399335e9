"""The few Linux calls that Python's own library lacks."""

import ctypes
import os
import signal

_PR_SET_PDEATHSIG = 1
_PR_SET_NO_NEW_PRIVS = 38


def call(function: str, *arguments: object) -> int:
    """Call a function of the C library with word-sized arguments, and raise if it fails."""
    words = (ctypes.c_long(a) if isinstance(a, int) else a for a in arguments)
    result = int(getattr(ctypes.CDLL(None, use_errno=True), function)(*words))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def tie_to_parent() -> None:
    """Die with the parent process, and give up gaining rights. Landlock and seccomp need that."""
    call("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
