"""Where `jeton review` answers otherwise than stock formgrader."""
# mypy: disable-error-code="misc"

import asyncio
import hashlib
import json
import math
from typing import Any

import nbformat
from nbgrader.api import MissingEntry
from nbgrader.server_extensions.formgrader import apihandlers, handlers
from nbgrader.server_extensions.formgrader.base import BaseHandler
from sqlalchemy import text
from tornado.web import HTTPError

from jeton.course import Workspace
from jeton.course.store.records import Records, open_records
from jeton.course.students.roster import Student as Person
from jeton.course.text import readable
from jeton.errors import JetonError
from jeton.workflow.grade import grade
from jeton.workflow.status import ClassSheet

_POLICY = (
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; script-src 'self'"
)
_BUTTONS = {
    "assign": "A release must pass the gate. Run `jeton release {lab}{cohort}`.",
    "release": "Run `jeton release {lab}{cohort}`. For the exchange, see docs/collecting.md.",
    "unrelease": "To replace a release, run `jeton release {lab}{cohort}` again.",
    "collect": "Run `jeton collect {lab}{cohort}`, which keeps every attempt.",
    "generate_feedback": "Run `jeton export {lab}{cohort}`. It rebuilds the feedback pages with "
    "your marks and comments, and without the rubrics.",
    "release_feedback": "Run `jeton export {lab}{cohort}` first, so that the pages hold your "
    "marks. For the exchange, see docs/collecting.md.",
}


def refusal(status: int, message: str) -> HTTPError:
    return HTTPError(status, "%s", message)


class Guarded(BaseHandler):
    """Every handler: it needs the token, loads nothing from elsewhere and remembers no row."""

    content_security_policy = f"{_POLICY} 'unsafe-inline'"

    @property
    def workspace(self) -> Workspace:
        """With the settings as they are now."""
        opened = self.settings["jeton_workspace"]
        return Workspace.open(opened.root, opened.name)

    def set_default_headers(self) -> None:
        super().set_default_headers()
        self.set_header("Cache-Control", "no-store")
        self.set_header("Referrer-Policy", "same-origin")
        if self.request.path.startswith("/formgrader/api/"):  # Or JSON would be read as HTML.
            self.set_header("Content-Type", "text/plain; charset=utf-8")

    def get_login_url(self) -> str:
        raise refusal(403, "Open the address that `jeton review` printed, with its token.")

    def write_error(self, status_code: int, **details: Any) -> None:
        error = details.get("exc_info", [None, None])[1]
        if isinstance(error, HTTPError) and error.log_message:
            message = error.log_message % error.args
        else:
            message = str(error) if isinstance(error, JetonError) else self._reason
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(message)

    def on_finish(self) -> None:
        self.gradebook.db.remove()  # `jeton grade` may write before the next request.


class Missing(Guarded):
    def get(self) -> None:
        raise refusal(404, "Not here. `jeton review` opens no file and runs no notebook.")

    post = put = get


class Home(Guarded):
    """The list of labs. A lab has one notebook, so its page is that notebook's."""

    def get(self, lab: str = "") -> None:
        self.redirect("/formgrader/gradebook" + (f"/{lab}/{lab}" if lab else ""))


def fingerprints(records: Records, lab: str, student: str) -> dict[str, str]:
    """By question, a digest of what a person who marks it has seen, its present mark included."""
    report = records.record(lab, student).report
    questions = report.questions if report else []
    marks = records.marks(lab, student, {q.name: [] for q in questions})
    seen = {
        q.name: [
            q.answer.split(),
            q.points,
            q.max_points,
            marks[q.name].manual,
            marks[q.name].extra,
        ]
        for q in questions
    }
    return {name: hashlib.sha256(json.dumps(v).encode()).hexdigest() for name, v in seen.items()}


