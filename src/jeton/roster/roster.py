"""Reading the roster: the spreadsheet that lists a cohort's students.

It may be an export from any common LMS, so the columns are found by their headers. A student's work
is stored under their id, so an id that is already in use is kept when the roster is replaced.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from jeton.course.files import file_version
from jeton.course.settings import RosterField
from jeton.course.text import readable
from jeton.course.workspace import Workspace
from jeton.roster.headers import (
    CANVAS_ID,
    FIRST_NAME,
    FORMER_ID,
    KNOWN,
    LAST_NAME,
    NAME,
    ROLE,
    SIS_ID,
    STUDENT_NUMBER,
)
from jeton.roster.headers import EMAIL as EMAIL
from jeton.roster.headers import ID as ID
from jeton.roster.known_ids import KnownIds, id_key
from jeton.roster.spreadsheets import Row, Table, fold, read_table, whole

MAX_NAME = 200

ADVICE = (
    "A roster has the columns `id`, `first_name`, `last_name`, `email`. Or name yours, as in "
    '`Cohort(roster_columns={"id": "HEADER"})`: see docs/reference.md#rosters.'
)

_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+")
_PARTICIPANT = re.compile(r"Participant ?\d+")
_STAFF = {"instructor", "ta", "reader", "teacher", "teachingassistant", "noneditingteacher"}
_TEST_STUDENT = {"studenttest", "teststudent", "etudianttest", "testetudiant"}


@dataclass(frozen=True)
class Student:
    """One student, as a line of the roster describes them."""

    id: str
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    other_ids: tuple[str, ...] = ()
    """A login or a student number, when the roster has several kinds of id."""
    canvas_id: str = ""

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()


def read_roster(workspace: Workspace) -> list[Student]:
    """Return the cohort's students, in the roster's order."""
    return list(roster_by_id(workspace).values())


def roster_by_id(workspace: Workspace) -> Mapping[str, Student]:
    """Return the cohort's students by id. The file is read again only when it changes."""

    def read() -> dict[str, Student]:
        table = roster_table(workspace)
        students = parse_roster(table, workspace.cohort.roster_columns, KnownIds(workspace))
        return {student.id: student for student in students}

    return workspace.cached("roster", roster_version(workspace), read)


def roster_version(workspace: Workspace) -> object:
    """Return a value that changes whenever the roster's file does."""
    return file_version(workspace.root / workspace.cohort.roster)


def roster_table(workspace: Workspace) -> Table:
    """Return the roster's file as a table, with all its columns."""
    path = workspace.root / workspace.cohort.roster
    headers = (*KNOWN, *workspace.cohort.roster_columns.values())
    return read_table(path, headers, ADVICE, workspace.shown(path))


class RosterColumns:
    """Which column of a class list holds what. `named` is the setting `roster_columns`."""

    def __init__(self, table: Table, named: Mapping[RosterField, str]) -> None:
        found = f"its columns ({', '.join(table.header)})"
        given = {field: table.column([header]) for field, header in named.items()}
        if absent := [named[field] for field in given if given[field] is None]:
            raise table.error(f"`roster_columns` names `{absent[0]}`, and none of {found} is that.")

        def column(field: RosterField, headers: tuple[str, ...]) -> int | None:
            if field in given:
                return given[field]
            free = [table.header[c] for c in table.columns(headers) if c not in given.values()]
            if field == "name":  # `Nom` beside `Nom complet` is no conflict.
                free = free[:1]
            return table.column(free, _how_to_choose(field))

        self.first, self.last = column("first_name", FIRST_NAME), column("last_name", LAST_NAME)
        whole_name_needed = self.first is None or self.last is None
        self.name = column("name", NAME) if whole_name_needed else None
        self.email = column("email", EMAIL)
        if self.email is None:
            self.email = _only_addresses(table)
        from_canvas = bool(table.columns(SIS_ID) and table.columns(["section"]))
        self.canvas = table.column((*CANVAS_ID, "id") if from_canvas else CANVAS_ID)
        self.former = next(iter(table.filled(table.columns(FORMER_ID))), None)
        """The column that Jeton 0.1 took the id from."""
        usual = [c for c in table.columns(ID) if c != self.canvas]
        self.ids = list(dict.fromkeys(c for c in (given.get("id"), *usual) if c is not None))
        self.ids = table.filled(self.ids) or self.ids
        self.choices = [c for c in (*self.ids, self.email, self.canvas) if c is not None]
        """The columns that a student's id may come from, the best first."""
        if not self.choices:
            raise table.error(f"none of {found} is an id or an e-mail address. {ADVICE}")
        table.column([table.header[self.choices[0]]])  # Refuses a second column that differs.


