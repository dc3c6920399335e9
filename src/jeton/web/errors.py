"""Telling a student why a request was not carried out."""

from jeton.course.messages import Message
from jeton.errors import JetonError


class HttpError(JetonError):
    """It cost the student nothing. `status` is HTTP's."""

    def __init__(self, status: int, why: Message, retry_seconds: int = 0) -> None:
        super().__init__(str(why))
        self.status = status
        self.why = why
        self.retry_seconds = retry_seconds
