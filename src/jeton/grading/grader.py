"""The processes that grade one released lab, and the way to hand them submissions."""

import json
import math
import os
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import psutil

from jeton.course import Workspace
from jeton.course.report import QuestionResult, Report
from jeton.errors import JetonError
from jeton.grading.frozen.bundle import Bundle
from jeton.grading.frozen.environment import changes_since
from jeton.grading.frozen.seal import Damage
from jeton.grading.hints.search import EXPLORER
from jeton.grading.notebook.part import Part
from jeton.grading.self_test import shortfall, write_solutions
from jeton.grading.submission import Graded
from jeton.sandbox.channel import Channel
from jeton.sandbox.forks import Child, Server, ServerError
from jeton.sandbox.launch import ForkServer, bare_environment, kept_process
from jeton.sandbox.standby import Standby

_SEARCHES_KEPT = 2_000


@dataclass(frozen=True)
class Submission:
    """A folder to grade, and whose it is: "" if that is unknown."""

    folder: Path
    student: str
    displays: bool = True
    """Whether its plots are drawn, and the lab's cells that only show something are run."""
    part: Part | None = None
    """For the gate: run only this much. Of the result, only the outcomes then mean anything."""


def _private_bytes(process: psutil.Process) -> int:
    """Return the memory in use that no file backs."""
    info = process.memory_info()
    return int(info.rss - getattr(info, "shared", 0))


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def start_warm(workspace: Workspace, bundle: Bundle, standby: Standby | None = None) -> ForkServer:
    """Start the lab's warm process. It is offline, so missing tokenizers are fetched first."""
    folders = [bundle.tokenizer_folder(name) for name in bundle.settings["tokenizers"]]
    fetched = [folder for folder in folders if not folder.is_relative_to(bundle.files)]
    cache = fetched[0].parents[2] if fetched else None  # <cache>/<model>/snapshots/<revision>
    off = workspace.course.protections_off
    imports = [*bundle.manifest.imports, EXPLORER]
    return ForkServer(
        bundle.files, imports, cache, workspace.root, off, bundle.notebook.name, standby
    )


def start_examiner() -> Server:
    """Start an examiner. It loads its libraries now, and a `Grader` tells it of the lab."""
    label = {"temporary": tempfile.gettempdir()}  # Tells it from another run's in `ps`.
    return Server("jeton.grading.examiner", label, bare_environment())


