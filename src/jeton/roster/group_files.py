"""Reading the spreadsheet in which staff say who works with whom in a lab.

A group shares one grade, so a file that could be misread is refused: for instance one whose "group"
column holds class sessions, or a placeholder such as `x` on several lines.
"""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass

from jeton.course.text import readable, shorten
from jeton.course.workspace import Workspace
from jeton.roster.headers import EMAIL, GROUP, GROUP_WORDS, ID
from jeton.roster.matching import roster_ids
from jeton.roster.roster import MAX_NAME, read_roster
from jeton.roster.spreadsheets import Row, Table, fold, is_error_value, read_table, whole, words

ADVICE = "A file of groups has the columns `id` and `group`: see docs/reference.md#groups."

# These patterns match text without its case, accents, spaces or punctuation (see `fold`).
_NO_GROUP = re.compile(
    r"n[acd]|none|null|nil|nan|nobody|personne|neant|rien|vide|empty|blank|keine?|ninguno|nessuno"
    r"|solo|alone|seule?|allein|individual|individuel(le)?|unassigned|notassigned|ungrouped"
    r"|notapplicable|nonaffectee?|sansobjet|tb[acd]|adefinir|unknown|inconnu|absente?|aucune?"
    r"|(no|notina|notinany|without|sans|pasde|aucune?|keine?|ohne|sin|default)"
    r"(group|team|pair|partner|binome|equipe|gruppe|grupo)[es]*|groupepardefaut"
    r"|(notamemberof|memberofmorethan|pasmembre|membredeplus|nestmembre|nonmembre|membredaucun"
    r"|vousnetesmembre).*group.*"
)
# Text that could be a group's name, or could mean that the student has no group.
_AMBIGUOUS_NAME = re.compile(
    r"0+|x+|n[acd]|no|non|nein|yes|oui|ja|false|faux|falsch|true|vrai|wahr"
)
# A header with one of these words is about a class session, or describes a group without naming it.
_OTHER_PURPOSE = {
    *("td", "tp", "cm", "session", "section", "tutorial", "size", "taille", "leader", "grade"),
    *("score", "note", "notes", "comment", "comments", "commentaire", "topic", "sujet"),
}


@dataclass(frozen=True)
class Memberships:
    """What a file of groups says."""

    groups: dict[str, str]
    """By student id, the name of the group."""
    warnings: list[str]
    unlisted: frozenset[str]
    """If a line names nobody on the roster, the students who have no line."""


def means_no_group(text: str) -> bool:
    """Return whether this is what people, spreadsheets or Moodle write in place of a group.

    >>> [means_no_group(text) for text in ("—", "n/a", "Sans binôme", "Default group", "A", "🦊")]
    [True, True, True, True, False, False]
    """
    if len(text) == 2 and text.isalpha():  # `NA` may be initials.
        return False
    only_marks = all(c.isspace() or unicodedata.category(c)[0] == "P" or c in "−∅" for c in text)
    return only_marks or bool(_NO_GROUP.fullmatch(fold(text)))


def is_plain_name(text: str) -> bool:
    """Return whether a file of groups can hold this name as it is."""
    unclear = _AMBIGUOUS_NAME.fullmatch(fold(text))
    return not (unclear or means_no_group(text) or is_error_value(text))


def read_memberships(workspace: Workspace, lab: str) -> Memberships:
    """Return who is in which group of a lab that has a file of groups."""
    path = workspace.root / workspace.cohort.groups[lab]
    table = read_table(path, ID + EMAIL + GROUP, ADVICE, workspace.shown(path))
    ids = table.filled(table.columns(ID + EMAIL)) or table.columns(ID + EMAIL)
    if not ids or not table.columns(GROUP):
        raise table.error(f"its columns are: {', '.join(table.header)}. {ADVICE}")
    column = _group_column(table)
    groups = _rows_by_group(table, column)
    _refuse_unlikely_groups(table, column, groups, workspace.cohort.max_group_size)

    roster = read_roster(workspace)
    known = roster_ids({_id_text(row.cells[i]) for row in table.rows for i in ids}, roster)
    places: dict[str, tuple[str, int]] = {}
    warnings = []
    lines = [(row, name) for name, rows in groups.items() for row in rows]
    for row, name in sorted(lines, key=lambda line: line[0].line):
        text = _id_of(table, row, ids, known)
        if text not in known:
            cause = f"`{text}` of the group `{name}` is not on the roster. Mend or remove the line."
            warnings.append(str(table.error(cause, row)))
            if text not in workspace.submitters(lab):  # Work by someone who left still counts.
                continue
        first, line = places.setdefault(known.get(text, text), (name, row.line))
        if first != name:
            raise table.error(
                f"`{text}` is in the group `{name}`, and in `{first}` on line {line}. A student "
                "has one group in a lab: remove one of the lines.",
                row,
            )
    unlisted = {student.id for student in roster} - set(known.values()) if warnings else set()
    if not groups:
        warnings.append(str(table.error("it puts nobody in a group, so everyone works alone.")))
    names = {student: name for student, (name, _) in places.items()}
    return Memberships(names, warnings, frozenset(unlisted))


