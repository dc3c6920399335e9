"""The floor: the class's cells and the checks' calls, in one warm process with nothing around them.

No fork, confinement, pytest, gradebook or file is involved, and the clock runs only inside a cell
or a call. The shell is the runner's own, so the floor has its savings too.
"""

import gc
import os
import pickle
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from unittest import mock

from classroom import LAB

from jeton.course import Workspace
from jeton.grading import grader
from jeton.grading.frozen.bundle import Bundle, open_bundle
from jeton.sandbox.launch import bare_environment


def record(workspace: Workspace, folder: Path) -> None:
    """Grade the class once, untimed, to learn what each notebook is asked."""
    folder.mkdir()
    server, extra = (
        grader.Server,
        {"PYTHONPATH": str(Path(__file__).parent), "RECORDINGS": str(folder)},
    )

    def recorder(_module, settings, environment, *rest):
        return server("recorder", settings, environment | extra, *rest)

    with (
        mock.patch.object(grader, "Server", recorder),
        grader.Grader(workspace, open_bundle(workspace, LAB)) as running,
    ):
        running.ready()
        students = workspace.submitters(LAB)
        work = (grader.Submission(workspace.submitted(s, LAB), s, False) for s in students)
        if any(graded.report.state != "graded" for _, graded in running.grade_all(work)):
            raise SystemExit("A notebook could not be recorded.")


def floor_seconds(workspace: Workspace, recordings: Path, jobs: int) -> float:
    """The time for the class, shared perfectly among `jobs` processes that run side by side."""
    files = sorted(recordings.iterdir())
    command = [sys.executable, __file__, workspace.bundle(LAB)]
    environment = (
        os.environ
        | bare_environment()
        | {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}
    )
    workers = [
        subprocess.Popen([*command, *files[n::jobs]], stdout=subprocess.PIPE, env=environment)
        for n in range(jobs)
    ]
    return sum(float(worker.communicate()[0]) for worker in workers) / jobs


class Finished(Exception):
    pass


class Replay:
    """Stands for the channel."""

    def __init__(self, requests: list[bytes]) -> None:
        self._requests = iter(requests)

    def receive(self) -> bytes:
        if request := next(self._requests, None):
            return request
        raise Finished

    def send(self, _reply: bytes) -> None:
        pass


def replay(bundle: Bundle, recordings: list[str]) -> float:
    from jeton.sandbox import child, shell
    from jeton.sandbox import fork_server as warm

    os.chdir(bundle.files)
    sys.path.append(str(bundle.files))
    sys.dont_write_bytecode = True
    warm._load_tokenizers(__import__("labkit"))
    ipython = warm._warm_shell(bundle.manifest.imports, bundle.notebook)
    gc.freeze()
    shell.capture_streams()
    spent, pristine = 0.0, dict(ipython.user_ns)

    def timed(operation):
        def method(*arguments):
            nonlocal spent
            start = time.perf_counter()
            try:
                return operation(*arguments)
            finally:
                spent += time.perf_counter() - start

        return method

    child._Namespace._announce = lambda *_: None
    for name in ("run", "call", "arguments_after"):
        setattr(child._Namespace, name, timed(getattr(child._Namespace, name)))
    for recording in recordings:
        ipython.user_ns.clear()
        ipython.user_ns.update(pristine)
        shell.outputs.room = 10**6
        with suppress(Finished):
            child._Namespace(
                Replay(pickle.loads(Path(recording).read_bytes())), ipython
            ).answer_forever()
    return spent


if __name__ == "__main__":
    print(replay(Bundle(Path(sys.argv[1])), sys.argv[2:]), file=sys.__stdout__)
