"""Graders that stay warm between requests, and follow each lab's latest release."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field

from jeton.course import Workspace
from jeton.errors import JetonError
from jeton.grading.grader import Grader
from jeton.grading.protections import require_protections
from jeton.web.config_cache import ConfigCache, OpenLab


@dataclass
class _Resident:
    made_for: object
    grader: Grader | None = None
    users: int = 0
    used: float = field(default_factory=time.monotonic)
    starting: threading.Lock = field(default_factory=threading.Lock)


class GraderPool:
    """One grader a lab. With `niceness`, its processes give way to all others."""

    def __init__(self, present: ConfigCache, niceness: int = 0) -> None:
        self._present = present
        self._niceness = niceness
        self._turn = threading.Lock()
        self._by_lab: dict[str, _Resident] = {}
        self._closed = False

    @contextmanager
    def lend(self, lab: OpenLab) -> Iterator[Grader]:
        """A grader that raises is replaced for the next user."""
        workspace = self._present.workspace
        course = workspace.course
        made_for = (lab, course.limits, course.protections_off, course.allow_missing_protections)
        with self._turn:
            if self._closed:
                raise JetonError("The server is stopping.")
            former = self._by_lab.get(lab.name)
            if former is None or former.made_for != made_for:
                self._by_lab[lab.name] = _Resident(made_for)
            resident = self._by_lab[lab.name]
            resident.users += 1
        try:
            if former:
                self._close_if_unused(former)
            with resident.starting:
                resident.grader = grader = resident.grader or self._start(workspace, lab)
            yield grader
        except JetonError:
            resident.made_for = None
            raise
        finally:
            with self._turn:
                resident.users -= 1
                resident.used = time.monotonic()
            self._close_if_unused(resident)

    def dismiss_idle(self, seconds: float) -> None:
        with self._turn:
            since = time.monotonic() - seconds
            idle = [n for n, r in self._by_lab.items() if not r.users and r.used < since]
            dismissed = [self._by_lab.pop(name) for name in idle]
        for resident in dismissed:
            self._close_if_unused(resident)

    def close(self) -> None:
        """End every grader, with the work that it is doing."""
        with self._turn:
            self._closed, residents, self._by_lab = True, list(self._by_lab.values()), {}
        for resident in residents:
            if resident.grader:
                resident.grader.close()

    def _close_if_unused(self, resident: _Resident) -> None:
        with self._turn:
            if resident.users or any(resident is r for r in self._by_lab.values()):
                return
            grader, resident.grader = resident.grader, None
        if grader:
            grader.close()

    def _start(self, workspace: Workspace, lab: OpenLab) -> Grader:
        def launch() -> Grader:
            if self._niceness and sys.platform == "linux":  # There it is the thread's alone.
                with suppress(OSError):
                    os.nice(self._niceness)
            return Grader(workspace, lab.bundle)

        with ThreadPoolExecutor(1) as thread, ExitStack() as stack:
            grader = stack.enter_context(thread.submit(launch).result())
            grader.ready()
            require_protections(workspace, grader.missing_protections)
            stack.pop_all()
        return grader
