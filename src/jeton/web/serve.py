"""`jeton serve`: the students' side and the staff's, in one process."""

import asyncio
import logging
import os
import signal
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from urllib.parse import urlsplit

from filelock import FileLock, Timeout
from tornado import web
from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets

from jeton.course import Workspace
from jeton.db.records import back_up
from jeton.errors import JetonError, UsageError
from jeton.web import api, entry, personal
from jeton.web.app import build_application
from jeton.web.hub import Hub
from jeton.web.links import DEFAULT_PORT
from jeton.web.review import BACKUP_SECONDS, LOOPBACK, keep_backing_up
from jeton.web.service import Service

FORM_BYTES = 1_000_000
"""Of any request but an upload."""
BODY_SECONDS = 300


def application(service: Service, hub: Hub | None = None) -> web.Application:
    """It is served under the hub's prefix, or else under the path of the setting `server`."""
    workspace = service.present.workspace
    prefix = hub.prefix if hub else urlsplit(workspace.cohort.server or "").path
    routes = [*entry.ROUTES, *api.ROUTES, *personal.ROUTES]
    keeper = entry.Authenticator(service, prefix, hub)
    return build_application(
        workspace, keeper, prefix, routes, jeton_service=service, jeton_pending={}
    )


def serve(
    workspace: Workspace, host: str | None, port: int | None, ready: Callable[[str], None]
) -> None:
    """Serve until interrupted. Port 0 is any free one. `ready` gets the address."""
    hub = Hub(os.environ) if _is_a_service() else None
    if hub and not hub.has_subdomains:
        logging.getLogger("jeton").warning(entry.NO_SUBDOMAINS)
    told = urlsplit(hub.listen if hub else "")
    host = host or told.hostname or LOOPBACK
    port = (told.port or DEFAULT_PORT) if port is None else port
    if not workspace.gradebook.exists():
        raise UsageError(
            f"No lab is released to the cohort `{workspace.name}`, so there is nothing to serve. "
            "Name another with `--cohort`, or run `jeton release LAB`."
        )
    try:
        alone = FileLock(workspace.folder("state") / "server.lock").acquire(blocking=False)
    except Timeout:
        raise JetonError(f"`jeton serve` is already running for `{workspace.name}`.") from None
    with alone, closing(Service(workspace)) as service:
        service.present.roster  # noqa: B018 - A broken one stops the start.
        try:
            listeners = bind_sockets(port, host, backlog=1_024)
        except OSError as error:
            raise UsageError(
                f"Port {port} of `{host}` cannot be used: {error.strerror}. Give another with "
                "`--port` or `--host`."
            ) from None
        back_up(workspace, if_changed=True)
        app = application(service, hub)
        place = f"[{host}]" if ":" in host else host
        address = f"http://{place}:{listeners[0].getsockname()[1]}{app.settings['base_url']}"
        asyncio.run(_serve(service, app, listeners, lambda: ready(address)))
    back_up(workspace, if_changed=True)


def _is_a_service() -> bool:
    """A user's own server on a hub has a prefix too."""
    return "/services/" in os.environ.get("JUPYTERHUB_SERVICE_PREFIX", "")


async def _serve(
    service: Service,
    app: web.Application,
    listeners: list[socket.socket],
    announce: Callable[[], None],
) -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    # Markers' requests may each wait for the gradebook, and must leave threads for hand-ins.
    loop.set_default_executor(ThreadPoolExecutor(32))
    server = HTTPServer(app, xheaders=True, max_body_size=FORM_BYTES, body_timeout=BODY_SECONDS)
    server.add_sockets(listeners)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        loop.add_signal_handler(number, stop.set)
    service.start()
    chores = [
        asyncio.create_task(asyncio.to_thread(service.warm_up)),
        asyncio.create_task(keep_backing_up(service.present.workspace, BACKUP_SECONDS)),
    ]
    announce()
    while not stop.is_set():
        with suppress(TimeoutError):
            await asyncio.wait_for(stop.wait(), 60)
        await asyncio.to_thread(service.tidy)
    for chore in chores:
        chore.cancel()
    server.stop()
    await server.close_all_connections()
