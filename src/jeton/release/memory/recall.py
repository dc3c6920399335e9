"""A grader for the gate that answers from the last run wherever nothing has changed."""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import cached_property
from typing import Literal

from pydantic import BaseModel, ValidationError

from jeton.course import Workspace
from jeton.course.files import write_file
from jeton.grading.frozen.bundle import Bundle
from jeton.grading.grader import Grader, Submission
from jeton.grading.notebook.cells import read_cells
from jeton.grading.scoring.outcomes import Outcome
from jeton.grading.submission import Graded
from jeton.release.memory.digests import check_digests, digest, ground_digest
from jeton.release.memory.spread import EVERYTHING, may_differ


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

    def __init__(self, workspace: Workspace, draft: Bundle, afresh: bool) -> None:
        super().__init__()
        self._workspace, self._draft = workspace, draft
        self._file = workspace.folder("state") / "gate" / f"{draft.manifest.lab}.json"
        shared, checks = check_digests(draft.checks)
        self._now = Run(
            ground=digest(ground_digest(workspace.course, draft), shared), checks=checks
        )
        self._last = last = Run() if afresh else self._read()
        self.remembers = bool(last.ground)
        """Whether the data and the notebook's code are those of the last run."""
        self._edited = {name for name, _ in checks.items() ^ last.checks.items()}
        self._solutions: dict[str, tuple[list[str], Graded]] = {}
        for group, answers in last.answers.items():
            draft.add_answers(group, answers)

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
        grader = self.enter_context(Grader(self._workspace, self._draft))
        grader.ready()
        return grader

    @property
    def check_points(self) -> list[tuple[str, float]]:
        return self._last.check_points if self._same_checks else self._grader.check_points

    @property
    def unmarked_tests(self) -> list[str]:
        return [] if self._same_checks else self._grader.unmarked_tests

    @property
    def _same_checks(self) -> bool:
        return self.remembers and not self._edited

    def grade_all(
        self, submissions: Iterable[Submission], *, details: bool
    ) -> Iterator[tuple[Submission, Graded]]:
        """The solutions come first, and they alone have displays."""
        waiting = list(submissions)
        split = 1 if self.remembers and not self._solutions else 0
        for batch in (waiting[:split], waiting[split:]):
            code = {submission: self._code(submission) for submission in batch}
            known = {s: graded for s in batch if (graded := self._recall(s, code[s]))}
            new = [submission for submission in batch if submission not in known]
            fresh = self._grader.grade_all(new, details=details) if new else ()
            for results in (known.items(), fresh):
                for submission, graded in results:
                    self._note(submission, code[submission], graded)
                    yield submission, graded

    def _code(self, submission: Submission) -> list[str]:
        notebook = json.loads((submission.folder / self._draft.notebook.name).read_bytes())
        return [cell.source for cell in read_cells(notebook) if cell.code]

    def _note(self, submission: Submission, code: list[str], graded: Graded) -> None:
        if submission.displays:
            self._solutions[submission.student] = code, graded
        if graded.report.state == "graded":
            lighter = graded.model_copy(update={"notebook": "", "reference_answers": {}})
            self._now.results[_key(submission, code)] = lighter

    def _recall(self, submission: Submission, code: list[str]) -> Graded | None:
        """The last result, if each edited check passed then, and must pass now.

        It must if the solution passes it, and nothing that it read there may differ here.
        """
        last = self._last.results.get(_key(submission, code))
        if last is None or not self._edited:
            return last
        if not self._solutions or any(o.failure for o in last.outcomes if self._is_edited(o)):
            return None
        first = next(iter(self._solutions.values()))
        solved, solution = self._solutions.get(submission.student, first)
        passed = [outcome for outcome in solution.outcomes if self._is_edited(outcome)]
        if solution.report.state != "graded" or any(o.failure for o in solution.outcomes):
            return None
        read, differing = {name for o in passed for name in o.read}, may_differ(solved, code)
        if read & differing or EVERYTHING in read | differing:
            return None
        kept = [outcome for outcome in last.outcomes if not self._is_edited(outcome)]
        return last.model_copy(update={"outcomes": kept + passed})

    def _is_edited(self, outcome: Outcome) -> bool:
        return outcome.check.partition("[")[0] in self._edited


def _key(submission: Submission, code: list[str]) -> str:
    return digest(submission.student, submission.displays, code)
