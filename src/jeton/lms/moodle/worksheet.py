"""Read and fill in Moodle's grading worksheet, a CSV file with English or French headers."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cached_property
from pathlib import Path
from zoneinfo import ZoneInfo

from jeton.course.text import number
from jeton.grades.deadlines import in_zone
from jeton.grades.tables import Grade, read_maximum
from jeton.lms.late_notes import late_note, replace_note
from jeton.roster.csv_writer import SheetValue, csv_text
from jeton.roster.group_files import means_no_group
from jeton.roster.matching import Person
from jeton.roster.roster import EMAIL, ID
from jeton.roster.spreadsheets import Row, fold, read_table

IDENTIFIER = ("Identifier", "Identifiant")
NAME = ("Full name", "Nom complet")
GRADE = ("Grade", "Note")
MAXIMUM = ("Maximum grade", "Note maximale")
CHANGEABLE = ("Grade can be changed", "La note peut être modifiée")
MODIFIED = ("Last modified (submission)", "Dernière modification (travail remis)")
GRADED = ("Last modified (grade)", "Dernière modification (note)")
COMMENTS = ("Feedback comments", "Feedback par commentaires", "Commentaires de feedback")
STATUS = ("Status", "Statut")
# `Date limite` is the cut-off date.
DUE = ("Due date", "Date de remise", "Date d'échéance", "À remettre jusqu'au")

_EXTENSION = re.compile(r"(?:Extension granted|Prolongation accordée)[^:]*:(.*?)(?: -(?: |$)|$)")
_LATE = re.compile(r"((?:\d+ \w+ )+)late\b|En retard de((?: \d+ \w+)+)")
_MINUTES = {"y": 525_600, "a": 525_600, "d": 1_440, "j": 1_440, "h": 60, "m": 1, "s": 0}
_MARGIN = timedelta(minutes=10)
"""How far Moodle's due date may be from ours. Two zones differ by more."""

ADVICE = "Give the file from Moodle's `Download grading worksheet`, in English or French."
MONTHS = (
    *("jan", "f[eé]v", "mar", "a[vp]r", "ma[iy]", "juin"),
    *("juil", "ao[uû]", "sep", "oct", "nov", "d[eé]c"),
)


