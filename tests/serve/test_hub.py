"""As a service of a real JupyterHub, set up with the lines of docs/jupyterhub.md."""

import json
import os
import re
import secrets
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress

import httpx
import pytest
from adoption.environments import environment
from courses import REPOSITORY
from serve.servers import JETON, standing, until

pytestmark = pytest.mark.installation

# A user's "server" hands in with what the hub put in its environment, and then waits to be stopped.
SPAWNED = (
    "import os, sys, time; os.chdir({folder!r}); sys.path.insert(0, '.'); import labkit; "
    "labkit.hand_in(); time.sleep(5)"
)
FOR_THE_TEST = """
c.JupyterHub.bind_url = "http://127.0.0.1:{0}"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{1}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{2}"
c.JupyterHub.authenticator_class = "dummy"
c.Authenticator.allow_all = True
c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = {home!r}
c.Spawner.cmd = {command!r}
c.JupyterHub.tornado_settings = {{"slow_spawn_timeout": 0}}
c.JupyterHub.services.append({{"name": "tester", "api_token": {admin!r}}})
c.JupyterHub.load_roles.append({{"name": "admin", "services": ["tester"]}})
"""


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in held]


@pytest.fixture
def hub(toy, tmp_path):
    programs = environment(tmp_path / "env", "jupyterhub", "configurable-http-proxy")
    ports, admin = free_ports(4), secrets.token_hex(16)
    url = f"http://127.0.0.1:{ports[0]}"
    config = re.search(
        r"```python\n(.*?)```", (REPOSITORY / "docs/jupyterhub.md").read_text(), re.S
    )[1]
    for ours, theirs in {
        "/srv/course/.venv/bin/jeton": JETON,
        "/srv/course": toy.root,
        "https://hub.example.org": url,
        "127.0.0.1:8800": f"127.0.0.1:{ports[3]}",
        "spring": "demo",
        '"user": "jeton",': "",
    }.items():
        config = config.replace(ours, str(theirs))
    folder = toy.workspace.release("toy")
    (folder / "toy.ipynb").write_text(json.dumps(toy.notebook("s01")))
    command = [sys.executable, "-c", SPAWNED.format(folder=str(folder))]
    config += FOR_THE_TEST.format(*ports, home=str(tmp_path / "home"), command=command, admin=admin)
    (tmp_path / "jupyterhub_config.py").write_text(config)
    with (tmp_path / "hub.log").open("w") as log:
        process = subprocess.Popen(
            [programs / "jupyterhub"],
            cwd=tmp_path,
            env=os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"},
            stdout=log,
            stderr=log,
        )

    def client(token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=60)

    def is_up():
        assert process.poll() is None, (tmp_path / "hub.log").read_text()
        with suppress(httpx.TransportError), client() as http:
            return http.get("/services/jeton/api/v1/me").status_code == 401

    try:
        until(is_up)
        yield client, client(admin)
    finally:
        process.terminate()
        process.wait()


def test_students_and_assistants_sign_in_through_the_hub(hub, toy):
    client, admin = hub

    def log_in(name, page="/services/jeton/"):
        browser = client()
        form = browser.get(page, follow_redirects=True)
        assert form.url.path == "/hub/login"
        fields = {"username": name, "password": "x", "_xsrf": browser.cookies["_xsrf"]}
        return browser, browser.post(form.url, data=fields, follow_redirects=True)

    browser, home = log_in("s01")
    assert home.url.path == "/services/jeton/" and "(s01)" in home.text
    assert browser.get("/services/jeton/marking").status_code == 403
    assert "You are <bdi>ada</bdi>" in log_in("ada", "/services/jeton/marking")[1].text
    assert "class list" in log_in("mallory")[1].text
    assert client().get("/services/jeton/oauth_callback?code=x&state=y").status_code == 403

    narrow = admin.post("/hub/api/users/s01/tokens", json={"scopes": ["read:users:name!user"]})
    for token in (narrow.json()["token"], "0" * 32):
        assert client(token).get("/services/jeton/api/v1/me").status_code == 401

    admin.post("/hub/api/users/s01/server").raise_for_status()
    until(lambda: standing(toy, "s01").state != "absent")
    assert "receipt " in browser.get("/services/jeton/").text
