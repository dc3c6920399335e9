"""Starting a warm process for one released lab."""

import json
import os
import socket
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from jeton.sandbox import folders
from jeton.sandbox.forks import Server
from jeton.sandbox.standby import Standby

BY_MODES = "JETON_CONFINE_BY_MODES"
"""Set by a program that has closed every secret of its machine to other users."""

_PASSED_ON = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONUSERBASE")


def bare_environment() -> dict[str, str]:
    """What Python needs to start and to give the same result each time, and no secret."""
    return {name: os.environ[name] for name in _PASSED_ON if name in os.environ} | {
        "PATH": os.defpath,
        "LANG": "C.UTF-8",
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONBREAKPOINT": "0",
        "OPENBLAS_NUM_THREADS": "1",  # Threads do not survive a fork.
        "MALLOC_ARENA_MAX": "1",  # Else each thread takes 64 MB of the limit on address space.
        "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",  # A fork copies a table entry for each page.
        "TOKENIZERS_PARALLELISM": "false",
    }


class ForkServer(Server):
    """A warm process for the student folder `files`, which it copies out of the course."""

    def __init__(
        self,
        files: Path,
        imports: Sequence[str],
        hub_cache: Path | None,
        course: Path,
        off: Sequence[str] = (),
        notebook: str = "",
        standby: Standby | None = None,
    ) -> None:
        """It compiles the cells of `notebook`. With `standby`, it waits for another command."""
        self._standby = standby
        self._greeted = False
        self.home = folders.name_home()
        """A private folder, which the warm process makes, and removes when it ends."""
        fonts = (
            Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "jeton-matplotlib"
        )
        environment = bare_environment() | {
            "HOME": str(self.home),
            "TMPDIR": str(self.home),
            "HF_HUB_CACHE": str(hub_cache or self.home),
            "HF_HUB_OFFLINE": "1",
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
            "MPLCONFIGDIR": str(fonts),
        }
        settings = {
            "home": str(self.home),
            "imports": list(imports),
            "files": str(files.resolve()),
            "notebook": notebook,
            "course": str(course),
            "off": list(off),
            "by_modes": BY_MODES in os.environ,
            "standby": standby and asdict(standby),
        }
        super().__init__("jeton.sandbox.fork_server", settings, environment)

    def ready(self) -> Any:
        greeting = super().ready()
        if self._standby:
            self._standby.announce(self.home)
            self._greeted = True
        return greeting

    def close(self) -> None:
        if not self._greeted:
            super().close()
            return
        _take_leave(self.control)
        self._log.close()
        threading.Thread(target=self._process.wait, daemon=True).start()


class KeptProcess:
    """A warm process that an earlier command left waiting."""

    def __init__(self, control: socket.socket, home: Path, greeting: Any) -> None:
        self.control, self.home, self._greeting = control, home, greeting

    pid = 0

    def ready(self) -> Any:
        return self._greeting

    def close(self) -> None:
        _take_leave(self.control)


def kept_process(standby: Standby) -> KeptProcess | None:
    """None if it has ended, serves another command, or has loaded other things."""
    if found := standby.call():
        control, home = found
        with suppress(OSError, ValueError), control.makefile("rb") as stream:
            return KeptProcess(control, home, json.loads(stream.readline()))
        control.close()
    return None


def _take_leave(control: socket.socket) -> None:
    """The warm process hangs up once it has ended its children and is ready for another call."""
    with control, suppress(OSError):
        control.shutdown(socket.SHUT_WR)
        control.recv(1)
