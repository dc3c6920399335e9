"""Where our server answers otherwise than stock formgrader."""
# mypy: disable-error-code="misc"

import asyncio
import json
from typing import Literal
from urllib.parse import quote

from nbgrader.api import MissingEntry
from nbgrader.server_extensions.formgrader import apihandlers
from nbgrader.server_extensions.formgrader.base import BaseHandler
from tornado.web import HTTPError

from jeton.errors import JetonError
from jeton.marking.formgrader_saves import save_comment, save_grade, seen_of
from jeton.web.handler import POLICY, StaffHandler, refusal
from jeton.workflow.grade import grade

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


class Guarded(StaffHandler, BaseHandler):
    """A handler of formgrader's, behind our sign-in. It remembers no row."""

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
        desk = self.site.desk(self._found(key)["assignment"])
        self.set_header(SEEN, await asyncio.to_thread(seen_of, desk, key))
        self.write(json.dumps(self._found(key)))

    async def put(self, key: str) -> None:
        desk, body = self.site.desk(self._found(key)["assignment"]), self.json_body()
        save = save_grade if self._kind == "grade" else save_comment
        seen = self.request.headers.get(SEEN, "")
        self.set_header(
            SEEN, await asyncio.to_thread(save, desk, self.visitor.name, key, seen, body)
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
    def put(self, lab: str) -> None:
        raise refusal(400, "Labs and deadlines are set in `course_config.py`.")


class StudentRoute(Guarded, apihandlers.StudentHandler):
    def put(self, student: str) -> None:
        raise refusal(400, "Students are read from the roster that `course_config.py` names.")


class Autograde(Guarded):
    """`jeton grade LAB --student ID --force`."""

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
