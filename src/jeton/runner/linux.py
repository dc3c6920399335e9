"""The few Linux calls that Python's own library lacks."""

import ctypes
import os
import signal
import struct

_PR_SET_PDEATHSIG = 1
_PR_SET_DUMPABLE = 4
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITIES_V3 = 0x20080522
_FILE_CAPABILITIES = 0b110  # CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH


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


def stay_observable() -> None:
    """A change of user takes away a process's own files in `/proc`. Have them back."""
    call("prctl", _PR_SET_DUMPABLE, 1, 0, 0, 0)


def drop_capabilities(keep: int = _FILE_CAPABILITIES) -> None:
    """Give up root's powers, except over file modes: the libraries may be another user's."""
    header = ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITIES_V3, 0))
    sets = (ctypes.c_uint32 * 6)()
    call("capget", header, sets)
    kept = sets[0] & keep
    call("capset", header, (ctypes.c_uint32 * 6)(kept, kept))