def _how_to_choose(field: RosterField) -> str:
    return f'Rename one, or choose with `Cohort(roster_columns={{"{field}": "HEADER"}})`.'


def parse_roster(
    table: Table, named: Mapping[RosterField, str] | None = None, known: KnownIds | None = None
) -> list[Student]:
    """Return a table's students. `named` is the setting `roster_columns`.

    An id that is `known` is kept, even where another column would be chosen today.
    """
    columns = RosterColumns(table, named or {})
    choices = _id_columns(table, columns, known)
    if known and "id" not in (named or {}):
        _check_id_column(table, choices, known)
    rows = [
        row for row in table.records(choices[0]) if row[choices[0]] or not is_canvas_heading(row)
    ]
    ids = {row.line: _checked_id(table, row, choices) for row in rows}
    taken = set(map(str.casefold, ids.values()))
    students, lines = [], dict[str, int]()
    for row in rows:
        student_id = ids[row.line]
        if known:
            own_ids = [text for column in choices if (text := _lasting_id(row[column]))]
            student_id = _id_in_use(student_id, own_ids, taken, known)
        if _is_no_student(table, row, columns) and not (
            known and student_id.casefold() in known.anywhere
        ):
            continue
        if (line := lines.setdefault(student_id.casefold(), row.line)) != row.line:
            raise table.error(
                f"the id `{student_id}` is already on line {line}. Remove one of them.", row
            )
        for column in (columns.first, columns.last, columns.name, *choices):
            if column is not None and len(row[column]) > MAX_NAME:
                cause = f"`{table.header[column]}` is over the limit of {MAX_NAME} characters."
                raise table.error(f"{cause} Shorten it.", row)
        names = _names(*(_tidy(row[c]) for c in (columns.first, columns.last, columns.name)))
        others = tuple(t for c in columns.ids if (t := _lasting_id(row[c])) not in ("", student_id))
        email = readable(row[columns.email])
        students.append(Student(student_id, *names, email, others, row[columns.canvas]))
    return _as_stored(students, known) if known else students


def _id_in_use(preferred: str, own_ids: list[str], taken: set[str], known: KnownIds) -> str:
    """Return the preferred id, unless this student's work is stored under another of theirs.

    `taken` has every student's preferred id, in lower case.
    """
    if len(own_ids) < 2 or preferred.casefold() in known.anywhere:
        return preferred
    in_use = (text for text in own_ids if text.casefold() in known.collected)
    return next((text for text in in_use if text.casefold() not in taken), preferred)


def _check_id_column(table: Table, choices: list[int], known: KnownIds) -> None:
    """Refuse two columns of student numbers that differ, unless the first is already in use."""
    numbers = [table.header[c] for c in table.columns(STUDENT_NUMBER) if c in choices]
    ids = {id_key(_lasting_id(row[choices[0]])) for row in table.rows}
    if len(numbers) > 1 and ids.isdisjoint(map(id_key, known.anywhere)):
        table.column(numbers, _how_to_choose("id"))


def _as_stored(students: list[Student], known: KnownIds) -> list[Student]:
    """Return the students with the spelling of their ids under which work is already kept."""
    uses = Counter(id_key(student.id) for student in students)
    return [
        replace(student, id=known.spelling(student.id))
        if uses[id_key(student.id)] == 1
        else student
        for student in students
    ]


