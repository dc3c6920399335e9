"""Where one student stands in one lab: the report, with the marks that people gave."""

from dataclasses import dataclass, field
from typing import Any, Literal

from jeton.course.store.report import Report
from jeton.course.students.roster import Student

State = Literal["absent", "submitted", "unreadable", "grader_error", "needs_review", "graded"]


@dataclass(frozen=True)
class Mark:
    """One question's row in nbgrader's gradebook."""

    auto: float | None = None
    manual: float | None = None
    extra: float | None = None
    pending: bool = False
    comment: str = ""

    @property
    def points(self) -> float | None:
        """A person's mark if there is one, else the automatic one."""
        base = self.auto if self.manual is None else self.manual
        return None if base is None else round(base + (self.extra or 0), 6)


@dataclass(frozen=True)
class Standing:
    """One student in one lab. An unknown score is None, never 0."""

    student: Student
    state: State
    auto_max: float
    max_score: float
    marks: dict[str, Mark]
    """By question, in the lab's order."""
    report: Report | None = None
    """The report behind the marks, or the one that says why the work is unreadable."""
    flags: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """What a person must settle before there is a grade, written answers aside."""
    work_in_doubt: bool = False
    """Whether other work than the graded one may be the one that counts."""

    @property
    def auto_score(self) -> float | None:
        return self.report.auto_score if self.report and self.report.state == "graded" else None

    @property
    def score(self) -> float | None:
        """The total before any late penalty, once every question has its mark."""
        waiting = any(mark.pending or mark.points is None for mark in self.marks.values())
        return None if waiting or self.work_in_doubt else self.points_so_far

    @property
    def points_so_far(self) -> float:
        """The sum of the marks that there are, with overrides and extra credit."""
        return round(sum(mark.points or 0 for mark in self.marks.values()), 6)

    def as_json(self) -> dict[str, Any]:
        """One entry of `jeton status --json`."""
        return {
            "id": self.student.id,
            "name": self.student.name,
            "email": self.student.email,
            "state": self.state,
            "auto_score": self.auto_score,
            "auto_max": self.auto_max,
            "score": self.score,
            "max_score": self.max_score,
            "questions": {name: mark.points for name, mark in self.marks.items()},
            "flags": self.flags,
        }