class Grader(ExitStack):
    """Starts in the background. Call `ready` before grading, and close it afterwards."""

    def __init__(
        self,
        workspace: Workspace,
        bundle: Bundle,
        standby: Standby | None = None,
        examiner: Server | None = None,
    ) -> None:
        """With `standby`, it takes over the last warm process, and leaves it for the next.

        An `examiner` that was started early is taken over too.
        """
        super().__init__()
        self.short_jobs_first = False
        """Whether a notebook's priority falls as it uses CPU time, so that loops delay nobody."""
        self._bundle = bundle
        self._searches: dict[str, Future[QuestionResult]] = {}
        self._lock = threading.Lock()
        if not bundle.draft:
            bundle.verify()
        self._warm = (standby and kept_process(standby)) or start_warm(workspace, bundle, standby)
        self.callback(self._warm.close)
        settings = {
            "bundle": str(bundle.folder),
            "home": str(self._warm.home),
            "limits": workspace.course.limits.model_dump(),
        }
        self._examiner = self.enter_context(closing(examiner or start_examiner()))
        self._examiner.instruct(settings, self._warm.control)

    @property
    def temporary(self) -> Path:
        """A folder that no notebook can read. It goes with the grader, even a killed one."""
        return self._warm.home

    def ready(self) -> None:
        """Wait for both processes. Refuse a release that would not give true grades here."""
        try:
            self.missing_protections: dict[str, str] = self._warm.ready()
            collected = self._examiner.ready()
        except ServerError as error:
            raise JetonError(
                f"The grader of `{self._bundle.manifest.lab}` could not start:\n{error}"
            ) from None
        self.check_points: list[tuple[str, float]] = collected["points"]
        self.has_displays: bool = collected["displays"]
        self.unmarked_tests: list[str] = collected["unmarked"]
        if not self._bundle.draft:
            self._compare_totals()
            if changes := changes_since(self._bundle.manifest.environment):
                self._grade_solution(changes)

    def _compare_totals(self) -> None:
        """A question whose checks were not collected would be given away."""
        manifest = self._bundle.manifest
        with self._bundle.refusing_damage():
            for question in (q for q in manifest.questions if q.kind == "code"):
                total = sum(worth for name, worth in self.check_points if name == question.name)
                if not math.isclose(total, question.points):
                    raise Damage(
                        f"checks/{manifest.lab}",
                        f"has checks worth {total:g} for `{question.name}`, "
                        f"not {question.points:g}",
                    )

    def _grade_solution(self, changes: list[str]) -> None:
        with tempfile.TemporaryDirectory(prefix="jeton-solution-") as scratch:
            solutions = [Submission(*s) for s in write_solutions(self._bundle, Path(scratch))]
            graded = dict(self.grade_all(solutions))
        for solution in solutions:
            if problem := shortfall(graded[solution].report):
                raise JetonError(
                    f"Nobody was graded: the solution in `{self._bundle.folder}` {problem}\n"
                    f"This machine may differ from the one that released it: {'; '.join(changes)}. "
                    f"Grade with the versions of the release, or {self._bundle.remedy} to store "
                    "the answers anew. Counts that students typed may then no longer match."
                )

    def grade(self, submission: Submission, details: bool = False) -> Graded:
        """Grade one submission. Several threads may call this at once."""
        job = {"folder": str(submission.folder), "student": submission.student, "details": details}
        job |= {"displays": submission.displays, "part": submission.part}
        try:
            return Graded.model_validate_json(self._send(job))
        except EOFError:
            cause = (
                "The process that ran the checks ended early: a check may loop or run out of "
                "memory."
            )
            return Graded(report=Report(state="grader_error", error=cause))
        except ServerError as error:
            raise JetonError(str(error)) from None

    def search(self, folder: Path, report: Report, question: QuestionResult) -> QuestionResult:
        """`question` once its search is made. One that fails finds nothing, and harms nothing.

        Several threads may call this at once. Equal answers are searched once.
        """
        with self._lock:
            known = question.search_key in self._searches
            future = self._searches.setdefault(question.search_key, Future())
            while len(self._searches) > _SEARCHES_KEPT:
                del self._searches[next(iter(self._searches))]
        if not known:
            found = question
            job = {"folder": str(folder), "report": report.model_dump(), "search": question.name}
            try:
                with suppress(EOFError, ServerError):
                    found = QuestionResult.model_validate_json(self._send(job))
            finally:
                future.set_result(found)
        found = future.result()
        update = {"search_key": "", "repair": found.repair, "observations": found.observations}
        return question.model_copy(update=update)

    def search_all(self, folder: Path, report: Report) -> Report:
        """`report` once the searches that it waits for are made."""
        found = [self.search(folder, report, q) if q.search_key else q for q in report.questions]
        return report.model_copy(update={"questions": found})

    def draw(self, folder: Path, student: str, report: Report) -> str:
        """The autograded notebook of `report`, with every display. Empty if that fails."""
        job = {"folder": str(folder), "report": report.model_dump(), "draw": student}
        with suppress(EOFError, ServerError):
            return self._send(job).decode()
        return ""

    def notebook_memory(self) -> dict[psutil.Process, int]:
        """Return each running notebook's process, with the bytes taken since its fork."""
        sizes = {}
        with suppress(psutil.Error):
            parent = psutil.Process(self._warm.pid)
            shared = _private_bytes(parent)
            for child in parent.children():
                with suppress(psutil.Error):
                    sizes[child] = max(0, _private_bytes(child) - shared)
        return sizes

    def _send(self, job: Mapping[str, object]) -> bytes:
        with closing(Child(self._examiner.control)) as child:
            channel = Channel(child.socket)
            channel.send(json.dumps({**job, "yields": self.short_jobs_first}).encode())
            return channel.receive()

    def grade_all(
        self, submissions: Iterable[Submission], jobs: int | None = None, details: bool = False
    ) -> Iterator[tuple[Submission, Graded]]:
        """Grade in parallel and yield as each ends, holding only a few results at a time."""
        jobs = jobs or all_cores()
        waiting = iter(submissions)
        running: dict[Future[Graded], Submission] = {}
        pool = ThreadPoolExecutor(jobs)
        try:
            while True:
                for submission in islice(waiting, 4 * jobs - len(running)):
                    running[pool.submit(self.grade, submission, details)] = submission
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    yield running.pop(future), future.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
