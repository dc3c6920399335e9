"""`jeton report`: one HTML page on how a class did in a lab. It changes no grade.

It shows the spread of scores, each question's success, common mistakes and similar answers. A
`Standing` is one student's result, marks and grade.
"""

import math
import os
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from jeton.course import Workspace
from jeton.course.files import write_file
from jeton.course.templates import templates
from jeton.course.text import readable
from jeton.db.exported import note_export
from jeton.db.self_checks import last_checks
from jeton.errors import UsageError
from jeton.grades.class_sheet import ClassSheet
from jeton.grades.standing import Standing
from jeton.grading.frozen.bundle import Question, open_bundle
from jeton.grading.frozen.titles import question_titles
from jeton.reports.alike import alike_answers
from jeton.reports.feedback import with_code
from jeton.reports.findings import borrowed_ids, common_mistakes, shared_edits, stuck_now

PageOf = Callable[[Standing], str | None]
"""Gives the address of a student's page."""
HARDEST = 3
"""How many of the hardest questions are listed."""


@dataclass(frozen=True)
class Distribution:
    """A histogram of scores out of `most`, with bars that are `step` points wide."""

    title: str
    scores: list[float]
    most: float

    @property
    def step(self) -> int:
        return max(1, math.ceil(self.most / 20))

    @property
    def bars(self) -> list[tuple[int, int]]:
        """Return each bar's lowest score and its count. Extra credit falls in the last."""
        counts = Counter(min(score, self.most) // self.step for score in self.scores)
        return [(n * self.step, counts[n]) for n in range(int(self.most // self.step) + 1)]

    @property
    def mean(self) -> float:
        return round(statistics.fmean(self.scores), 2)

    @property
    def median(self) -> float:
        return round(statistics.median(self.scores), 2)


@dataclass(frozen=True)
class Success:
    """How the class did on one question. An answer that waits for a person is in no mean."""

    question: Question
    shares: dict[str, int]
    """How many students got all the points (`good`), `part` or `none` of them, or `wait`."""
    mean: float | None

    @property
    def share(self) -> float | None:
        """Return the share of the question's points that the class earned."""
        most = self.question.points
        return self.mean / most if self.mean is not None and most else None


def report_page(workspace: Workspace, lab: str, page_of: PageOf) -> str:
    """Return the report's HTML. Only work graded under the present release is counted."""
    bundle = open_bundle(workspace, lab)
    standings = list(ClassSheet(workspace, lab).standings())
    manifest = bundle.manifest
    graded = [s for s in standings if s.state in ("graded", "needs_review")]
    automatic = [s.auto_score for s in graded if s.auto_score is not None]
    totals = [score for s in graded if (score := s.grade) is not None]
    most = graded[0].breakdown.maximum if graded else 0
    distributions = [Distribution("Grade", totals, most)]
    successes = [_success(question, graded) for question in manifest.questions]
    missed = [row for row in successes if row.share is not None and row.share < 1]
    partners = {s.group.members for s in standings if s.group}
    if manifest.total("written"):
        distributions.insert(0, Distribution("Automatic points", automatic, manifest.total("code")))
    page = templates("jeton.reports").get_template("class.html")
    text = page.render(
        titles=question_titles(bundle),
        title=manifest.title,
        lab=manifest.lab,
        cohort=workspace.name,
        states=Counter(standing.state for standing in standings),
        graded=len(graded),
        distributions=distributions,
        successes=successes,
        hardest=sorted(missed, key=lambda row: row.share or 0)[:HARDEST],
        mistakes=common_mistakes(manifest, graded),
        edits=shared_edits(manifest, graded),
        stuck=stuck_now(manifest, standings, last_checks(workspace, lab)),
        borrowed=borrowed_ids(standings),
        alike=alike_answers(bundle, graded, partners),
        standings=standings,
        pages={standing.student.id: page_of(standing) for standing in standings},
        with_code=with_code,
    )
    return readable(text)


def _success(question: Question, graded: Sequence[Standing]) -> Success:
    """Return how the graded students did on one question."""
    marks = (standing.marks[question.name] for standing in graded)
    points = [p for mark in marks if not mark.pending and (p := mark.points) is not None]
    full = sum(p >= question.points for p in points)
    part = sum(0 < p < question.points for p in points)
    shares = {
        "good": full,
        "part": part,
        "none": len(points) - full - part,
        "wait": len(graded) - len(points),
    }
    return Success(question, shares, statistics.fmean(points) if points else None)


def write_report(workspace: Workspace, lab: str, out: Path | None = None) -> Path:
    """Write the page to `out`, or else under `exports/`, and return its path."""
    workspace.lab(lab)
    path = out or workspace.folder("exports") / f"{lab}-report.html"
    if path.is_dir() or path.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"`{path}`: the report is a web page. Name a file that ends in `.html`.")

    def feedback(standing: Standing) -> str | None:
        page = workspace.feedback(standing.student.id, lab)
        return quote(os.path.relpath(page, path.resolve().parent)) if page.is_file() else None

    write_file(path, report_page(workspace, lab, feedback))
    note_export(workspace, path)
    return path
