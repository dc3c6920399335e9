"""Serving the lists and API of formgrader, nbgrader's marking tool, behind Jeton's sign-in.

Marks are saved by Jeton's rules. No kernel, terminal or file browser is served.
"""
# mypy: disable-error-code="misc"

import asyncio
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PrefixLoader
from nbgrader.api import Gradebook, MissingEntry
from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.server_extensions.formgrader import apihandlers, handlers
from nbgrader.server_extensions.formgrader.base import BaseHandler
from tornado import web
from tornado.web import HTTPError
from traitlets.config import Config, Configurable

from jeton.course import Workspace
from jeton.errors import JetonError
from jeton.marking.formgrader_saves import save_comment, save_grade, seen_of
from jeton.web.handler import POLICY, StaffHandler, refusal
from jeton.workflow.grade import grade
from jeton.workflow.nbgrader_bridge import database_url, point_at

SEEN = "X-Jeton-Seen"
_BUTTONS = {
    "assign": "A release must pass the gate. Run `jeton release {lab}{cohort}`.",
    "release": "Run `jeton release {lab}{cohort}`. For the exchange, see docs/lms.md.",
    "unrelease": "To replace a release, run `jeton release {lab}{cohort}` again.",
    "collect": "Run `jeton collect {lab}{cohort}`, which keeps every attempt.",
    "generate_feedback": "Run `jeton export {lab}{cohort} --out exports/`. It rebuilds the "
    "feedback pages with your marks and comments.",
    "release_feedback": "Run `jeton export {lab}{cohort} --out exports/` first, so that the "
    "pages hold your marks. For the exchange, see docs/lms.md.",
}
_TEMPLATES = Path(__file__).with_name("templates") / "formgrader"

# Formgrader's handlers that only read, or that flag a submission.
_KEPT = (
    handlers.ManageAssignmentsHandler,
    handlers.ManageSubmissionsHandler,
    handlers.GradebookAssignmentsHandler,
    handlers.GradebookNotebookSubmissionsHandler,
    handlers.ManageStudentsHandler,
    handlers.ManageStudentsAssignmentsHandler,
    handlers.ManageStudentNotebookSubmissionsHandler,
    apihandlers.AssignmentCollectionHandler,
    apihandlers.NotebookCollectionHandler,
    apihandlers.SubmissionCollectionHandler,
    apihandlers.SubmissionHandler,
    apihandlers.SubmittedNotebookCollectionHandler,
    apihandlers.FlagSubmissionHandler,
    apihandlers.GradeCollectionHandler,
    apihandlers.CommentCollectionHandler,
    apihandlers.StudentCollectionHandler,
    apihandlers.StudentSubmissionCollectionHandler,
    apihandlers.StudentNotebookSubmissionCollectionHandler,
)


def formgrader_routes() -> list[Any]:
    """Return the routes of formgrader that are served. No other exists."""
    kept = [
        (route[0], type(route[1].__name__, (Guarded, route[1]), {}))
        for route in (*handlers.default_handlers, *apihandlers.default_handlers)
        if route[1] in _KEPT
    ]
    return [
        *kept,
        (r"/formgrader/?", Home),
        (r"/formgrader/gradebook/([^/]+)/?", Home),
        (r"/formgrader/api/grade/([^/]+)", RowRoute, {"kind": "grade"}),
        (r"/formgrader/api/comment/([^/]+)", RowRoute, {"kind": "comment"}),
        (r"/formgrader/api/assignment/([^/]+)", AssignmentRoute),
        (r"/formgrader/api/student/([^/]+)", StudentRoute),
        (r"/formgrader/api/submission/([^/]+)/([^/]+)/autograde", Autograde),
        (r"/formgrader/api/assignment/([^/]+)/(?:[^/]+/)?(\w+)", Button),
        (r"/formgrader/static/(.*)", web.StaticFileHandler, {"path": handlers.static_path}),
    ]


def formgrader_settings(workspace: Workspace) -> dict[str, Any]:
    """Return what formgrader's handlers look for in the application's settings."""
    extension = _Extension(workspace)
    stock_pages = _Pages(handlers.template_path)
    pages = [FileSystemLoader(_TEMPLATES), PrefixLoader({"stock": stock_pages}), stock_pages]
    return {
        "nbgrader_formgrader": extension,
        "nbgrader_authenticator": Authenticator(parent=extension),
        "nbgrader_gradebook": Gradebook(database_url(workspace), workspace.name),
        "nbgrader_jinja2_env": Environment(loader=ChoiceLoader(pages), autoescape=True),
        "nbgrader_bad_setup": False,
    }


