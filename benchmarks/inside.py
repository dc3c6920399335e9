"""Grading watched from inside: which process takes the time, and what an endless loop holds up."""

import time
from itertools import pairwise

import psutil
from classroom import LAB

from jeton.authoring.samples import SampleNotebooks
from jeton.course import Workspace
from jeton.grading.frozen.bundle import open_bundle
from jeton.workflow.grade import grade

ENDLESS = "def train_bpe(words, n_merges):\n    while True:\n        pass"


def _cpu_seconds() -> dict[str, float]:
    main = psutil.Process()
    servers = {process.cmdline()[3]: process.cpu_times() for process in main.children()}
    warm, examiner = servers["jeton.sandbox.fork_server"], servers["jeton.grading.examiner"]
    return {
        "student's process, running": warm.children_user,
        "student's process, in the kernel": warm.children_system,
        "examiner, running": examiner.children_user,
        "examiner, in the kernel": examiner.children_system,
        "the two forks": sum(warm[:2]) + sum(examiner[:2]),
        "gradebook, notebook and feedback": sum(main.cpu_times()[:2]),
    }


def cpu_by_process(workspace: Workspace) -> dict[str, float]:
    """The CPU seconds that a regrade of the whole class takes, start-up apart."""
    readings = []

    def progress(done: int, total: int) -> None:
        if done in (0, total):
            readings.append(_cpu_seconds())

    grade(workspace, LAB, force=True, progress=progress)
    before, after = readings
    return {name: after[name] - before[name] for name in after}


def with_endless_loop(workspace: Workspace) -> tuple[float, float]:
    """Regrade with an endless trainer in the first notebook.

    Return the time in all, and the longest wait for a result while other notebooks were left.
    """
    attempts, student = SampleNotebooks(open_bundle(workspace, LAB)), workspace.submitters(LAB)[0]
    cells = attempts.solution | {"train_bpe_answer": ENDLESS}
    attempts.write(workspace.submitted(student, LAB), student, cells)
    start, times = time.perf_counter(), []
    grade(workspace, LAB, force=True, progress=lambda *_: times.append(time.perf_counter()))
    return times[-1] - start, max(later - earlier for earlier, later in pairwise(times[:-1]))
