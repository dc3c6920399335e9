"""A client for JupyterHub's REST API, which signs people in when Jeton runs as a hub service."""

import hashlib
import json
import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote, urlencode, urlsplit

from tornado.httpclient import AsyncHTTPClient, HTTPClientError
from tornado.web import RequestHandler

from jeton.errors import UsageError
from jeton.web.handler import refusal

TRUSTED_SECONDS = 30
"""How long the hub's answer about a token is cached."""
_STATE = "jeton-hub-state"
_NEEDED = ("API_URL", "API_TOKEN", "SERVICE_NAME")


@dataclass(frozen=True)
class HubUser:
    name: str
    groups: tuple[str, ...]


class Hub:
    """The hub that started this service, as its `JUPYTERHUB_*` variables describe it."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        given = {
            n.removeprefix("JUPYTERHUB_"): v for n, v in environment.items() if "JUPYTERHUB_" in n
        }
        if missing := [f"JUPYTERHUB_{name}" for name in _NEEDED if not given.get(name)]:
            raise UsageError(
                f"A service of JupyterHub needs `{missing[0]}` set. See docs/server.md."
            )
        name = given["SERVICE_NAME"]
        self.prefix = given["SERVICE_PREFIX"].rstrip("/")
        self.listen = given.get("SERVICE_URL", "")
        self.url = f"{given.get('HOST', '')}{given.get('BASE_URL', '/')}hub/"
        self._api, self._secret = given["API_URL"].rstrip("/"), given["API_TOKEN"]
        self._client = {
            "client_id": given.get("CLIENT_ID", f"service-{name}"),
            "redirect_uri": given.get("OAUTH_CALLBACK_URL") or f"{self.prefix}/oauth_callback",
        }
        own_host = urlsplit(self._client["redirect_uri"]).hostname
        self.has_subdomains = own_host not in (None, urlsplit(self.url).hostname)
        self._scopes = {"access:services", f"access:services!service={name}"}
        self._known: dict[bytes, tuple[float, HubUser]] = {}

    async def user(self, token: str) -> HubUser | None:
        """Return the token's user, or None if it is no user's or may not reach this service."""
        key, now = hashlib.sha256(token.encode()).digest(), time.monotonic()
        self._known = {k: known for k, known in self._known.items() if known[0] > now}
        if key in self._known:
            return self._known[key][1]
        model = await self._ask("/user", headers={"Authorization": f"token {token}"})
        if model.get("kind") != "user" or self._scopes.isdisjoint(model.get("scopes", ())):
            return None
        user = HubUser(model["name"], tuple(model.get("groups", ())))
        self._known[key] = (now + TRUSTED_SECONDS, user)
        return user

    def send_to_sign_in(self, handler: RequestHandler, prefix: str) -> None:
        """Redirect the browser to the hub. `prefix` is the path that Jeton's pages are under."""
        state = secrets.token_hex(16)
        handler.set_cookie(
            _STATE,
            f"{state}.{quote(handler.request.path[:500], safe='')}",
            path=f"{prefix}/oauth_callback",
            httponly=True,
            samesite="Lax",
            max_age=3_600,
        )
        query = urlencode(self._client | {"response_type": "code", "state": state})
        handler.redirect(f"{self.url}api/oauth2/authorize?{query}")

    async def finish_sign_in(self, handler: RequestHandler, prefix: str) -> tuple[str, str]:
        """Return the browser's token and the page that it first asked for. No token: it failed."""
        state, _, page = (handler.get_cookie(_STATE) or "").partition(".")
        handler.clear_cookie(_STATE, path=f"{prefix}/oauth_callback")
        if not state or state != handler.get_query_argument("state", ""):
            return "", ""
        form = self._client | {
            "client_secret": self._secret,
            "grant_type": "authorization_code",
            "code": handler.get_query_argument("code", ""),
        }
        granted = await self._ask("/oauth2/token", method="POST", body=urlencode(form))
        ours = unquote(page).startswith(f"{prefix}/") and unquote(page).isprintable()
        return granted.get("access_token", ""), unquote(page) if ours else f"{prefix}/"

    async def _ask(self, path: str, **request: Any) -> dict[str, Any]:
        """Return the hub's JSON reply, which is empty if the hub refuses."""
        try:
            reply = await AsyncHTTPClient().fetch(
                self._api + path, follow_redirects=False, request_timeout=10, **request
            )
            return dict(json.loads(reply.body))
        except (HTTPClientError, OSError, ValueError) as error:
            if isinstance(error, HTTPClientError) and 400 <= error.code < 500:
                return {}
            raise refusal(503, "JupyterHub does not answer. Try again in a moment.") from None