class Submission(Guarded):
    """The page to mark on. It holds students' text, so no inline script may run in it."""

    content_security_policy = _POLICY

    def get(self, submission_id: str) -> None:
        try:
            submission = self.gradebook.find_submission_notebook_by_id(submission_id)
        except MissingEntry:
            raise refusal(404, "The gradebook has no such submission.") from None
        workspace, lab, student_id = self.workspace, submission.name, submission.student.id
        sheet = ClassSheet(workspace, lab)
        student = sheet.students.get(student_id, Person(student_id))
        with open_records(workspace) as records:
            report = records.record(lab, student_id).report
            seen = fingerprints(records, lab, student_id)
            standing = sheet.standing(records, student, sheet.work_digest(student_id))
        if report is None or not (path := workspace.autograded(student_id, lab)).is_file():
            raise refusal(404, f"The graded notebook is missing. Run `jeton grade {lab}`.")
        places = self.api.get_notebook_submission_indices(lab, lab)
        notes = set(map(str, report.notes))  # The notebook begins with these.
        page = {
            "lab": lab,
            "submission": submission_id,
            "number": places[submission_id] + 1,
            "total": len(places),
            "student": student,
            "flags": [flag for flag in standing.flags if flag not in notes],
            "questions": report.questions,
            "seen": seen,
        }
        self.xsrf_token  # noqa: B018 - reading it sets the cookie that saving needs
        try:
            notebook = nbformat.read(path, 4)
        except (ValueError, AttributeError, nbformat.ValidationError):
            again = f"jeton grade {lab} --student {student_id} --force"
            raise refusal(404, f"The graded notebook is damaged. Run `{again}`.") from None
        self.write(readable(self.exporter.from_notebook_node(notebook, {"jeton": page})[0]))


class Navigation(Guarded, handlers.SubmissionNavigationHandler):
    def _next_unmarked(self, lab: str, notebook: str, submission: Any) -> Any:
        others = self.gradebook.notebook_submissions(notebook, lab)
        waiting = [s for s in others if s.needs_manual_grade and s.id != submission.id]
        ids = [s.id for s in self.api._filter_existing_notebooks(lab, waiting)]
        if not ids:
            return self._assignment_notebook_list_url(lab, notebook)
        return self._submission_url(min(ids, key=lambda other: (other < submission.id, other)))


class Grade(Guarded, apihandlers.GradeHandler):
    """Saves a mark, unless the question was regraded or marked since the page last saw it."""

    def put(self, grade_id: str) -> None:
        db = self.gradebook.db
        db.execute(text("BEGIN IMMEDIATE"))
        try:
            row = self.gradebook.find_grade_by_id(grade_id)
        except MissingEntry:
            raise refusal(404, "This question is no longer in the lab. Reload the page.") from None
        records = Records(db.connection().connection.driver_connection)
        lab, student = row.notebook.name, row.student.id
        now = fingerprints(records, lab, student)
        if self.request.headers.get("X-Jeton-Seen", "") != now.get(row.name):
            raise refusal(
                409,
                f"`{row.name}` changed while this page was open: it was regraded, "
                "or someone else marked it. Reload the page.",
            )
        body = self.get_json_body()
        for field, most in (("manual_score", row.max_score), ("extra_credit", math.inf)):
            if body.get(field) is not None and not 0 <= float(body[field]) <= most:
                raise refusal(400, f"{body[field]} is not a possible mark for `{row.name}`.")
        # The next save must know this very mark, so it is read before another marker can write.
        row.manual_score, row.extra_credit = body.get("manual_score"), body.get("extra_credit")
        db.flush()
        saved = fingerprints(records, lab, student)[row.name]
        super().put(grade_id)
        self.set_header("X-Jeton-Seen", saved)


class Assignment(Guarded, apihandlers.AssignmentHandler):
    def put(self, lab: str) -> None:
        raise refusal(400, "Labs and deadlines are set in `course_config.py`.")


class Student(Guarded, apihandlers.StudentHandler):
    def put(self, student: str) -> None:
        raise refusal(400, "Students are read from the roster that `course_config.py` names.")


class Autograde(Guarded):
    """`jeton grade LAB --student ID --force`."""

    async def post(self, lab: str, student: str) -> None:
        try:
            run = await asyncio.to_thread(grade, self.workspace, lab, [student], force=True)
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
        advice = _BUTTONS[action].format(lab=lab, cohort=f" --cohort {self.workspace.name}")
        self.write(json.dumps({"success": False, "log": f"Nothing was changed. {advice}"}))
