"""A grader for the gate that answers from the last run wherever nothing has changed."""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Literal

from pydantic import BaseModel, ValidationError

from jeton.authoring.memory.digests import check_digests, digest, ground_digest
from jeton.authoring.memory.reliance import Reliance
from jeton.authoring.memory.revision import Revision
from jeton.course import Workspace
from jeton.course.files import write_file
from jeton.grading.frozen.bundle import Bundle
from jeton.grading.grader import Grader, Submission, all_cores
from jeton.grading.notebook.cells import Cell, read_cells
from jeton.grading.notebook.template import Template
from jeton.grading.submission import Graded
from jeton.sandbox.forks import Server
from jeton.sandbox.standby import Standby


class Run(BaseModel):
    """`state/<cohort>/gate/<lab>.json`. One that cannot be read counts as none."""

    version: Literal[1] = 1
    ground: str = ""
    checks: dict[str, str] = {}
    check_points: list[tuple[str, float]] = []
    results: dict[str, Graded] = {}
    """By a digest of the trial's code."""
    answers: dict[str, dict[str, str]] = {}
    """The reference's."""


class Recall(ExitStack):
    """Starts a real grader only for a trial that needs one. If `afresh`, every trial does."""

    def __init__(
        self,
        workspace: Workspace,
        draft: Bundle,
        afresh: bool,
        keep_warm: float = 0,
        examiner: Server | None = None,
    ) -> None:
        """The lab's tokenizers stay loaded for `keep_warm` seconds after the last trial."""
        super().__init__()
        self._workspace, self._draft, self._examiner = workspace, draft, examiner
        self._file = workspace.gate_memory / f"{draft.manifest.lab}.json"
        shared, checks = check_digests(draft.checks)
        ground = ground_digest(workspace.course, draft)
        self._now = Run(ground=digest(ground, shared), checks=checks)
        self._standby = Standby(
            str(self._file.with_suffix(".warm")),
            digest(ground, str(workspace.root), keep_warm),
            keep_warm if draft.settings["tokenizers"] else 0,
        )
        if not self._standby.seconds:
            self._standby.dismiss()
        self._last = last = Run() if afresh else self._read()
        self.remembers = bool(last.ground)
        """Whether the data and the notebook's code are those of the last run."""
        self._edited = {name for name, _ in checks.items() ^ last.checks.items()}
        self._solutions: dict[str, tuple[list[Cell], Graded]] = {}
        for group, answers in last.answers.items():
            draft.add_answers(group, answers)
        if self.remembers and self._edited:
            _ = self._grader, self._reliance  # One is worked out while the other starts.

    @property
    def stays_warm(self) -> bool:
        """Whether this run leaves a process waiting."""
        return bool(self._standby.seconds) and "_ready" in vars(self)

    def _read(self) -> Run:
        with suppress(OSError, ValidationError):
            last, now = Run.model_validate_json(self._file.read_bytes()), self._now
            order = [name for name in last.checks if name in now.checks]
            if last.ground == now.ground and order == [n for n in now.checks if n in last.checks]:
                return last
        return Run()

    def save(self) -> None:
        """Keep this run, unless it stopped at the solution: the last one then knows more."""
        if len(self._now.results) > len(self._solutions):
            groups = (path.stem for path in self._draft.answers("").parent.glob("*.json"))
            self._now.answers = {group: self._draft.read_answers(group) for group in groups}
            self._now.check_points = [(question, worth) for question, worth in self.check_points]
            write_file(self._file, self._now.model_dump_json())

    @cached_property
    def _grader(self) -> Grader:
        standby = self._standby if self._standby.seconds else None
        return self.enter_context(Grader(self._workspace, self._draft, standby, self._examiner))

    @cached_property
    def _ready(self) -> Grader:
        self._grader.ready()
        return self._grader

    @cached_property
    def _reliance(self) -> Reliance:
        return Reliance(Template(self._draft))

    @property
    def check_points(self) -> list[tuple[str, float]]:
        return self._last.check_points if self._same_checks else self._ready.check_points

    @property
    def unmarked_tests(self) -> list[str]:
        return [] if self._same_checks else self._ready.unmarked_tests

    @property
    def _same_checks(self) -> bool:
        return self.remembers and not self._edited

    def grade_all(
        self, submissions: Iterable[Submission], *, details: bool
    ) -> Iterator[tuple[Submission, Graded]]:
        """The solutions come first, and they alone have displays."""
        waiting = list(submissions)
        split = all_cores() if self._edited and self.remembers and not self._solutions else 0
        for batch in (waiting[:split], waiting[split:]):
            code = {submission: self._code(submission) for submission in batch}
            for submission, graded in self._results(code, details):
                self._note(submission, code[submission], graded)
                yield submission, graded

    def _results(
        self, code: dict[Submission, list[Cell]], details: bool
    ) -> Iterator[tuple[Submission, Graded]]:
        """Each trial is recalled, or else graded in part, or else graded whole."""
        recalled: dict[Submission, Graded] = {}
        found_before = ((s, self._last.results.get(_key(s, cells))) for s, cells in code.items())
        slowest_first = sorted(((s, g) for s, g in found_before if g), key=lambda k: -k[1].seconds)
        parts: dict[Submission, tuple[Submission, Revision]] = {}
        done: set[Submission] = set()

        def to_revise() -> Iterator[Submission]:
            for submission, last in slowest_first:
                found = self._revise(last, submission.student, code[submission])
                if isinstance(found, Graded):
                    recalled[submission] = found
                elif found:
                    partial = replace(submission, displays=False, part=found.part)
                    parts[partial] = submission, found
                    yield partial

        for partial, graded in self._grade(to_revise(), details):
            submission, revision = parts[partial]
            revised = revision.completed(graded)
            if revised and len(revised.outcomes) == len(self.check_points):
                done.add(submission)
                yield submission, revised
        yield from recalled.items()
        yield from self._grade((s for s in code if s not in done and s not in recalled), details)

    def _revise(self, last: Graded, student: str, cells: list[Cell]) -> Graded | Revision | None:
        """The trial's result if it is known, or else the way to it if there is a short one."""
        if not self._edited:
            return last
        if not self._solutions:
            return Revision(last, last, self._edited, self._reliance)
        solved, solution = self._solutions.get(student) or next(iter(self._solutions.values()))
        if solution.report.state != "graded":
            return None
        revision = Revision(last, solution, self._edited, self._reliance)
        pairs = (pair for pair in zip(solved, cells, strict=True) if pair[0] != pair[1])
        return revision.unaffected([cell for pair in pairs for cell in pair]) or revision

    def _grade(
        self, submissions: Iterator[Submission], details: bool
    ) -> Iterable[tuple[Submission, Graded]]:
        first = next(submissions, None)
        return self._ready.grade_all(chain([first], submissions), details=details) if first else ()

    def _code(self, submission: Submission) -> list[Cell]:
        notebook = json.loads((submission.folder / self._draft.notebook.name).read_bytes())
        return [cell for cell in read_cells(notebook) if cell.code]

    def _note(self, submission: Submission, code: list[Cell], graded: Graded) -> None:
        if submission.displays:
            self._solutions[submission.student] = code, graded
        if graded.report.state == "graded":
            lighter = graded.model_copy(update={"notebook": "", "reference_answers": {}})
            self._now.results[_key(submission, code)] = lighter


def _key(submission: Submission, code: list[Cell]) -> str:
    return digest(submission.student, submission.displays, [cell.source for cell in code])
