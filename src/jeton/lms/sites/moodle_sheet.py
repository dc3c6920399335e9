"""Moodle's grading worksheet, in English or French: reading it, and filling it in."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from jeton.course.messages import DECIMAL_MARKS, say, tool_catalogue
from jeton.course.sheets.reading import fold, read_table
from jeton.course.sheets.rows import Row
from jeton.course.sheets.writing import SheetValue, csv_text, number
from jeton.course.students.people import Person
from jeton.course.students.roster import EMAIL, ID
from jeton.lms.grades import Grade, read_maximum

IDENTIFIER = ("Identifier", "Identifiant")
NAME = ("Full name", "Nom complet")
GRADE = ("Grade", "Note")
MAXIMUM = ("Maximum grade", "Note maximale")
CHANGEABLE = ("Grade can be changed", "La note peut être modifiée")
MODIFIED = ("Last modified (submission)", "Dernière modification (travail remis)")
GRADED = ("Last modified (grade)", "Dernière modification (note)")
COMMENTS = ("Feedback comments", "Feedback par commentaires", "Commentaires de feedback")

ADVICE = "Give the file from Moodle's `Download grading worksheet`, in English or French."
MONTHS = (
    *("jan", "f[eé]v", "mar", "a[vp]r", "ma[iy]", "juin"),
    *("juil", "ao[uû]", "sep", "oct", "nov", "d[eé]c"),
)


class Worksheet:
    """A worksheet's rows, by participant number."""

    def __init__(self, path: Path) -> None:
        self.table = table = read_table(path, IDENTIFIER + NAME + GRADE + MODIFIED + GRADED, ADVICE)
        if (identifier := table.column(IDENTIFIER)) is None:
            raise table.error(f"it has no column `Identifier`. {ADVICE}")
        self.french = fold(table.header[identifier]) == "identifiant"
        self.modified = table.column(MODIFIED)
        self.status = table.column(("Status", "Statut"))
        self.group = table.column(("Group", "Groupe"))
        self._ids = [column for column in table.columns(EMAIL + ID) if column != identifier]
        self.rows: dict[str, Row] = {}
        for row in table.rows:
            if not (found := re.fullmatch(r"\D*(\d+)", row[identifier])):
                raise table.error(
                    f"`{row[identifier]}` is not like `Participant 12`. {ADVICE}", row
                )
            if (first := self.rows.setdefault(found[1], row)) is not row:
                raise table.error(f"`{found[0]}` is already on line {first.line}. Remove one.", row)

    def people(self) -> list[Person]:
        name = self.table.column(NAME)
        return [
            Person(key, row[name], tuple(row[i] for i in self._ids if row[i] not in ("", "-")))
            for key, row in self.rows.items()
        ]

    def filled(self, grades: Mapping[str, Grade], language: str) -> tuple[str, list[str]]:
        """The worksheet with the finished grades of these participants, and notes for staff."""
        table = self.table
        column, maximum, comments = map(table.column, (GRADE, MAXIMUM, COMMENTS))
        if column is None or table.column(GRADED) is None:
            raise table.error(f"Moodle needs its `Grade` and `Last modified (grade)`. {ADVICE}")
        if table.columns(("Scale", "Barème")):
            raise table.error("this assignment is graded on a scale. Set its grade type to Point.")
        changeable = table.column(CHANGEABLE)
        rows: list[list[SheetValue]] = [list(table.header)]
        notes = []
        for key, row in self.rows.items():
            rows.append(cells := list[SheetValue](row.cells))
            if (grade := grades.get(key)) is None:
                continue
            who = grade.standing.student.id
            top = read_maximum(table, row, maximum) or grade.maximum
            if (points := grade.out_of(top)) is None:
                if grade.standing.excused:
                    notes.append(f"{who} is excused: exclude this grade in Moodle's gradebook.")
                if row[column]:
                    notes.append(f"{who}: no grade here, so Moodle keeps its {row[column]}.")
                continue
            cells[column] = min(max(points, 0), top)
            notes += grade.scaling(top)
            if cells[column] != points:
                notes.append(f"{who}: {number(points)} is cut to Moodle's range, 0 to {top:g}.")
            if points == 0:
                notes.append(f"{who}: check that Moodle takes this 0. Some versions may skip it.")
            if fold(row[changeable]) in ("no", "non"):
                notes.append(f"{who}: Moodle will skip this grade, which is locked there.")
            if comments is not None:
                cells[comments] = _comment(row[comments], grade, language)
        return csv_text(rows, ",", "," if self.french else "."), list(dict.fromkeys(notes))


def _comment(old: str, grade: Grade, language: str) -> str:
    """A teacher's comment stays, as an empty cell would erase it. Ours is renewed."""
    text = re.sub(r" ?\[Jeton\s?:[^\]]*\]", "", old)
    if (late := grade.late) and late.percent:
        note = say("[Jeton: {days} day(s) late, so {percent}% of the score is taken off.]").text
        percent = number(late.percent, DECIMAL_MARKS[language])
        text += " " + tool_catalogue(language).get(note, note).format(
            days=late.days, percent=percent
        )
    return text.strip()


def parse_date(text: str) -> datetime | None:
    """A day and a time, or None if the text is neither or could be two.

    >>> str(parse_date("lundi 5 octobre 2026, 14:03")), parse_date("05/10/2026 14:03")
    ('2026-10-05 14:03:00', None)
    """
    from dateutil import parser

    text = " ".join(text.split())
    if not re.search(r"\d[:h]\d\d|\d h \d\d", text):
        return None
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    text = re.sub(
        r"^(lun|mar|mer|jeu|ven|sam|dim)(di|credi|dredi|edi|anche|\.),? ", "", text.lower()
    )
    text = re.sub(r"(?<=\d) ?h ?(?=\d\d)", ":", re.sub(r"(?<=\b1)er\b| à", "", text))
    for month, pattern in enumerate(MONTHS):
        text = re.sub(rf"\b{pattern}\w*\.?", parser.parserinfo.MONTHS[month][0], text)
    year_first = bool(re.match(r"\d{4}", text))
    try:
        # Reading it in both orders, on two default days, shows what is ambiguous or missing.
        first, second = (
            parser.parse(text, dayfirst=flip and not year_first, default=datetime(*day))
            for flip, day in ((True, (2000, 1, 1)), (False, (2004, 3, 3)))
        )
    except (ValueError, OverflowError):
        return None
    return first if first == second else None
