"""What the students' routes share: their language, their refusals, and taking in an upload."""

import asyncio
import logging
import socket
from contextlib import suppress
from datetime import UTC, datetime
from types import TracebackType
from typing import Any

from tornado.web import HTTPError, stream_request_body

from jeton.course.messages import Message, say, tool_catalogue
from jeton.course.templates import templates
from jeton.course.text import readable
from jeton.errors import JetonError
from jeton.web.config_cache import OpenLab
from jeton.web.errors import HttpError
from jeton.web.handler import SiteHandler
from jeton.web.service import Service
from jeton.web.uploads import most_bytes, too_large

DRAIN_SECONDS = 10
MOST_UPLOADS = 8
"""From one student at one time."""
_draining: set[asyncio.Task[None]] = set()


class StudentHandler(SiteHandler):
    """No route takes a student's id: it is always the visitor's own."""

    pace = "page"

    @property
    def service(self) -> Service:
        service: Service = self.settings["jeton_service"]
        return service

    @property
    def student(self) -> str:
        return self.visitor.name

    @property
    def language(self) -> str:
        return self.service.present.workspace.cohort.language

    async def prepare(self) -> None:
        await super().prepare()
        if self.current_user:
            self.admit()

    def admit(self) -> None:
        if self.visitor.staff:
            raise HttpError(403, say("This is for students. Try it with a student's link."))
        self.service.pace(self.student, self.pace)

    async def lab(self, name: str) -> OpenLab:
        return await asyncio.to_thread(self.service.present.lab, name)

    def worded(self, message: Message) -> str:
        text = tool_catalogue(self.language).get(message.text, message.text)
        return str(Message.model_construct(text=text, values=message.values))

    def page(self, template: str, **values: Any) -> str:
        page = templates("jeton.web", self.language).get_template(template)
        return readable(page.render(self.page_values() | values))

    def log_exception(
        self,
        typ: type[BaseException] | None,
        value: BaseException | None,
        tb: TracebackType | None,
    ) -> None:
        if isinstance(value, JetonError) and not isinstance(value, HttpError):
            logging.getLogger("jeton").warning("%s", value)
        super().log_exception(typ, value, tb)

    def write_error(self, status_code: int, **details: Any) -> None:
        """Staff's errors name files and other students, so they stay in the server's log."""
        error = details.get("exc_info", [None, None])[1]
        if isinstance(error, HttpError):
            self.set_status(error.status)
            if error.retry_seconds:
                self.set_header("Retry-After", error.retry_seconds)
            message = self.worded(error.why)
        elif isinstance(error, HTTPError):
            message = error.log_message % error.args if error.log_message else self._reason
        else:
            self.set_status(503 if isinstance(error, JetonError | OSError) else 500)
            message = self.worded(
                say(
                    "The server could not do this. Try again, and tell your instructor if it lasts."
                )
            )
        if self.get_status() == 401:
            self.set_header("WWW-Authenticate", "Bearer")
        if "/api/v1/" in self.request.path:
            self.finish({"error": readable(message)})
        else:
            self.finish(self.page("declined.html", message=message, known=bool(self.current_user)))


@stream_request_body
class UploadHandler(StudentHandler):
    """The sender, the rate and the size are checked before the body is read."""

    def initialize(self) -> None:
        self._chunks: list[bytes] = []
        self._size = 0
        self._counted = False

    async def prepare(self) -> None:
        await super().prepare()
        self._limits = self.service.present.workspace.course.limits
        declared = self.request.headers.get("Content-Length", "0")
        if declared.isdecimal() and (
            len(declared) > 12 or int(declared) > most_bytes(self._limits)
        ):
            raise too_large(self._limits)
        if self.current_user:
            if self.service.uploading[self.student] >= MOST_UPLOADS:
                raise HttpError(
                    429, say("Several uploads of yours are under way. Let them end."), 5
                )
            self.service.uploading[self.student] += 1
            self._counted = True
        self.request.connection.set_max_body_size(2**40)  # type: ignore[union-attr]

    def data_received(self, chunk: bytes) -> None:
        self._size += len(chunk)
        if self._size <= most_bytes(self._limits):
            self._chunks.append(chunk)
        elif self._chunks:
            self._chunks.clear()
            self.send_error(413, exc_info=(HttpError, too_large(self._limits), None))

    def take_body(self) -> tuple[bytes, datetime]:
        """The body, and the time at which the last of it came."""
        if self._size > most_bytes(self._limits):
            raise too_large(self._limits)
        body, self._chunks = b"".join(self._chunks), []
        return body, datetime.now(UTC)

    def on_finish(self) -> None:
        if self._counted:
            self.service.uploading[self.student] -= 1
        self._counted = False

    def on_connection_close(self) -> None:
        self.on_finish()
        super().on_connection_close()

    def write_error(self, status_code: int, **details: Any) -> None:
        """Closing on a client that is still sending would make it lose the answer."""
        stream = getattr(self.request.connection, "stream", None)
        if stream and not stream.closed() and not self.request._body_future.done():
            self.set_header("Connection", "close")
            _draining.add(task := asyncio.create_task(_drain(stream.socket.dup())))
            task.add_done_callback(_draining.discard)
        super().write_error(status_code, **details)


async def _drain(connection: socket.socket) -> None:
    with connection, suppress(OSError):
        await asyncio.sleep(0.05)  # Tornado has let go of it by then.
        async with asyncio.timeout(DRAIN_SECONDS):
            while await asyncio.get_running_loop().sock_recv(connection, 1 << 18):
                await asyncio.sleep(0)