def _id_columns(table: Table, columns: RosterColumns, known: KnownIds | None) -> list[int]:
    """Return the columns to take ids from. Jeton 0.1's comes first if its ids are in use."""
    former, best = columns.former, columns.choices[0]
    if known is None or former is None or former == best:
        return columns.choices

    def in_use(column: int) -> int:
        return sum(_lasting_id(row[column]).casefold() in known.anywhere for row in table.rows)

    begun = in_use(former) >= max(in_use(best), 1)
    return list(dict.fromkeys([former, *columns.choices])) if begun else columns.choices


def _only_addresses(table: Table) -> int | None:
    """Return the only column, other than one of ids, that holds nothing but e-mail addresses."""
    fits = [
        column
        for column in range(len(table.header))
        if (cells := [row.cells[column] for row in table.rows if row.cells[column]])
        and all(map(_ADDRESS.fullmatch, cells))
        and column not in table.columns(ID)
    ]
    return fits[0] if len(fits) == 1 else None


def _is_no_student(table: Table, row: Row, columns: RosterColumns) -> bool:
    """Return whether a row is a member of staff, or the test student of Canvas or Blackboard."""
    if any(fold(row[column]) in _STAFF for column in table.columns(ROLE)):
        return True
    if any(row[column].endswith("_previewuser") for column in columns.ids):
        return True
    name = fold(row[columns.name] + row[columns.last] + row[columns.first])
    return (
        name in _TEST_STUDENT
        and bool(table.columns(["section"]))
        and not any(row[column] for column in table.columns(SIS_ID[:1]))
    )


def is_canvas_heading(row: Row) -> bool:
    """Return whether this is a row that Canvas puts between its headers and its students."""
    return any(re.match("pointspossible|manualposting|muted$", fold(cell)) for cell in row.cells)


def is_id(text: str) -> bool:
    """Return whether text can be an id, which also names a folder.

    `+` is allowed only in e-mail addresses, as nbgrader's exchange refuses it.
    """
    allowed = r"[^\W_][\w.@'+-]*(?<!\.)" if "@" in text else r"[^\W_][\w.'-]*(?<!\.)"
    return bool(re.fullmatch(allowed, text)) and len(text.encode()) <= 100


def _lasting_id(cell: str) -> str:
    """Return the id in a cell, without Brightspace's `#` or Excel's `="…"`.

    Moodle's participant numbers change with each assignment, so they give an empty string.
    """
    text = re.sub(r'^#|^="(.*)"$', r"\1", unicodedata.normalize("NFKC", cell))
    return "" if _PARTICIPANT.fullmatch(text) or text == "-" else whole(text)


def _checked_id(table: Table, row: Row, choices: list[int]) -> str:
    """Return a row's id, from the first of these columns that has one. Refuse an unusable one."""
    text = next(filter(None, (_lasting_id(row[column]) for column in choices)), "")
    column = choices[0]
    if not text and _PARTICIPANT.fullmatch(text := row[column]):
        cause = f"Moodle's `{text}` changes with each assignment. Add a column `id` of lasting ids."
    elif not text:
        cause = f"`{table.header[column]}` is empty. Give this student an id, or remove the line."
    elif re.fullmatch(r"\d+[.,]\d+E\+?\d+|\d{1,3}(\.\d{3}){2,}", text, re.IGNORECASE):
        cause = f"a spreadsheet made the number `{text}` of this id. Format the column as text."
    elif fold(text) in ("total", "totaux", "effectif"):
        cause = f"`{text}` is not a student. Remove this line."
    elif not is_id(text):
        cause = (
            f"`{repr(text[:100])[1:-1]}` cannot be an id. Use up to 100 letters, digits and "
            "`. _ - '`, starting with a letter or a digit, or an e-mail address."
        )
    else:
        return text
    raise table.error(cause, row)


def _names(first: str, last: str, name: str) -> tuple[str, str]:
    """Return the first and last name. `name` supplies a missing one, or both: `Exemple, Zoé`."""
    if first and last or not name:
        return first, last
    if first or last:
        rest = re.sub(rf"^{re.escape(first or last)}[ ,]+| {re.escape(first or last)}$", "", name)
        return first or rest, last or rest
    last, _, first = name.partition(",")
    return first.strip(), last.strip()


def _tidy(text: str) -> str:
    return readable(" ".join(unicodedata.normalize("NFC", text).split()))
