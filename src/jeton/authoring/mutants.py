"""The audit: small mechanical changes to the solution, graded as if students had made them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from jeton.authoring.gate import Progress, keep_answers
from jeton.authoring.samples import SampleNotebooks
from jeton.course.files import write_file
from jeton.grading.grader import Grader, Submission
from jeton.grading.notebook.edits import Edit, small_edits
from jeton.grading.submission import Graded

_REGION = re.compile(r"BEGIN SOLUTION.*?END SOLUTION", re.DOTALL)
VARIANTS = 4
"""A changed count may be right by chance, so it is tried on up to this many variants."""


@dataclass
class Mutant:
    """One change to one answer cell, and what it lost."""

    question: str
    cell: str
    edit: Edit
    lost: dict[str, float] = field(default_factory=dict)
    doubted: list[str] = field(default_factory=list)
    """The questions that it sent to a person."""
    error: str = ""
    """Why it could not be graded."""
    reason: str = ""
    """Why it alters no stated behaviour, if the lab's `EQUIVALENT` says so."""

    @property
    def is_free(self) -> bool:
        return not self.lost and not self.error

    @property
    def elsewhere(self) -> list[str]:
        """The other questions that it cost points, or a person's time."""
        return sorted({*self.lost, *self.doubted} - {self.question})


def changes_to(attempts: SampleNotebooks) -> Iterator[Mutant]:
    """Every small change to the lines that a student must write."""
    template = attempts.template
    marked = {cell.id: cell.source for cell in template.solution}
    for index, question in template.question_of.items():
        source = marked[cell := template.cells[index].id]
        spans = [found.span() for found in _REGION.finditer(source)] or [(0, len(source))]
        regions = [[source.count("\n", 0, place) + 1 for place in span] for span in spans]
        for edit in small_edits(source):
            if any(first <= edit.line <= last for first, last in regions):
                yield Mutant(question, cell, edit)


def grade_changes(
    changes: list[Mutant],
    attempts: SampleNotebooks,
    grader: Grader,
    scratch: Path,
    progress: Progress,
) -> None:
    """Fill in what each change loses."""
    template = attempts.template
    counts = {c.id for c in template.solution if c.role == "answer" and not c.definitions}
    for variant in range(min(VARIANTS, attempts.bundle.settings["variants"])):
        student, waiting = attempts.id_for(variant), dict[Submission, Mutant]()
        for number, change in enumerate(changes):
            if not variant or (change.is_free and change.cell in counts):
                cells = attempts.solution | {change.cell: change.edit.source}
                notebook = attempts.notebook(student, cells)
                write_file(scratch / str(number) / f"{template.lab}.ipynb", json.dumps(notebook))
                waiting[Submission(scratch / str(number), student, displays=False)] = change
        for done, (submission, graded) in enumerate(grader.grade_all(waiting, details=True), 1):
            _note(waiting[submission], graded)
            if attempts.bundle.draft:
                keep_answers(attempts.bundle, graded)
            progress(done, len(waiting))


def _note(change: Mutant, graded: Graded) -> None:
    report = graded.report
    code = [question for question in report.questions if question.kind == "code"]
    change.error = "" if report.state == "graded" else report.error or str(report.notes[0])
    change.lost = {}
    for outcome in graded.outcomes:
        if outcome.catches:
            change.lost[outcome.question] = change.lost.get(outcome.question, 0) + outcome.points
    change.doubted = [question.name for question in code if question.review]
