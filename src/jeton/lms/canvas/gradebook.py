"""Read the gradebook CSV that Canvas exports, and write the one that it imports."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from jeton.grades.tables import Grade, read_maximum
from jeton.lms.titles import named_after, names_a_lab
from jeton.roster.csv_writer import SheetValue, csv_text
from jeton.roster.matching import Person
from jeton.roster.roster import is_canvas_heading
from jeton.roster.spreadsheets import Row, fold, read_table, whole

# Canvas wants these in this order, and spelled so.
PERSONAL = (
    *("Student", "LastName", "FirstName", "ID", "SIS User ID", "SIS Login ID"),
    *("Integration ID", "Root Account", "Section"),
)
POINTS_POSSIBLE = "    Points Possible"
EXCUSED = "EX"
UNASSIGNED = "N/A"
ADVICE = "Give the file from Canvas's `Grades`, `Export`, with its headers in English."
# Canvas writes two decimals, so `1,000` is not read.
_MAXIMUM = r"\d+([.,]\d\d?|[.,]\d{4,})?"


class CanvasSheet:
    """A gradebook's rows, by Canvas's user id."""

    def __init__(self, path: Path) -> None:
        self.table = table = read_table(path, PERSONAL, ADVICE)
        self.personal = {name: i for name in PERSONAL if (i := table.column([name])) is not None}
        if "ID" not in self.personal or not {"Student", "LastName"} & self.personal.keys():
            raise table.error(f"it lacks the column `Student` or `ID`. {ADVICE}")
        self.maxima: Row | None = None
        self.rows: dict[str, Row] = {}
        for row in table.records(self.personal["ID"]):
            key = whole(row[self.personal["ID"]])
            if not key and is_canvas_heading(row):
                if "pointspossible" not in fold("".join(row.cells)):
                    continue
                if self.maxima:
                    raise table.error(
                        f"`Points Possible` is already on line {self.maxima.line}. Remove one.", row
                    )
                self.maxima = row
            elif not key.isdecimal():
                cause = f"the ID `{key}` is not one of Canvas's numbers" if key else "it has no ID"
                raise table.error(f"{cause}. {ADVICE}", row)
            elif (first := self.rows.setdefault(key, row)) is not row:
                raise table.error(f"the ID {key} is already on line {first.line}. Remove one.", row)
            else:
                row.cells[self.personal["ID"]] = key

    def people(self) -> list[Person]:
        def cells(row: Row, *names: str) -> tuple[str, ...]:
            return tuple(filter(None, (row[self.personal.get(name)] for name in names)))

        return [
            Person(
                key,
                ", ".join(cells(row, "Student", "LastName", "FirstName")),
                cells(row, "SIS User ID", "SIS Login ID"),
                canvas_id=key,
            )
            for key, row in self.rows.items()
        ]

    def column_of(self, lab: str, labs: Collection[str], title: str | None, alone: bool) -> int:
        """Return the column called `title`, or the only one named after the lab.

        If the lab is exported `alone`, a gradebook's only assignment also fits, while it has no
        grades.
        """
        titles = {
            i: found[1]
            for i, header in enumerate(self.table.header)
            if (found := re.fullmatch(r"(.*?)\s*\(\d+\)", header, re.DOTALL))
        }
        if title:
            fits = self.table.columns([title]) or [
                i for i in titles if fold(titles[i]) == fold(title)
            ]
        else:
            fits = named_after(lab, titles) or self.table.columns([lab])
            if not fits and alone and len(titles) == 1:
                fits = [
                    i for i in titles if not names_a_lab(titles[i], lab, labs) and self._is_blank(i)
                ]
        if len(fits) != 1:
            known = ", ".join(f"`{self.table.header[i]}`" for i in titles) or "none"
            raise self.table.error(
                f"{'several assignments fit' if fits else 'no assignment fits'} `{title or lab}`. "
                f'It has: {known}. Name one with `jeton export {lab} --column "TITLE"`.'
            )
        return fits[0]

    def _is_blank(self, column: int) -> bool:
        return all(row[column].upper() in ("", EXCUSED, UNASSIGNED) for row in self.rows.values())

    def filled(self, grades: Mapping[int, Mapping[str, Grade]]) -> tuple[str, list[str]]:
        """Return the CSV to import, and notes for staff. `grades` is by column and user.

        Other assignments and rows with nothing to write are left out, so that old values cannot
        overwrite newer ones. Any other cell keeps its value: Canvas takes an empty one as a grade
        to erase.
        """
        personal = self.personal | {"Section": self.personal.get("Section")}
        rows: list[list[SheetValue]] = [
            [*personal, *(self.table.header[column] for column in grades)]
        ]
        if not self.maxima:
            raise self.table.error(
                f"it has no row `Points Possible`, so grades cannot be scaled. {ADVICE}"
            )
        tops = {c: read_maximum(self.table, self.maxima, c, _MAXIMUM) for c in grades}
        rows.append([POINTS_POSSIBLE, *[""] * (len(personal) - 1), *tops.values()])
        notes = []
        for key, row in self.rows.items():
            new: dict[int, SheetValue] = {}
            for column, by_user in grades.items():
                if (grade := by_user.get(key)) is None or (
                    old := row[column].upper()
                ) == UNASSIGNED:
                    continue
                top = tops[column]
                if grade.standing.excused:
                    new[column] = EXCUSED
                elif (points := grade.out_of(top)) is not None and old != EXCUSED:
                    new[column] = points
                    notes += grade.scaling(top)
                elif old:
                    who = grade.standing.student.id
                    notes.append(f"{who}: Canvas keeps its {old} for {grade.lab}.")
            if new:
                cells = (new.get(column, _unchanged(row[column])) for column in grades)
                rows.append([*(row[column] for column in personal.values()), *cells])
        return csv_text(rows, bom=False), list(dict.fromkeys(notes))

    def unassigned(self, grades: Mapping[int, Mapping[str, Grade]]) -> list[str]:
        """Return a message for each grade that Canvas would drop."""
        return [
            f"{grade.standing.student.id}: Canvas shows `{UNASSIGNED}` for {grade.lab}, and would "
            "drop this grade. Assign the work to this student, or post anonymous grades first."
            for column, by_user in grades.items()
            for key, grade in by_user.items()
            if grade.score is not None and self.rows[key][column].upper() == UNASSIGNED
        ]


def _unchanged(cell: str) -> str:
    """Spell a score as Canvas's importer does. It would take `13.50` for a new grade."""
    return str(float(cell.replace(",", "."))) if re.fullmatch(r"-?\d+([.,]\d\d?)?", cell) else cell