class Worksheet:
    """A worksheet's rows, by participant number."""

    def __init__(self, path: Path) -> None:
        self.table = table = read_table(path, IDENTIFIER + NAME + GRADE + MODIFIED + GRADED, ADVICE)
        identifier = table.require(IDENTIFIER, ADVICE)
        self.french = fold(table.header[identifier]) == "identifiant"
        self.group = table.column(("Group", "Groupe"))
        self._ids = [column for column in table.columns(EMAIL + ID) if column != identifier]
        self.rows: dict[str, Row] = {}
        for row in table.records(identifier):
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
        """Return the participant numbers in each group, by the group's name."""
        members: dict[str, list[str]] = {}
        for key, row in self.rows.items():
            if not means_no_group(row[self.group]):
                members.setdefault(row[self.group], []).append(key)
        return members

    def scope(self, lab: str) -> str:
        """Return the namespace in which this worksheet's `--match` answers are stored.

        A group and a participant can have the same number, so their matches are kept apart.
        """
        return "" if self.group is None else f"moodle/{lab}/members"

    @cached_property
    def status(self) -> int:
        return self.table.require(STATUS, f"Extensions would be lost. {ADVICE}")

    @cached_property
    def modified(self) -> int:
        return self.table.require(MODIFIED, f"Late work would seem on time. {ADVICE}")

    def handed_in(self, row: Row) -> datetime | None:
        return self._date(row, self.modified, row[self.modified])

    def extensions(self) -> dict[str, datetime]:
        """Return by participant the date of an extension, or of an override that gives longer."""
        column = self.table.column(DUE)
        dues = {}
        if column is not None:
            dues = {key: self._date(row, column, row[column]) for key, row in self.rows.items()}
        earliest = min((due.timestamp() for due in dues.values() if due), default=0)
        granted = {key: due for key, due in dues.items() if due and due.timestamp() > earliest}
        for key, row in self.rows.items():
            found = _EXTENSION.search(row[self.status])
            if found and (until := self._date(row, self.status, found[1].strip())):
                granted[key] = until
        return granted

    def check_zone(self, due: datetime, zone: ZoneInfo) -> None:
        """Refuse the worksheet if its times, read in `zone`, are not as late as `Status` says.

        Moodle writes times in the zone of whoever downloads them, and does not name it.
        """
        extended = self.extensions()
        for key, row in self.rows.items():
            time = parse_date(row[self.modified])
            if time is None or key in extended or not row[self.status]:
                continue
            ours = in_zone(time, zone).astimezone(UTC) - due
            theirs = _lateness(row[self.status])
            if theirs is None:
                agree = ours <= _MARGIN
            else:  # From one day on, Moodle leaves out the minutes.
                rounding = timedelta(minutes=59 if theirs.days else 0)
                agree = theirs - _MARGIN <= ours <= theirs + rounding + _MARGIN
            if not agree:
                raise self.table.error(
                    f"the status `{row[self.status]}` does not fit the time `{row[self.modified]}` "
                    f"in {zone.key} and the deadline {due:%F %H:%M}. The times may be in another "
                    "zone. Add `--sheet-timezone ZONE`, with the zone of the Moodle profile that "
                    f"downloaded it. That may be {zone.key}, if Moodle has another due date.",
                    row,
                )

    def _date(self, row: Row, column: int, text: str) -> datetime | None:
        if text in ("", "-"):
            return None
        if time := parse_date(text):
            return time
        raise self.table.error(
            f"`{text}` under `{self.table.header[column]}` is not one clear date. Use the "
            "worksheet as Moodle wrote it, or write it like `2027-02-14 23:59`.",
            row,
        )

    def filled(
        self, grades: Mapping[str, Grade], language: str, zone: tzinfo = UTC
    ) -> tuple[str, list[str]]:
        """Return the CSV of the rows that have a grade, and notes for staff.

        Moodle turns every comment that it is sent into plain text. So that column is written only
        for a late note, and only if no teacher's comment would be changed: see `late_notes`.
        """
        rows, notes = self._graded(grades, zone)
        changed, apart = self._comments(rows, grades, language)
        return self._text(rows, {} if apart else changed), list(dict.fromkeys(notes))

    def late_notes(self, grades: Mapping[str, Grade], language: str, zone: tzinfo = UTC) -> str:
        """Return a CSV of the rows whose late note `filled` left out, or "" if none."""
        rows, _ = self._graded(grades, zone)
        changed, apart = self._comments(rows, grades, language)
        return self._text({key: rows[key] for key in changed}, changed) if apart else ""

    def _graded(
        self, grades: Mapping[str, Grade], zone: tzinfo
    ) -> tuple[dict[str, list[SheetValue]], list[str]]:
        """Return the rows that have a grade, with it filled in, and notes for staff."""
        table = self.table
        column, graded = table.column(GRADE), table.column(GRADED)
        if column is None or graded is None:
            raise table.error(f"Moodle needs its `Grade` and `Last modified (grade)`. {ADVICE}")
        if table.columns(("Scale", "Barème")):
            raise table.error("this assignment is graded on a scale. Set its grade type to Point.")
        rows, notes = dict[str, list[SheetValue]](), []
        for key, row in self.rows.items():
            if (grade := grades.get(key)) is None:
                continue
            who, top = grade.standing.student.id, self._maximum(row)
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
            # Moodle reads this cell in English and in its server's zone, unless it is ISO 8601.
            if time := self._date(row, graded, row[graded]):
                cells[graded] = in_zone(time, zone).isoformat()
        return rows, notes

    def has_dated_grades(self) -> bool:
        """Return whether Moodle will compare a time of this worksheet with its own."""
        column = self.table.column(GRADED)
        return any(row[column] not in ("", "-") for row in self.rows.values())

    def locked(self, grades: Mapping[str, Grade]) -> list[str]:
        """Return a message for each grade that Moodle would skip."""
        changeable = self.table.column(CHANGEABLE)
        return [
            f"{grade.standing.student.id}: Moodle would skip this grade. Unlock it there."
            for key, grade in grades.items()
            if grade.score is not None and fold(self.rows[key][changeable]) in ("no", "non")
        ]

    def _maximum(self, row: Row) -> float:
        """Return a row's maximum grade. Moodle never writes a thousands separator."""
        column = self.table.require(MAXIMUM, f"Grades could not be scaled. {ADVICE}")
        return read_maximum(self.table, row, column, r"\d+([.,]\d+)?")

    def _comments(
        self, keys: Collection[str], grades: Mapping[str, Grade], language: str
    ) -> tuple[dict[str, str], bool]:
        """Return the comments that must change, and whether a teacher wrote in any row."""
        if (column := self.table.column(COMMENTS)) is None:
            return {}, False
        old = {key: self.rows[key].cells[column] for key in keys}
        new = {key: replace_note(old[key], late_note(grades[key], language)) for key in keys}
        changed = {key: new[key] for key in keys if new[key].split() != old[key].split()}
        return changed, bool(changed) and any(replace_note(text, "") for text in old.values())

    def _text(self, rows: Mapping[str, list[SheetValue]], comments: Mapping[str, str]) -> str:
        """Return rows as CSV. The column of comments is left out if `comments` is empty."""
        column = self.table.column(COMMENTS)
        lines = [list[SheetValue](self.table.header)]
        for key, cells in rows.items():
            lines.append([comments.get(key, c) if i == column else c for i, c in enumerate(cells)])
        lines = [[c for i, c in enumerate(line) if comments or i != column] for line in lines]
        return csv_text(lines, ",", "," if self.french else ".")


def _lateness(status: str) -> timedelta | None:
    """Return how late Moodle says that work is.

    >>> str(_lateness("Submitted for grading - 1 day 2 hours late")), _lateness("Submitted")
    ('1 day, 2:00:00', None)
    """
    if not (found := _LATE.search(" ".join(status.split()))):
        return None
    parts = re.findall(r"(\d{1,3}) (\w)", found[1] or found[2])
    return timedelta(minutes=sum(int(count) * _MINUTES.get(unit, 0) for count, unit in parts))


def parse_date(text: str) -> datetime | None:
    """Parse a day and a time, in English or French. Return None if they are ambiguous.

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
