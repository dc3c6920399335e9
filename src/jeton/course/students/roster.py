"""Who is in a cohort."""

import re
import unicodedata
from dataclasses import dataclass

from jeton.course.sheets.reading import Table, fold, read_table, whole
from jeton.course.sheets.rows import Row
from jeton.course.text import readable
from jeton.course.workspace import Workspace

# In order of preference. The first that is filled in gives the id; the others also find a student.
ID = (
    *("id", "student id", "id number", "student number", "student no", "id étudiant"),
    *("numéro étudiant", "numéro d'étudiant", "n° étudiant", "n° d'étudiant", "no étudiant"),
    *("num étudiant", "code étudiant", "identifiant étudiant", "numéro d'identification"),
    *("matricule", "identifiant", "identifier", "user id", "username", "login"),
    *("nom d'utilisateur", "SIS user id", "SIS login id", "numéro"),
)
FIRST_NAME = ("first name", "given name", "given names", "forename", "first", "prénom", "prénoms")
LAST_NAME = ("last name", "surname", "family name", "last", "nom de famille", "nom d'usage")
NAME = (
    *("name", "nom", "full name", "nom complet", "student", "student name", "étudiant"),
    *("nom prénom", "prénom nom", "nom et prénom"),
)
EMAIL = (
    *("email", "email address", "mail", "courriel", "mél", "adresse de courriel"),
    *("adresse courriel", "adresse email", "adresse mail", "adresse électronique"),
)
CANVAS_ID = ("canvas id", "canvas user id")
MAX_NAME = 200

ADVICE = "A roster has the columns `id`, `first_name`, `last_name`, `email`: see docs/rosters.md."


@dataclass(frozen=True)
class Student:
    """One line of a roster."""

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
    """The cohort's students, in the roster's order."""
    path = workspace.root / workspace.cohort.roster
    headers = ID + FIRST_NAME + LAST_NAME + NAME + EMAIL + CANVAS_ID
    return parse_roster(read_table(path, headers, ADVICE, workspace.shown(path)))


def parse_roster(table: Table) -> list[Student]:
    ids = table.columns(ID)
    if not ids:
        raise table.error(f"none of its columns ({', '.join(table.header)}) is an id. {ADVICE}")
    ids = [column for column in ids if any(row[column] for row in table.rows)] or ids
    table.column([table.header[ids[0]]])
    first, last, name, email = map(table.column, (FIRST_NAME, LAST_NAME, NAME, EMAIL))
    from_canvas = table.columns(["SIS user id", "SIS login id"]) and table.columns(["section"])
    canvas = table.column((*CANVAS_ID, "id") if from_canvas else CANVAS_ID)

    students, lines = [], dict[str, int]()
    for row in table.rows:
        if not row[ids[0]] and is_canvas_heading(row):
            continue
        student_id = _checked_id(table, row, ids[0])
        if (line := lines.setdefault(student_id.casefold(), row.line)) != row.line:
            raise table.error(
                f"the id `{student_id}` is already on line {line}. Remove one of them.", row
            )
        for column in (first, last, name, email, canvas, *ids):
            if column is not None and len(row[column]) > MAX_NAME:
                cause = f"`{table.header[column]}` is over the limit of {MAX_NAME} characters."
                raise table.error(f"{cause} Shorten it.", row)
        names = _names(_tidy(row[first]), _tidy(row[last]), _tidy(row[name]))
        others = tuple(row[column] for column in ids[1:] if row[column])
        students.append(Student(student_id, *names, readable(row[email]), others, row[canvas]))
    return students


def is_canvas_heading(row: Row) -> bool:
    """Whether this is one of the rows that Canvas puts between its headers and its students."""
    return any(re.match("pointspossible|manualposting|muted$", fold(cell)) for cell in row.cells)


def _checked_id(table: Table, row: Row, column: int) -> str:
    """An id names a folder, and nbgrader's exchange keeps `+` and `*` for itself."""
    text = whole(unicodedata.normalize("NFKC", row[column]))
    if not text:
        cause = f"`{table.header[column]}` is empty. Give this student an id, or remove the line."
    elif re.fullmatch(r"\d+[.,]\d+E\+?\d+|\d{1,3}(\.\d{3}){2,}", text, re.IGNORECASE):
        cause = f"a spreadsheet made the number `{text}` of this id. Format the column as text."
    elif fold(text) in ("total", "totaux", "effectif"):
        cause = f"`{text}` is not a student. Remove this line."
    elif re.fullmatch(r"Participant ?\d+", text):
        cause = f"Moodle's `{text}` changes with each assignment. Add a column `id` of lasting ids."
    elif not re.fullmatch(r"[^\W_][\w.@-]*(?<!\.)", text) or len(text.encode()) > 100:
        cause = (
            f"`{repr(text[:100])[1:-1]}` cannot be an id. Use up to 100 letters, digits and "
            "`. _ - @`, starting with a letter or a digit."
        )
    else:
        return text
    raise table.error(cause, row)


def _names(first: str, last: str, name: str) -> tuple[str, str]:
    """First and last name. `name` is the missing one of them, or both: `Exemple, Zoé`."""
    if first and last or not name:
        return first, last
    if first or last:
        rest = re.sub(rf"^{re.escape(first or last)}[ ,]+| {re.escape(first or last)}$", "", name)
        return first or rest, last or rest
    last, _, first = name.partition(",")
    return first.strip(), last.strip()


def _tidy(text: str) -> str:
    return readable(" ".join(unicodedata.normalize("NFC", text).split()))
