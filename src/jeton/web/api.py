"""The routes that `labkit` calls. docs/server.md gives their JSON."""

import asyncio
import secrets
from dataclasses import dataclass
from typing import Any

from jeton.course.messages import say
from jeton.web.errors import HttpError
from jeton.web.student_handler import StudentHandler, UploadHandler
from jeton.web.uploads import read_hand_in, read_upload

PATIENCE_SECONDS = 20
"""A request that takes longer is answered with 202, before a proxy gives up on it."""
KEPT_SECONDS = 300


@dataclass(frozen=True)
class Pending:
    student: str
    answer: asyncio.Future[dict[str, Any]]


class Patient(StudentHandler):
    @property
    def pending(self) -> dict[str, Pending]:
        pending: dict[str, Pending] = self.settings["jeton_pending"]
        return pending

    async def answer_with(self, answer: asyncio.Future[dict[str, Any]], key: str = "") -> None:
        await asyncio.wait([answer], timeout=PATIENCE_SECONDS)
        if answer.done():
            self.write(answer.result())
            return
        if not key:
            pending, loop = self.pending, asyncio.get_running_loop()
            pending[key := secrets.token_hex(12)] = Pending(self.student, answer)
            answer.add_done_callback(lambda _: loop.call_later(KEPT_SECONDS, pending.pop, key))
            answer.add_done_callback(lambda _: answer.cancelled() or answer.exception())
        self.set_status(202)
        self.set_header("Location", f"{self.site.prefix}/api/v1/pending/{key}")
        self.write({"waiting": True})


class CheckCall(UploadHandler, Patient):
    pace = "check"

    async def post(self, name: str) -> None:
        lab, only = await self.lab(name), self.get_query_argument("question", "")
        async with self.body() as (body, _):
            upload = await asyncio.to_thread(read_upload, lab, self._limits, body)
        checking = self.service.checker.check(lab, self.student, upload, only)
        del upload, body  # They would stay in memory while the check waits.
        await self.answer_with(asyncio.ensure_future(checking))


class SearchCall(Patient):
    async def post(self, name: str) -> None:
        lab, only = await self.lab(name), self.get_query_argument("question", "")
        searching = self.service.checker.search(lab, self.student, only)
        await self.answer_with(asyncio.ensure_future(searching))


class PendingCall(Patient):
    async def get(self, key: str) -> None:
        if key not in self.pending or self.pending[key].student != self.student:
            raise HttpError(404, say("There is no such check. Run it again."))
        await self.answer_with(self.pending[key].answer, key)


class SubmissionCall(UploadHandler):
    pace = "hand-in"

    async def post(self, name: str) -> None:
        service, student = self.service, self.student
        async with self.body() as (body, came):
            upload, missing = await asyncio.to_thread(read_hand_in, service.present, name, body)
            files = upload.files
            may_ask = bool(self.get_query_argument("ask", ""))
            if may_ask and await asyncio.to_thread(
                service.would_replace_late, name, student, files
            ):
                why = say(
                    "The deadline has passed. New work is late, and replaces what you handed in "
                    "before."
                )
                self.write({"question": self.worded(why)})
                return
            receipt = await asyncio.to_thread(service.hand_in, name, student, files, came)
        time = receipt.time.astimezone(service.present.workspace.cohort.zone)
        self.write(
            {
                "receipt": receipt.id,
                "time": time.isoformat(),
                "late": receipt.late,
                "student": student,
                "files": list(files),
                "missing": missing,
            }
        )


class WhoCall(StudentHandler):
    def get(self) -> None:
        self.write({"student": self.student, "cohort": self.site.opened.name})


ROUTES = [
    (r"/api/v1/labs/([^/]+)/checks", CheckCall),
    (r"/api/v1/labs/([^/]+)/searches", SearchCall),
    (r"/api/v1/labs/([^/]+)/submissions", SubmissionCall),
    (r"/api/v1/pending/([^/]+)", PendingCall),
    (r"/api/v1/me", WhoCall),
]
