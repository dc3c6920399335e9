"""Drawing a graded notebook's plots and tables when a marker opens it.

Grading leaves them out, as they take a third of its time.
"""

import atexit
import json
import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from jeton.course import Workspace
from jeton.course.files import write_file
from jeton.db.attempts import read_attempts
from jeton.db.connection import transaction
from jeton.db.results import read_results
from jeton.errors import JetonError
from jeton.grades.class_sheet import ClassSheet
from jeton.grading.protections import require_protections

if TYPE_CHECKING:
    from jeton.grading.grader import Grader


def is_undrawn(notebook: Path) -> bool:
    """Return whether a graded notebook still lacks its plots and tables."""
    try:
        return json.loads(notebook.read_bytes())["metadata"]["jeton"]["drawn"] is False
    except (OSError, ValueError, LookupError, TypeError):
        return False


def draw(sheet: ClassSheet, grader: "Grader", student: str) -> None:
    """Run a graded notebook again for its outputs alone, unless the release has changed."""
    workspace, lab = sheet.workspace, sheet.lab
    path = workspace.autograded(student, lab)
    if not is_undrawn(path):
        return
    with transaction(workspace) as db:
        before = path.stat().st_mtime_ns
        result, attempts = read_results(db, lab, student).scored, read_attempts(db, lab, student)
    graded = next((a for a in attempts.rows if result and a.files == result.files), None)
    if not (graded and result and result.report and result.rules == sheet.rules):
        return
    notebook = grader.draw(graded.folder(workspace), student, result.report)
    if notebook and path.is_file() and path.stat().st_mtime_ns == before:  # Not regraded since.
        write_file(path, notebook)


class Renderer:
    """Draws the notebook that a marker opens at once, and then the rest of the class."""

    def __init__(self, workspace: Workspace, lab: str) -> None:
        self._workspace = workspace
        self._lab = lab
        self._lock = threading.Lock()
        self._users = 0
        self._processes = ExitStack()
        self._background: threading.Thread | None = None
        atexit.register(self._processes.close)

    def notebook(self, student: str) -> Path:
        """Return the path of a student's graded notebook, after drawing it if that is possible."""
        path = self._workspace.autograded(student, self._lab)
        if is_undrawn(path):
            with self._shared_grader() as started:
                if started:
                    _draw_all(*started, [student])
                    self._draw_class_in_background()
        return path

    def _draw_class_in_background(self) -> None:
        """Start a thread that draws everyone, and wait until it holds the grader."""
        holds_grader = threading.Event()

        def draw_class() -> None:
            with self._shared_grader() as started:
                holds_grader.set()
                if started:
                    sheet, grader = started
                    _draw_all(sheet, grader, sorted(sheet.submitters))

        with self._lock:
            if self._background and self._background.is_alive():
                return
            self._background = threading.Thread(target=draw_class, daemon=True)
            self._background.start()
        holds_grader.wait()

    @contextmanager
    def _shared_grader(self) -> Iterator[tuple[ClassSheet, "Grader"] | None]:
        """Yield a grader, or None if it cannot start. It ends when its last user is done."""
        with self._lock:
            self._users += 1
            if self._users == 1:
                self._started = self._start()
        try:
            yield self._started
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._processes.close()

    def _start(self) -> tuple[ClassSheet, "Grader"] | None:
        from jeton.grading.grader import Grader  # Slow to import.

        try:
            workspace = Workspace.open(self._workspace.root, self._workspace.name)
            sheet = ClassSheet(workspace, self._lab)
            grader = self._processes.enter_context(Grader(workspace, sheet.bundle))
            grader.ready()
            require_protections(workspace, grader.missing_protections)
        except JetonError as error:
            _warn(error)
            return None
        return sheet, grader


def _draw_all(sheet: ClassSheet, grader: "Grader", students: list[str]) -> None:
    try:
        for student in students:
            draw(sheet, grader, student)
    except (JetonError, OSError) as error:
        _warn(error)


def _warn(error: Exception) -> None:
    logging.getLogger("jeton").warning("Plots were not drawn: %s", error)
