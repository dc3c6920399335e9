"""Moodle's grading worksheet, in English or French: reading it, and filling it in."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from jeton.course.deadlines import in_zone
from jeton.course.sheets.reading import fold, read_table
from jeton.course.sheets.rows import Row
from jeton.course.sheets.writing import SheetValue, csv_text, number
from jeton.course.students.people import Person
from jeton.course.students.roster import EMAIL, ID
from jeton.lms.grades import Grade
from jeton.lms.sites.late_notes import late_note, renewed

IDENTIFIER = ("Identifier", "Identifiant")
NAME = ("Full name", "Nom complet")
GRADE = ("Grade", "Note")
MAXIMUM = ("Maximum grade", "Note maximale")
CHANGEABLE = ("Grade can be changed", "La note peut être modifiée")
MODIFIED = ("Last modified (submission)", "Dernière modification (travail remis)")
GRADED = ("Last modified (grade)", "Dernière modification (note)")
COMMENTS = ("Feedback comments", "Feedback par commentaires", "Commentaires de feedback")
DUE = ("Due date", "Date limite", "Date de remise", "Date d'échéance", "À remettre jusqu'au")

_EXTENSION = re.compile(r"(?:Extension granted|Prolongation accordée)[^:]*:(.*?)(?: -(?: |$)|$)")
_LATE = re.compile(r"\d \w+ late\b|En retard de \d")
_NO_GROUP = re.compile(
    r"|defaultgroup|groupepardefaut|(notamemberof|memberofmorethan|pasmembre|membredeplus"
    r"|nestmembre|nonmembre|membredaucun|vousnetesmembre).*group.*"
)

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

    def groups(self) -> dict[str, list[str]]:
        """By name, the participants of each group. Those without one are left out."""
        members: dict[str, list[str]] = {}
        for key, row in self.rows.items():
            if not _NO_GROUP.fullmatch(fold(row[self.group])):
                members.setdefault(row[self.group], []).append(key)
        return members

    def scope(self, lab: str) -> str:
        """A `--match` given for a group's number must never reach the participant who has it."""
        return "" if self.group is None else f"moodle/{lab}/members"

    def is_late(self, row: Row) -> bool:
        return bool(_LATE.search(row[self.status]))

    def extensions(self) -> dict[str, str]:
        """By participant, the text of an extension's date, or of an override's if it is later."""
        column = self.table.column(DUE)
        texts = Counter(row[column] for row in self.rows.values())
        dates = {text: date.timestamp() for text in texts if (date := parse_date(text))}
        usual = min(dates, key=lambda text: (-texts[text], dates[text]), default="")
        granted = {}
        for key, row in self.rows.items():
            if found := _EXTENSION.search(row[self.status]):
                granted[key] = found[1].strip()
            elif row[column] in dates and dates[row[column]] > dates[usual]:
                granted[key] = row[column]
        return granted

    def filled(
        self, grades: Mapping[str, Grade], language: str, zone: tzinfo = UTC
    ) -> tuple[str, list[str]]:
        """The rows that have a finished grade, and notes for staff.

        Moodle writes back every comment that it is sent, as plain text. So that column goes only
        with a late note, and only if no teacher's words would go too: see `late_notes`.
        """
        rows, notes = self._graded(grades, zone)
        changed, apart = self._comments(rows, grades, language)
        return self._text(rows, {} if apart else changed), list(dict.fromkeys(notes))

    def late_notes(self, grades: Mapping[str, Grade], language: str, zone: tzinfo = UTC) -> str:
        """A worksheet of the rows whose late note `filled` left out. Empty if there are none."""
        rows, _ = self._graded(grades, zone)
        changed, apart = self._comments(rows, grades, language)
        return self._text({key: rows[key] for key in changed}, changed) if apart else ""

    def _graded(
        self, grades: Mapping[str, Grade], zone: tzinfo
    ) -> tuple[dict[str, list[SheetValue]], list[str]]:
        table = self.table
        column, graded = table.column(GRADE), table.column(GRADED)
        if column is None or graded is None:
            raise table.error(f"Moodle needs its `Grade` and `Last modified (grade)`. {ADVICE}")
        if table.columns(("Scale", "Barème")):
            raise table.error("this assignment is graded on a scale. Set its grade type to Point.")
        changeable = table.column(CHANGEABLE)
        rows, notes = dict[str, list[SheetValue]](), []
        for key, row in self.rows.items():
            if (grade := grades.get(key)) is None:
                continue
            who, top = grade.standing.student.id, self._maximum(row) or grade.maximum
            if (points := grade.out_of(top)) is None:
                if grade.standing.excused:
                    notes.append(f"{who} is excused: exclude this grade in Moodle's gradebook.")
                if row[column]:
                    notes.append(f"{who}: no grade here, so Moodle keeps its {row[column]}.")
                continue
            cells = rows[key] = list[SheetValue](row.cells)
            cells[column] = min(max(points, 0), top)
            notes += grade.scaling(top)
            if cells[column] != points:
                notes.append(f"{who}: {number(points)} is cut to Moodle's range, 0 to {top:g}.")
            if fold(row[changeable]) in ("no", "non"):
                notes.append(f"{who}: Moodle will skip this grade, which is locked there.")
            # Moodle reads this cell in English and in its server's zone, unless it is ISO 8601.
            if time := parse_date(row[graded]):
                cells[graded] = in_zone(time, zone).isoformat()
            elif row[graded] not in ("", "-"):
                notes.append(
                    f"{who}: `{row[graded]}` is not one clear date, so Moodle may skip this grade. "
                    "Tick `Allow updating records that have been modified more recently`."
                )
        return rows, notes

    def _maximum(self, row: Row) -> float | None:
        """Moodle writes 0 to 5 decimals, and never a thousands separator."""
        if not re.fullmatch(r"(\d+([.,]\d+)?)?", text := row[self.table.column(MAXIMUM)]):
            raise self.table.error(f"the maximum grade `{text}` is not a number like `20.00`.", row)
        return float(text.replace(",", ".")) if text else None

    def _comments(
        self, keys: Collection[str], grades: Mapping[str, Grade], language: str
    ) -> tuple[dict[str, str], bool]:
        """The comments that must change, and whether any of these rows has a teacher's."""
        if (column := self.table.column(COMMENTS)) is None:
            return {}, False
        old = {key: self.rows[key][column] for key in keys}
        new = {key: renewed(old[key], late_note(grades[key], language)) for key in keys}
        changed = {key: new[key] for key in keys if new[key].split() != old[key].split()}
        return changed, bool(changed) and any(renewed(text, "") for text in old.values())

    def _text(self, rows: Mapping[str, list[SheetValue]], comments: Mapping[str, str]) -> str:
        column = self.table.column(COMMENTS)
        lines = [list[SheetValue](self.table.header)]
        for key, cells in rows.items():
            lines.append([comments.get(key, c) if i == column else c for i, c in enumerate(cells)])
        lines = [[c for i, c in enumerate(line) if comments or i != column] for line in lines]
        return csv_text(lines, ",", "," if self.french else ".")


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
