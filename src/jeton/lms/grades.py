"""Grades as they leave Jeton, with the late penalty, and the plain tables of them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from jeton.course.deadlines import Lateness
from jeton.course.sheets.reading import Table
from jeton.course.sheets.rows import Row
from jeton.course.sheets.writing import SheetValue, number
from jeton.course.store.standing import Standing
from jeton.course.students.roster import Student

PERSONAL = ("id", "last_name", "first_name", "email")


@dataclass(frozen=True)
class Grade:
    """One student's result in one lab."""

    lab: str
    standing: Standing
    handed_in: datetime | None
    late: Lateness | None

    @property
    def raw_score(self) -> float | None:
        return self.standing.score if self.standing.state == "graded" else None

    @property
    def score(self) -> float | None:
        """The grade after any penalty, or None while it is not finished."""
        raw = self.raw_score
        return self.late.apply(raw) if self.late and raw is not None else raw

    def out_of(self, maximum: float) -> float | None:
        if self.score is None or not self.standing.max_score:
            return self.score
        return round(self.score * maximum / self.standing.max_score, 6)

    def scaling(self, maximum: float) -> list[str]:
        """A note for staff, if the LMS's maximum is not the lab's."""
        own = self.standing.max_score
        return [] if own == maximum else [f"{self.lab}: {own:g} points are scaled to {maximum:g}."]

    @staticmethod
    def by_student(grades: Mapping[str, list["Grade"]]) -> dict[Student, dict[str, "Grade"]]:
        students: dict[Student, dict[str, Grade]] = {}
        for lab, column in grades.items():
            for grade in column:
                students.setdefault(grade.standing.student, {})[lab] = grade
        return students


def read_maximum(table: Table, row: Row, column: int | None) -> float | None:
    """The points possible in an LMS's sheet. Both write two decimals, so `1,000` is not read."""
    if not (text := row[column]):
        return None
    if not re.fullmatch(r"\d+([.,]\d\d?|[.,]\d{4,})?", text):
        raise table.error(f"the maximum grade `{text}` is not a number like `20.00`.", row)
    return float(text.replace(",", "."))


def lab_table(grades: list[Grade]) -> list[list[SheetValue]]:
    """A row for each student, with the points of each question."""
    questions = list(grades[0].standing.marks) if grades else []
    details = ("state", "score", "max_score", "raw_score", "days_late", "penalty_percent")
    rows: list[list[SheetValue]] = [[*PERSONAL, *details, "handed_in", *questions]]
    for grade in grades:
        standing, late, done = grade.standing, grade.late, grade.score is not None
        rows.append(
            [
                *_personal(standing.student),
                *(standing.state, grade.score, standing.max_score, grade.raw_score),
                *((late.days, late.percent) if late else (None, None)),
                f"{grade.handed_in:%Y-%m-%d %H:%M}" if grade.handed_in else None,
                *(standing.marks[name].points if done else None for name in questions),
            ]
        )
    return rows


def term_table(grades: Mapping[str, list[Grade]]) -> list[list[SheetValue]]:
    """A row for each student, with a column for each lab. A missing grade leaves no total."""
    maximum = sum(column[0].standing.max_score for column in grades.values() if column)
    rows: list[list[SheetValue]] = [[*PERSONAL, *grades, "total", "max_total", "notes"]]
    for student, by_lab in Grade.by_student(grades).items():
        scores = [by_lab[lab].score if lab in by_lab else None for lab in grades]
        shown = [float(number(score)) for score in scores if score is not None]
        total = sum(shown) if len(shown) == len(scores) else None
        notes = " / ".join(filter(None, map(_note, by_lab.values())))
        rows.append([*_personal(student), *scores, total, maximum, notes])
    return rows


def _personal(student: Student) -> tuple[str, ...]:
    return student.id, student.last_name, student.first_name, student.email


def _note(grade: Grade) -> str:
    if grade.score is None:
        return f"{grade.lab}: {grade.standing.state}"
    late = grade.late
    return f"{grade.lab}: {late.days} day(s) late (-{late.percent:g}%)" if late else ""
