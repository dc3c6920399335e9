"""How many threads a process has, and how much it has written. This is read after every cell."""

import os
from contextlib import suppress
from io import FileIO

import psutil

_THREADS = 17  # Among the fields of `stat` that follow the program's name.


class Gauge:
    """It keeps the process's files in `/proc` open, since opening them costs more than reading."""

    def __init__(self, process: psutil.Process) -> None:
        self._process = process
        self._files: dict[str, FileIO] = {}

    def threads(self) -> int:
        """psutil reads Linux's `status`, which takes several times as long as `stat`."""
        if not psutil.LINUX:
            return self._process.num_threads()
        return int(self._read("stat").rpartition(b")")[2].split()[_THREADS])

    def written(self) -> int:
        """In bytes, even to a file that has no name. 0 where the system does not tell."""
        with suppress(PermissionError, psutil.NoSuchProcess):
            words = self._read("io").split()
            return max(int(words[words.index(name) + 1]) for name in (b"wchar:", b"write_bytes:"))
        return 0

    def close(self) -> None:
        while self._files:
            self._files.popitem()[1].close()

    def _read(self, name: str) -> bytes:
        try:
            if name not in self._files:
                self._files[name] = FileIO(f"/proc/{self._process.pid}/{name}")
            return os.pread(self._files[name].fileno(), 4096, 0)
        except (FileNotFoundError, ProcessLookupError):
            raise psutil.NoSuchProcess(self._process.pid) from None
