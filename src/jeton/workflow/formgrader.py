"""Formgrader as a web application of its own: no kernel, terminal, file browser or config file."""

import logging
import re
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PrefixLoader
from jupyter_server.auth.authorizer import AllowAllAuthorizer
from jupyter_server.auth.identity import IdentityProvider
from nbconvert.exporters import HTMLExporter
from nbgrader.api import Gradebook
from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.server_extensions.formgrader import apihandlers, handlers
from tornado import web
from traitlets.config import Config, Configurable

from jeton import reports
from jeton.course import Workspace
from jeton.course.store.gradebook import database_url
from jeton.workflow import formgrader_handlers as ours
from jeton.workflow.nbgrader_bridge import point_at

_TEMPLATES = Path(reports.__file__).with_name("templates") / "review"
_STATIC = Path(reports.__file__).with_name("static")

# Formgrader's handlers that only read, or that save a comment or a flag.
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
    apihandlers.CommentHandler,
    apihandlers.StudentCollectionHandler,
    apihandlers.StudentSubmissionCollectionHandler,
    apihandlers.StudentNotebookSubmissionCollectionHandler,
)
_REPLACED = {
    handlers.FormgraderHandler: ours.Home,
    handlers.GradebookNotebooksHandler: ours.Home,
    handlers.SubmissionHandler: ours.Submission,
    handlers.SubmissionNavigationHandler: ours.Navigation,
    apihandlers.GradeHandler: ours.Grade,
    apihandlers.AssignmentHandler: ours.Assignment,
    apihandlers.StudentHandler: ours.Student,
    apihandlers.AutogradeHandler: ours.Autograde,
}


def application(workspace: Workspace, token: str) -> web.Application:
    """The pages and their API. Whatever is not listed here does not exist."""
    served = {stock: type(stock.__name__, (ours.Guarded, stock), {}) for stock in _KEPT} | _REPLACED
    routes: list[Any] = [
        (route[0], served[route[1]])
        for route in (*handlers.default_handlers, *apihandlers.default_handlers)
        if route[1] in served
    ]
    routes += [
        (r"/", ours.Home),
        (r"/formgrader/submissions/([^/]+)/(next_unmarked)", ours.Navigation),
        (r"/formgrader/api/assignment/([^/]+)/(?:[^/]+/)?(\w+)", ours.Button),
        (r"/formgrader/static/(.*)", web.StaticFileHandler, {"path": handlers.static_path}),
        (r"/jeton/(.*)", web.StaticFileHandler, {"path": str(_STATIC)}),
        (r".*", ours.Missing),
    ]
    for name in ("tornado.access", "tornado.general"):  # They would print a wrong token.
        logging.getLogger(name).setLevel(logging.ERROR)
    identity = IdentityProvider(token=token)
    extension = _Extension(workspace)
    stock_pages = _Pages(handlers.template_path)
    pages = [FileSystemLoader(_TEMPLATES), PrefixLoader({"stock": stock_pages}), stock_pages]
    return web.Application(
        routes,
        base_url="/",
        identity_provider=identity,
        authorizer=AllowAllAuthorizer(identity_provider=identity),
        cookie_secret=secrets.token_bytes(32),
        xsrf_cookies=True,
        allow_remote_access=False,
        allow_unauthenticated_access=False,
        jeton_workspace=workspace,
        nbgrader_formgrader=extension,
        nbgrader_authenticator=Authenticator(parent=extension),
        nbgrader_gradebook=Gradebook(database_url(workspace), workspace.name),
        nbgrader_jinja2_env=Environment(loader=ChoiceLoader(pages), autoescape=True),
        nbgrader_exporter=HTMLExporter(
            template_name="formgrade",
            template_file="submission.html.j2",
            extra_template_basedirs=[handlers.template_path],
            extra_template_paths=[str(_TEMPLATES), handlers.template_path],
            exclude_input_prompt=True,
            exclude_output_prompt=True,
        ),
        nbgrader_bad_setup=False,
    )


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