class _Extension(Configurable):
    """What the handlers ask of nbgrader's server extension, fixed on one cohort."""

    url_prefix = "."
    debug = False

    def __init__(self, workspace: Workspace) -> None:
        config = Config()
        point_at(config, workspace)
        super().__init__(config=config)
        self.coursedir = CourseDirectory(parent=self)

    def load_config_file(self) -> None:
        """Do nothing. Stock formgrader would read any `nbgrader_config.py` at each request."""


class _Pages(FileSystemLoader):
    """Formgrader's templates, with the values that they put into scripts written as JSON."""

    def get_source(
        self, environment: Environment, template: str
    ) -> tuple[str, str, Callable[[], bool]]:
        source, path, fresh = super().get_source(environment, template)
        return re.sub(r'= "{{ (\w+) }}";', r"= {{ \1 | tojson }};", source), path, fresh


class Guarded(StaffHandler, BaseHandler):
    """One of formgrader's handlers, for staff only. It keeps no rows between requests."""

    policy = f"{POLICY} 'unsafe-inline'"

    def set_default_headers(self) -> None:
        super().set_default_headers()
        if "/formgrader/api/" in self.request.path:  # Or JSON would be read as HTML.
            self.set_header("Content-Type", "text/plain; charset=utf-8")

    def on_finish(self) -> None:
        self.gradebook.db.remove()  # `jeton grade` may write before the next request.


class Home(Guarded):
    """The list of labs. A lab has one notebook, so its page is that notebook's."""

    def get(self, lab: str = "") -> None:
        page = f"/{quote(lab)}/{quote(lab)}" if lab else ""
        self.redirect(f"{self.site.prefix}/formgrader/gradebook{page}")


class RowRoute(Guarded):
    """A grade or a comment. Each reply has the `X-Jeton-Seen` that the next save sends back."""

    def initialize(self, kind: Literal["grade", "comment"]) -> None:
        self._kind = kind

    async def get(self, key: str) -> None:
        marking = self.site.marking(self._found(key)["assignment"])
        self.set_header(SEEN, await asyncio.to_thread(seen_of, marking, key))
        self.write(json.dumps(self._found(key)))

    async def put(self, key: str) -> None:
        marking, body = self.site.marking(self._found(key)["assignment"]), self.json_body()
        save = save_grade if self._kind == "grade" else save_comment
        seen = self.request.headers.get(SEEN, "")
        self.set_header(
            SEEN, await asyncio.to_thread(save, marking, self.visitor.name, key, seen, body)
        )
        self.write(json.dumps(self._found(key)))

    def _found(self, key: str) -> dict[str, str]:
        book = self.gradebook
        find = book.find_grade_by_id if self._kind == "grade" else book.find_comment_by_id
        try:
            return dict(find(key).to_dict())
        except MissingEntry:
            raise refusal(404, "This question is no longer in the lab. Reload the page.") from None
        finally:
            book.db.remove()


class AssignmentRoute(Guarded, apihandlers.AssignmentHandler):
    """Reads a lab, and refuses to change it."""

    def put(self, lab: str) -> None:
        raise refusal(400, "Labs and deadlines are set in `course_config.py`.")


class StudentRoute(Guarded, apihandlers.StudentHandler):
    """Reads a student, and refuses to change them."""

    def put(self, student: str) -> None:
        raise refusal(400, "Students are read from the roster that `course_config.py` names.")


class Autograde(Guarded):
    """Does what `jeton grade LAB --student ID --force` does."""

    async def post(self, lab: str, student: str) -> None:
        try:
            run = await asyncio.to_thread(
                lambda: grade(self.site.workspace(), lab, [student], force=True)
            )
        except JetonError as error:
            self.write(json.dumps({"success": False, "log": str(error)}))
            return
        lines = [f"{c.question}: {c.before} before, {c.after} now." for c in run.changes]
        log = "\n".join([*run.problems.values(), *run.doubts.values(), *lines])
        self.write(json.dumps({"success": not run.problems, "log": log}))


class Button(Guarded):
    """Formgrader's other buttons do nothing, and name the command that does their job."""

    def post(self, lab: str, action: str) -> None:
        if action not in _BUTTONS:
            raise HTTPError(404)
        advice = _BUTTONS[action].format(lab=lab, cohort=f" --cohort {self.site.opened.name}")
        self.write(json.dumps({"success": False, "log": f"Nothing was changed. {advice}"}))
