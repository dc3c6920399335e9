"""Writing an LMS's students into the roster. Nobody is removed, and no id changes."""

from jeton.course import Workspace
from jeton.course.files import write_file
from jeton.errors import UsageError
from jeton.roster.csv_writer import csv_text
from jeton.roster.matching import Person
from jeton.roster.roster import RosterColumns, is_id, parse_roster, roster_table
from jeton.roster.spreadsheets import Row, Table

_HEADER = ["id", "first_name", "last_name", "email", "login"]


def enrol(workspace: Workspace, people: list[Person]) -> list[str]:
    """Add a line for each of `people`, and give their ids."""
    path, named = workspace.root / workspace.cohort.roster, workspace.cohort.roster_columns
    if path.suffix.lower() == ".xlsx":
        raise UsageError(f"`{workspace.shown(path)}` is a workbook. Save it as CSV to add to it.")
    header = [named.get(field, field) for field in _HEADER]  # type: ignore[call-overload]
    header += ["canvas_id"] * any(person.canvas_id for person in people)
    table = roster_table(workspace) if path.exists() else Table(workspace.shown(path), header, [])
    columns = RosterColumns(table, named)
    before = len(parse_roster(table, named))
    for person in people:
        cells = _cells(person, columns)
        line = max((row.line for row in table.rows[-1:]), default=1) + 1
        table.rows.append(Row(line, [cells.get(i, "") for i in range(len(table.header))]))
    added = [student.id for student in parse_roster(table, named)[before:]]  # Or raises.
    write_file(path, csv_text([table.header, *(row.cells for row in table.rows)]))
    return added


def _cells(person: Person, columns: RosterColumns) -> dict[int | None, str]:
    """The LMS gives the name as `Exemple, Zoé`, and the best id first."""
    last, _, first = person.name.partition(", ")
    email = next((text for text in reversed(person.ids) if "@" in text), "")
    best, *others = [*filter(is_id, person.ids)] or [person.key]
    cells = {columns.name: person.name, columns.first: first, columns.last: last}
    if (columns.first is None) != (columns.last is None):
        cells[columns.name] = first if columns.first is None else last
    cells |= {columns.canvas: person.canvas_id, columns.email: email}
    ids = [best, *(text for text in others if text != email)]
    return cells | dict(zip(columns.ids, ids, strict=False))
