"""Formgrader's lists and API, with no kernel, terminal, file browser or config file."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PrefixLoader
from nbgrader.api import Gradebook
from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.server_extensions.formgrader import apihandlers, handlers
from tornado import web
from traitlets.config import Config, Configurable

from jeton.course import Workspace
from jeton.web import formgrader_handlers as ours
from jeton.workflow.nbgrader_bridge import database_url, point_at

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
    """Whatever is not listed here does not exist."""
    kept = [
        (route[0], type(route[1].__name__, (ours.Guarded, route[1]), {}))
        for route in (*handlers.default_handlers, *apihandlers.default_handlers)
        if route[1] in _KEPT
    ]
    return [
        *kept,
        (r"/formgrader/?", ours.Home),
        (r"/formgrader/gradebook/([^/]+)/?", ours.Home),
        (r"/formgrader/api/grade/([^/]+)", ours.RowRoute, {"kind": "grade"}),
        (r"/formgrader/api/comment/([^/]+)", ours.RowRoute, {"kind": "comment"}),
        (r"/formgrader/api/assignment/([^/]+)", ours.AssignmentRoute),
        (r"/formgrader/api/student/([^/]+)", ours.StudentRoute),
        (r"/formgrader/api/submission/([^/]+)/([^/]+)/autograde", ours.Autograde),
        (r"/formgrader/api/assignment/([^/]+)/(?:[^/]+/)?(\w+)", ours.Button),
        (r"/formgrader/static/(.*)", web.StaticFileHandler, {"path": handlers.static_path}),
    ]


def formgrader_settings(workspace: Workspace) -> dict[str, Any]:
    """What its handlers look for in the application's settings."""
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
        """Called at each request, to read whatever `nbgrader_config.py` is at hand: none is."""


class _Pages(FileSystemLoader):
    """Formgrader's templates, with the values that they put into scripts written as JSON."""

    def get_source(
        self, environment: Environment, template: str
    ) -> tuple[str, str, Callable[[], bool]]:
        source, path, fresh = super().get_source(environment, template)
        return re.sub(r'= "{{ (\w+) }}";', r"= {{ \1 | tojson }};", source), path, fresh
