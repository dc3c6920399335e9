"""`jeton serve` on lab 1: a check's latency and memory, stock nbgrader, and a rush of hand-ins."""

import argparse
import csv
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path

import httpx
import psutil
from classroom import LAB, course_with_class, released_course
from stock import time_stock

from jeton.authoring.samples import SampleNotebooks
from jeton.grading.frozen.bundle import open_bundle
from jeton.web.links import write_links


class Crowd:
    """The students, each with a notebook that is new at every sending."""

    def __init__(self, links: Path, notebooks: dict[str, str], url: str) -> None:
        with links.open() as file:
            self.tokens = {row["id"]: row["token"] for row in csv.DictReader(file)}
        self.names, self._notebooks, self._serial = list(notebooks), notebooks, count()
        limits = httpx.Limits(max_connections=None)
        self._http = httpx.Client(base_url=url, timeout=300, trust_env=False, limits=limits)

    def send(self, route: str, number: int, code: str = "") -> float:
        name = self.names[number % len(self.names)]
        notebook = json.loads(self._notebooks[name])
        extra = {
            "cell_type": "code",
            "metadata": {},
            "source": f"sending = {next(self._serial)}\n{code}",
        }
        body = json.dumps(notebook | {"cells": [*notebook["cells"], extra]})
        headers = {"Authorization": f"Bearer {self.tokens[name]}"}
        start = time.perf_counter()
        reply = self._http.post(f"/api/v1/labs/{LAB}/{route}", content=body, headers=headers)
        while reply.status_code == 202:
            reply = self._http.get(reply.headers["Location"], headers=headers)
        reply.raise_for_status()
        return time.perf_counter() - start


def spread(seconds: list[float]) -> str:
    high = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    median = statistics.median(seconds)
    return f"median {median:.3f} s, 95th percentile {high:.3f} s, slowest {max(seconds):.3f} s"


def megabytes(server: psutil.Process) -> float:
    total = 0
    for process in [server, *server.children(recursive=True)]:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 1e6


def measure(crowd: Crowd, server: psutil.Process, sizes: argparse.Namespace) -> list[float]:
    alone = [crowd.send("checks", number) for number in range(sizes.checks)]
    print(f"{sizes.checks} checks, one at a time: {spread(alone)}", flush=True)
    with ThreadPoolExecutor(2) as pool:
        for fifth in range(5):
            numbers = range(fifth * sizes.memory // 5, (fifth + 1) * sizes.memory // 5)
            list(pool.map(lambda number: crowd.send("checks", number), numbers))
            print(f"After {numbers.stop} more checks: {megabytes(server):.0f} MB", flush=True)
    with ThreadPoolExecutor(len(crowd.names)) as pool:
        sent, start = [], time.monotonic()
        for number in range(len(crowd.names)):
            time.sleep(max(0, start + number * sizes.seconds / sizes.students - time.monotonic()))
            sent.append(pool.submit(crowd.send, "submissions", number))
    print(f"{len(sent)} receipts in {sizes.seconds} s: {spread([s.result() for s in sent])}")
    return alone


def beside_loops(crowd: Crowd, rounds: int) -> None:
    """Time the first student's right check on an idle server, then while six others loop."""
    idle = [crowd.send("checks", 0) for _ in range(rounds)]
    with ThreadPoolExecutor(6) as pool:
        loops = [
            pool.submit(crowd.send, "checks", number, "while True: pass") for number in range(1, 7)
        ]
        time.sleep(3)
        busy = []
        while len(busy) < rounds and not any(loop.done() for loop in loops):
            busy.append(crowd.send("checks", 0))
    ratio = statistics.median(busy) / statistics.median(idle)
    print(f"A right check, idle: {spread(idle)}")
    print(f"{len(busy)} beside six endless loops: {spread(busy)}; {ratio:.1f} times the median.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checks", type=int, default=100, help="timed one at a time")
    parser.add_argument("--memory", type=int, default=200, help="further checks, two at a time")
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--seconds", type=int, default=60, help="the length of the rush")
    parser.add_argument("--stock", type=int, default=3, help="notebooks for stock nbgrader")
    sizes = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="jeton-benchmark-") as name:
        scratch = Path(name)
        released = released_course(scratch / "released")
        workspace = course_with_class(released, scratch / "course", sizes.students)
        stock = time_stock(workspace, scratch / "stock", sizes.stock)[0] if sizes.stock else None
        notebooks = {
            student: (workspace.submitted(student, LAB) / f"{LAB}.ipynb").read_text("utf-8")
            for student in workspace.submitters(LAB)
        }
        first, samples = next(iter(notebooks)), SampleNotebooks(open_bundle(workspace, LAB))
        notebooks[first] = json.dumps(samples.notebook(first, samples.solution))
        shutil.rmtree(workspace.folder("submitted"))
        config = workspace.root / "course_config.py"
        config.write_text(config.read_text().replace("seed=314,", "seed=314, checks_per_day=9999,"))
        write_links(workspace, scratch / "links.csv")
        command = [Path(sys.executable).with_name("jeton"), "serve", "--port", "0"]
        with subprocess.Popen(command, cwd=workspace.root, stdout=subprocess.PIPE) as server:
            try:
                url = next(line for line in server.stdout if line.startswith(b"http")).decode()
                crowd = Crowd(scratch / "links.csv", notebooks, url.strip())
                crowd.send("checks", 0)  # It waits for the grader to start.
                beside_loops(crowd, rounds=15)
                alone = measure(crowd, psutil.Process(server.pid), sizes)
            finally:
                server.terminate()
    if stock:
        each, ours = stock.each, statistics.fmean(alone[: sizes.stock])
        print(
            f"The first {sizes.stock} notebooks: a check takes {ours:.3f} s, and stock nbgrader "
            f"{each:.1f} s after a start-up of {stock.start_up:.1f} s: "
            f"{each / ours:.1f} times as long."
        )


if __name__ == "__main__":
    main()
