"""Measure the server's CPU time for one request, in a small and a large class that work in pairs.

    python benchmarks/growth.py [--students 200 2000] [--requests 20]

It uses the toy lab of the tests. Every pair has handed in and is graded. Only the server's own
process is counted, with any work that a request leaves for later; the sandboxes are not.
"""

import argparse
import csv
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import httpx
import psutil

from jeton.authoring.release import release
from jeton.authoring.samples import SampleNotebooks
from jeton.course import Workspace
from jeton.grading.frozen.bundle import open_bundle
from jeton.web.access import open_feedback
from jeton.web.links import write_links
from jeton.workflow.grade import grade

LAB = "toy"
TOY = Path(__file__).parents[1] / "tests" / "toy"
SETTINGS = 'seed=1, timezone="UTC", groups={"toy": "pairs.csv"}, deadlines={"toy": "2020-01-01"},'


def make_course(folder: Path, size: int) -> tuple[Workspace, list[str]]:
    """Return a released and graded course, and the first member of each pair."""
    shutil.copytree(TOY, folder)
    ids = [f"s{number:04}" for number in range(size)]
    roster = [f"{student},{student},Invented,{student}@example.org" for student in ids]
    pairs = [f"{student},pair {number // 2}" for number, student in enumerate(ids)]
    (folder / "rosters").mkdir()
    (folder / "rosters/demo.csv").write_text("\n".join(["id,first_name,last_name,email", *roster]))
    (folder / "pairs.csv").write_text("\n".join(["id,group", *pairs]))
    config = folder / "course_config.py"
    config.write_text(config.read_text().replace("seed=1,", SETTINGS))
    workspace = Workspace.open(folder)
    release(workspace, LAB)
    samples = SampleNotebooks(open_bundle(workspace, LAB))
    for student in ids[::2]:
        cells = samples.solution | {"why": f"What {student} thinks."}
        samples.write(workspace.submitted(student, LAB), student, cells)
    grade(workspace, LAB)
    return workspace, ids[::2]


def cpu_when_idle(server: psutil.Process) -> float:
    """Wait until the server has finished its background work. Return its CPU seconds so far."""
    before, now = -1.0, sum(server.cpu_times()[:2])
    while now - before > 0.015:
        time.sleep(1.5)
        before, now = now, sum(server.cpu_times()[:2])
    return now


class Requests:
    """Each kind of request, sent for one student."""

    def __init__(self, workspace: Workspace, url: str) -> None:
        self.http = httpx.Client(base_url=url, timeout=300, trust_env=False)
        self.samples = SampleNotebooks(open_bundle(workspace, LAB))
        self.tokens = {}
        for assistants in ([], ["marker"]):
            write_links(workspace, workspace.root / "links.csv", assistants=assistants)
            with (workspace.root / "links.csv").open() as file:
                self.tokens |= {row["id"]: row["token"] for row in csv.DictReader(file)}

    def send(self, who: str, method: str, path: str, body: object = None) -> None:
        headers = {"Authorization": f"Bearer {self.tokens[who]}"}
        content = json.dumps(body) if body else None
        reply = self.http.request(method, path, content=content, headers=headers)
        while reply.status_code == 202:
            reply = self.http.get(reply.headers["Location"], headers=headers)
        reply.raise_for_status()

    def new_notebook(self, student: str) -> object:
        cells = self.samples.solution | {"why": f"A new answer, at {time.time()}."}
        return self.samples.notebook(student, cells)

    def feedback(self, student: str) -> None:
        self.send(student, "GET", f"/labs/{LAB}/feedback")

    def check(self, student: str) -> None:
        self.send(student, "POST", f"/api/v1/labs/{LAB}/checks", self.new_notebook(student))

    def hand_in(self, student: str) -> None:
        self.send(student, "POST", f"/api/v1/labs/{LAB}/submissions", self.new_notebook(student))

    def hand_in_then_mark(self, student: str) -> None:
        self.hand_in(student)
        self.mark(student)

    def mark(self, student: str) -> None:
        self.send("marker", "POST", f"/marking/{LAB}/turn", {"page": student, "queue": "why"})


def measure(size: int, count: int) -> dict[str, float]:
    """Return the milliseconds of CPU for one request of each kind, in a class of this size."""
    with tempfile.TemporaryDirectory(prefix="jeton-benchmark-") as scratch:
        workspace, students = make_course(Path(scratch, "course"), size)
        command = [Path(sys.executable).with_name("jeton"), "serve", "--port", "0"]
        with subprocess.Popen(command, cwd=workspace.root, stdout=subprocess.PIPE) as process:
            server = psutil.Process(process.pid)

            def cost(request: Callable[[str], None]) -> float:
                request(students[-1])  # The first one fills the caches.
                start = cpu_when_idle(server)
                for student in students[:count]:
                    request(student)
                return 1000 * (cpu_when_idle(server) - start) / count

            try:
                url = next(line for line in process.stdout if line.startswith(b"http"))
                requests = Requests(workspace, url.decode().strip())
                costs = {
                    "A check": cost(requests.check),
                    "A hand-in": cost(requests.hand_in),
                    "A marking turn": cost(requests.mark),
                    "A hand-in, then a marking turn": cost(requests.hand_in_then_mark),
                }
                open_feedback(workspace, LAB)
                return costs | {"A feedback page": cost(requests.feedback)}
            finally:
                process.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, nargs=2, default=[200, 2000])
    parser.add_argument("--requests", type=int, default=20, help="of each kind")
    options = parser.parse_args()
    small, large = (measure(size, options.requests) for size in options.students)
    for kind, cost in small.items():
        print(f"{kind}: {cost:.0f} ms, then {large[kind]:.0f} ms: {large[kind] / cost:.2f} times")


if __name__ == "__main__":
    main()
