"""A student's own pages: labs, hand-ins, feedback, solutions and requests."""

import asyncio
from datetime import UTC, datetime
from urllib.parse import quote

from tornado.httputil import HTTPFile, HTTPInputError, parse_body_arguments

from jeton.course.messages import say
from jeton.reports.feedback import TIME_FORMATS, feedback_page
from jeton.web import own_work
from jeton.web.errors import HttpError
from jeton.web.handler import public_origin
from jeton.web.student_handler import StudentHandler, UploadHandler
from jeton.web.uploads import read_hand_in


class PersonalHandler(StudentHandler):
    """What a student's pages share."""

    def home(self, lab: str, query: str) -> None:
        """Redirect to a lab's section of the home page."""
        self.redirect(f"{self.site.prefix}/?{query}#{quote(lab)}", status=303)

    def download(self, name: str, kind: str, content: bytes) -> None:
        """Send content as a file to save."""
        self.set_header("Content-Type", kind)
        self.set_header("Content-Disposition", f"attachment; filename*=UTF-8''{quote(name)}")
        self.write(content)


class PersonalPage(PersonalHandler):
    """The home page, with a section for each lab."""

    def admit(self) -> None:
        if self.visitor.staff:
            self.redirect(f"{self.site.prefix}/marking")
        else:
            super().admit()

    async def get(self) -> None:
        config = self.service.config
        zone, form = config.workspace.cohort.zone, TIME_FORMATS[self.language]
        receipt = self.get_query_argument("receipt", "")
        page = self.page(
            "personal.html",
            student=config.roster[self.student],
            labs=await asyncio.to_thread(own_work.own_labs, self.service, self.student, receipt),
            quota=config.workspace.cohort.checks_per_day,
            now=datetime.now(UTC),
            when=lambda time: time.astimezone(zone).strftime(form),
            new_receipt=receipt,
        )
        self.write(page)


class LabDownload(PersonalHandler):
    """Sends a lab's folder as a zip."""

    pace = "download"

    async def get(self, name: str) -> None:
        lab = await self.lab(name)
        seen_at = public_origin(self.request) + self.site.prefix
        address = self.service.config.workspace.cohort.server or seen_at
        content = await asyncio.to_thread(own_work.lab_archive, lab, address)
        self.download(f"{name}.zip", "application/zip", content)


class UploadForm(UploadHandler, PersonalHandler):
    """Hands in the files of the upload form."""

    pace = "hand-in"

    async def post(self, name: str) -> None:
        async with self.body() as (body, came):
            await self._hand_in(name, body, came)

    async def _hand_in(self, name: str, body: bytes, came: datetime) -> None:
        parts: dict[str, list[HTTPFile]] = {}
        try:
            kind = self.request.headers.get("Content-Type", "")
            await asyncio.to_thread(parse_body_arguments, kind, body, {}, parts)
        except HTTPInputError:
            parts = {}
        files = parts.get("files", [])
        notebooks = [file for file in files if ".ipynb" in file.filename.lower()] or files
        if len(notebooks) != 1:
            raise HttpError(
                400, say("Choose one notebook, with any files of your own that it uses.")
            )
        own = {file.filename: file.body for file in files if file is not notebooks[0]}
        upload, _ = await asyncio.to_thread(
            read_hand_in, self.service.config, name, notebooks[0].body, notebooks[0].filename, own
        )
        hand_in = self.service.hand_in
        receipt = await asyncio.to_thread(hand_in, name, self.student, upload.files, came)
        self.home(name, f"receipt={receipt.id}")


class AttemptDownload(PersonalHandler):
    """Sends back the notebook behind a receipt."""

    pace = "download"

    async def get(self, name: str, receipt: str) -> None:
        content = await asyncio.to_thread(
            own_work.handed_in_notebook, self.service, name, self.student, receipt
        )
        self.download(f"{name}-{receipt}.ipynb", "application/x-ipynb+json", content)


class FeedbackPage(PersonalHandler):
    """Renders the student's feedback from the records."""

    async def get(self, name: str) -> None:
        lab = await self.lab(name)
        standing = await asyncio.to_thread(
            own_work.released_standing, self.service, lab, self.student
        )
        self.write(await asyncio.to_thread(feedback_page, lab.bundle, standing))


class SolutionDownload(PersonalHandler):
    """Sends the published solution."""

    pace = "download"

    async def get(self, name: str) -> None:
        lab = await self.lab(name)
        content = await asyncio.to_thread(own_work.solution, self.service, lab, self.student)
        self.download(f"{name}-solution.ipynb", "application/x-ipynb+json", content)


class RequestForm(PersonalHandler):
    """Stores a regrade request."""

    pace = "request"

    async def post(self, name: str) -> None:
        lab = await self.lab(name)
        asked = (self.get_body_argument(field, "") for field in ("question", "text"))
        await asyncio.to_thread(own_work.ask_again, self.service, lab, self.student, *asked)
        self.home(name, "asked")


ROUTES = [
    (r"/?", PersonalPage),
    (r"/labs/([^/]+)/download", LabDownload),
    (r"/labs/([^/]+)/upload", UploadForm),
    (r"/labs/([^/]+)/receipts/([^/]+)", AttemptDownload),
    (r"/labs/([^/]+)/feedback", FeedbackPage),
    (r"/labs/([^/]+)/solution", SolutionDownload),
    (r"/labs/([^/]+)/requests", RequestForm),
]
