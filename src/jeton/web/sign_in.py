"""Who a request comes from, and the sign-in of `jeton review`, which has one token for its run."""

import getpass
import secrets
from dataclasses import dataclass
from typing import Protocol
from urllib.parse import unquote

from tornado.web import RequestHandler

from jeton.course.text import readable

NAME_COOKIE = "jeton_marker"
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")


@dataclass(frozen=True)
class Visitor:
    name: str
    """What their marks are recorded under."""
    staff: bool
    by_cookie: bool = True
    """If so, a request that writes must also have the XSRF token."""
    may_rename: bool = False


class SignIn(Protocol):
    @property
    def advice(self) -> str:
        """What to tell someone who is not signed in."""

    async def visitor(self, handler: RequestHandler) -> Visitor | None:
        """None for a unprivileged. It may also finish the request, with a redirect for instance."""


class TokenSignIn:
    """Whoever has the one token is staff, under their login name or one that they choose."""

    advice = (
        "Open the address that `jeton review` printed, with its token. Each run has a new one, so "
        "a page from an earlier run is signed out."
    )

    def __init__(self, token: str) -> None:
        self._token = token.encode()

    async def visitor(self, handler: RequestHandler) -> Visitor | None:
        request = handler.request
        if request.host_name not in _LOOPBACK:
            return None
        cookie = f"jeton-{request.host.rpartition(':')[2].strip('[]')}"  # Ports share cookies.
        header = request.headers.get("Authorization", "").partition(" ")[2]
        given = header or handler.get_query_argument("token", "")
        by_token = secrets.compare_digest(given.encode(), self._token)
        if by_token:
            handler.set_signed_cookie(cookie, "staff", httponly=True, samesite="Lax")
        elif not handler.get_signed_cookie(cookie):
            return None
        chosen = " ".join(readable(unquote(handler.get_cookie(NAME_COOKIE) or "")).split())[:60]
        return Visitor(chosen or _login(), staff=True, by_cookie=not by_token, may_rename=True)


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "staff"