def _id_text(cell: str) -> str:
    return whole(unicodedata.normalize("NFKC", cell))


def _id_of(table: Table, row: Row, columns: list[int], known: dict[str, str]) -> str:
    """Return the id or address that says whose row this is. All that are known must agree."""
    texts = {i: _id_text(row.cells[i]) for i in columns}
    fitting = [i for i in columns if texts[i] in known]
    for other in fitting:
        if known[texts[other]] != known[texts[fitting[0]]]:
            raise table.conflict(fitting[0], other, row, "These are two students: mend one.")
    if not (text := next(filter(None, (row[i] for i in fitting or columns)), "")):
        raise table.error(f"`{table.header[columns[0]]}` is empty. Give an id.", row)
    return _id_text(text)


def _group_column(table: Table) -> int:
    """Return the column of groups. Any other that may be one must group the rows alike."""
    hints = {*map(fold, GROUP_WORDS), "partner", "partenaire"}
    plausible = [
        i
        for i, header in enumerate(table.header)
        if hints.intersection(word.rstrip("s0123456789") for word in words(header))
        and not _OTHER_PURPOSE.intersection(words(header))
    ]
    named = table.columns(GROUP)
    first, *others = table.filled(dict.fromkeys(named + plausible)) or named

    def partners(column: int) -> dict[int, list[Row]]:
        return {row.line: rows for rows in _rows_by_group(table, column).values() for row in rows}

    for other in others:
        ours, theirs = partners(first), partners(other)
        for row in table.rows:
            if ours.get(row.line, [row]) != theirs.get(row.line, [row]):
                advice = (
                    "They make different groups. Keep the one that says who hands in together, "
                    "and remove the other."
                )
                raise table.conflict(first, other, row, advice)
    return first


def _rows_by_group(table: Table, column: int) -> dict[str, list[Row]]:
    """Return each group's rows, under the first spelling of its name."""
    spellings: dict[str, str] = {}
    groups = defaultdict(list)
    for row in table.rows:
        name = shorten(readable(whole(" ".join(row[column].replace("\0", "").split()))), MAX_NAME)
        if not means_no_group(name):
            key = unicodedata.normalize("NFKC", name).casefold()
            groups[spellings.setdefault(key, name)].append(row)
    return groups


def _refuse_unlikely_groups(
    table: Table, column: int, groups: dict[str, list[Row]], largest: int
) -> None:
    """Refuse what is more likely a class session, a placeholder or a typo than a group."""
    header = table.header[column]
    lettered = "w" in map(fold, groups)  # If there is a group W, then X is a group too.
    spellings: dict[str, str] = {}
    for name, rows in groups.items():
        similar = spellings.setdefault(re.sub(r"(?<!\d)0+(?=\d)", "", fold(name)) or name, name)
        unclear = _AMBIGUOUS_NAME.fullmatch(fold(name)) and not (lettered and fold(name) == "x")
        if len(rows) > 1 and (unclear or name.startswith("=")):
            cause = (
                f"`{name}` under `{header}` may not be a group's name. Empty the cell of a student "
                "who works alone, or give the group another name."
            )
        elif len(rows) > largest:
            cause = (
                f"`{name}` under `{header}` has {len(rows)} students, who would share one "
                "notebook's grade. If it is a class session, use the column of those who hand in "
                f"together. If it is one group, set `Cohort(max_group_size={len(rows)})`."
            )
        elif "," in name and fold(header).endswith(("s", "en")):
            cause = f"`{name}` under `{header}` lists several groups. Keep the one for this lab."
        elif similar != name and 1 in (len(rows), len(groups[similar])):
            cause = f"`{name}` and `{similar}` may be one group. Spell them alike, or rename one."
        else:
            continue
        raise table.error(cause, rows[0])
    if groups and len(table.rows) > 1 and all(len(rows) == 1 for rows in groups.values()):
        raise table.error(
            f"no two students have the same value under `{header}`. It must hold the group's "
            "name on each member's line, and not a partner's."
        )
