"""Behind the receipts: one thread files each hand-in, and another grades it.

The queue is the table of receipts, so a new server takes up whatever a killed one left.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from filelock import FileLock, Timeout

from jeton.db.receipts import Receipt, Stage, advance, receipts_at
from jeton.db.server import ServerStore
from jeton.errors import JetonError
from jeton.intake.filing import file_spooled
from jeton.web.config_cache import ConfigCache
from jeton.web.grader_pool import GraderPool
from jeton.workflow.grade import grade_resident

BATCH = 4
PAUSE_SECONDS = 0.15
"""Between batches, and long enough for a waiting command to take the cohort's lock."""
RETRY_SECONDS = 30


class SubmissionWorker:
    def __init__(self, present: ConfigCache, store: ServerStore, graders: GraderPool) -> None:
        self._present, self._store, self._graders = present, store, graders
        self._to_file, self._to_grade, self._stop = (threading.Event() for _ in range(3))
        self._filing = threading.Lock()
        self._grading = False
        """Whether our own grading holds the cohort's lock, so that no command can."""
        self._failed: dict[str, float] = {}
        self._told: set[str] = set()
        self._threads = [
            threading.Thread(target=self._repeat, args=task, daemon=True)
            for task in ((self._to_file, self._file), (self._to_grade, self._grade))
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def nudge(self) -> None:
        self._to_file.set()

    def stop(self) -> None:
        """What is not graded by then is graded by the next server, or by `jeton grade`."""
        for event in (self._stop, self._to_file, self._to_grade):
            event.set()
        if self._threads[0].ident:
            self._threads[0].join()
            self._file()

    def _repeat(self, wake: threading.Event, step: Callable[[], bool]) -> None:
        while not self._stop.is_set():
            wake.clear()
            try:
                if step():
                    self._stop.wait(PAUSE_SECONDS)
                    continue
            except (JetonError, OSError) as error:
                self._warn(str(error))
            except Exception:
                logging.getLogger("jeton").exception("A hand-in waits, and will be tried again.")
            wake.wait(RETRY_SECONDS)

    def _file(self) -> bool:
        """True if a command holds the lock, so that this must be tried again soon."""
        workspace = self._present.workspace
        if receipts_at(self._store, Stage.SPOOLED):
            try:
                with self._filing, nullcontext() if self._grading else self._lock():
                    for trouble in file_spooled(workspace, self._store):
                        self._warn(trouble)
            except Timeout:
                return True
        self._to_grade.set()
        return False

    def _lock(self) -> AbstractContextManager[object]:
        """That of `Workspace.lock`. Raises `Timeout` at once if a command holds it."""
        path = self._present.workspace.folder("state") / "lock"
        return FileLock(path, is_singleton=True).acquire(blocking=False)

    def _grade(self) -> bool:
        """Grade one batch, and say whether there may be more."""
        ready = [
            receipt
            for receipt in receipts_at(self._store, Stage.FILED)
            if time.monotonic() >= self._failed.get(receipt.lab, 0)
        ]
        if not ready:
            return False
        name = ready[0].lab
        students = list(dict.fromkeys(r.student for r in ready if r.lab == name))[:BATCH]
        try:
            self._grade_batch(name, [r for r in ready if r.lab == name and r.student in students])
        except Timeout:
            pass
        except (JetonError, OSError) as error:  # The other labs go on.
            self._failed[name] = time.monotonic() + RETRY_SECONDS
            self._warn(f"Hand-ins of `{name}` are kept, and not graded yet: {error}")
        return True

    def _grade_batch(self, name: str, receipts: list[Receipt]) -> None:
        lab, workspace = self._present.lab(name), self._present.workspace
        with self._graders.lend(lab) as grader, self._holding():
            if self._present.lab(name) is lab:  # Else a release came while the grader started.
                students = {receipt.student for receipt in receipts}
                run = grade_resident(workspace, name, students, grader)
                if not self._stop.is_set():
                    advance(self._store, receipts, Stage.GRADED)
                    for student, problem in run.problems.items():
                        self._warn(f"`{student}` has no grade in `{name}`: {problem!r}")

    @contextmanager
    def _holding(self) -> Iterator[None]:
        """The cohort's lock, shared with the thread that files."""
        with self._filing:
            (lock := self._lock()).__enter__()
            self._grading = True
        try:
            yield
        finally:
            with self._filing:
                self._grading = False
                lock.__exit__(None, None, None)

    def _warn(self, text: str) -> None:
        if text not in self._told and not self._stop.is_set():
            self._told.add(text)
            logging.getLogger("jeton").warning("%s", text)
