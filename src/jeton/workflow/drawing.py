"""Drawing the plots and tables that grading left out, for the person who opens a notebook."""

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
        self._workspace, self._lab = workspace, lab
        self._turn = threading.Lock()
        self._users = 0
        self._processes = ExitStack()
        self._behind: threading.Thread | None = None
        atexit.register(self._processes.close)

    def notebook(self, student: str) -> Path:
        """The graded notebook. If it cannot be drawn, it is still there to be read."""
        path = self._workspace.autograded(student, self._lab)
        if is_undrawn(path):
            with self._easel() as easel:
                if easel:
                    self._draw(easel, [student])
                    self._draw_the_rest()
        return path

    def _draw_the_rest(self) -> None:
        def rest() -> None:
            with self._easel(ready) as easel:
                if easel:
                    self._draw(easel, sorted(easel[0].submitters))

        with self._turn:
            if self._behind and self._behind.is_alive():
                return
            ready = threading.Event()
            self._behind = threading.Thread(target=rest, daemon=True)
            self._behind.start()
        ready.wait()

    def _draw(self, easel: tuple[ClassSheet, "Grader"], students: list[str]) -> None:
        try:
            for student in students:
                draw(*easel, student)
        except (JetonError, OSError) as error:
            _warn(error)

    @contextmanager
    def _easel(
        self, held: threading.Event | None = None
    ) -> Iterator[tuple[ClassSheet, "Grader"] | None]:
        """The grader, which lasts as long as someone uses it."""
        with self._turn:
            self._users += 1
            if held:
                held.set()
            if self._users == 1:
                self._shared = self._start()
        try:
            yield self._shared
        finally:
            with self._turn:
                self._users -= 1
                if not self._users:
                    self._processes.close()

    def _start(self) -> tuple[ClassSheet, "Grader"] | None:
        from jeton.grading.grader import Grader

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


def _warn(error: Exception) -> None:
    logging.getLogger("jeton").warning("Plots were not drawn: %s", error)
