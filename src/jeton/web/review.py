"""`jeton review`: the staff side on loopback, in a server that has no kernel to offer."""

import asyncio
import logging
import secrets
import signal
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path

from tornado import web
from tornado.httpserver import HTTPServer

from jeton.course import Workspace
from jeton.db.records import back_up
from jeton.errors import JetonError, UsageError
from jeton.web.sign_in import TokenSignIn
from jeton.workflow.status import released_labs

LOOPBACK = "127.0.0.1"
BACKUP_SECONDS = 600


def review(
    workspace: Workspace, port: int, browser: bool, ready: Callable[[str, Path], None]
) -> None:
    """Serve until interrupted. Port 0 is any free one. `ready` gets the address and the backup."""
    if not released_labs(workspace):
        raise UsageError(
            f"No lab is released to the cohort `{workspace.name}`, so there is nothing to review. "
            "Name another with `--cohort`, or run `jeton release LAB`."
        )
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise UsageError(
            f"Port {port} cannot be used: {error.strerror}. Leave out `--port` to get a free one."
        ) from None
    token = secrets.token_hex(24)
    address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/?token={token}"
    # The browser is given a private file, since every user of the host can read its arguments.
    with (
        listener,
        tempfile.NamedTemporaryFile(
            "w", prefix="review-", suffix=".html", dir=workspace.folder("state")
        ) as link,
    ):
        link.write(f'<meta http-equiv="refresh" content="0;url={address}">')
        link.flush()
        backup = back_up(workspace)  # SQLite copies a whole state, even during a regrade.

        def announce() -> None:
            ready(address, backup)
            if browser:
                page = Path(link.name).as_uri()
                threading.Thread(target=webbrowser.open, args=[page], daemon=True).start()

        asyncio.run(_serve(workspace, listener, token, announce))
    back_up(workspace, if_changed=True)


def application(workspace: Workspace, token: str) -> web.Application:
    """The staff side, for whoever has `token`."""
    from jeton.web.app import build_application  # Slow, so after the refusals of `review`.

    return build_application(workspace, TokenSignIn(token))


async def keep_backing_up(workspace: Workspace, seconds: float) -> None:
    """Copy the gradebook whenever it has changed. A failure stops nobody's marking."""
    while True:
        await asyncio.sleep(seconds)
        try:
            await asyncio.to_thread(back_up, workspace, if_changed=True)
        except (JetonError, OSError) as error:
            logging.getLogger("jeton").warning("No backup was made: %s", error)


async def _serve(
    workspace: Workspace, listener: socket.socket, token: str, announce: Callable[[], None]
) -> None:
    server = HTTPServer(application(workspace, token))
    listener.setblocking(False)
    server.add_socket(listener)
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    announce()
    backups = asyncio.create_task(keep_backing_up(workspace, BACKUP_SECONDS))
    await stop.wait()
    backups.cancel()
    server.stop()
    await server.close_all_connections()
