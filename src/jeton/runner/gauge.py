"""How many threads a process has, and how much it has written. This is read after every cell."""

import os
from contextlib import suppress

import psutil

_THREADS = 17  # Among the fields of `stat` that follow the program's name.


def threads(process: psutil.Process) -> int:
    """psutil reads Linux's `status`, which takes several times as long as `stat`."""
    if not psutil.LINUX:
        return process.num_threads()
    return int(_read(process, "stat").rpartition(b")")[2].split()[_THREADS])


def written(process: psutil.Process) -> int:
    """In bytes, even to a file that has no name. 0 where the system does not tell."""
    with suppress(PermissionError, psutil.NoSuchProcess):
        words = _read(process, "io").split()
        return max(int(words[words.index(name) + 1]) for name in (b"wchar:", b"write_bytes:"))
    return 0


def _read(process: psutil.Process, name: str) -> bytes:
    try:
        file = os.open(f"/proc/{process.pid}/{name}", os.O_RDONLY)
        try:
            return os.read(file, 4096)
        finally:
            os.close(file)
    except (FileNotFoundError, ProcessLookupError):
        raise psutil.NoSuchProcess(process.pid) from None
