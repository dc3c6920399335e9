"""Taking a person out of the tables, class reports and feedback zips that Jeton wrote."""

import csv
import io
import os
import re
from collections.abc import Iterator
from pathlib import Path

from jeton.course import Workspace
from jeton.course.files import write_file
from jeton.db.exported import exported_files
from jeton.grades.erase_mentions import Mentions

_BY_COHORT = ("submitted", "autograded", "feedback", "state", "release", "exchange")
_LABS = ("source", "tests", "locale", "src", "docs")
_KINDS = (".csv", ".txt", ".html", ".htm", ".zip", ".xlsx", ".ipynb", ".py")
_OUR_TABLE = re.compile(rb"\xef\xbb\xbfid.last_name.first_name.email.(state.score|.*max_total)")
_OUR_PAGE = re.compile(rb"<!doctype html>.*Content-Security-Policy.*--ink:", re.DOTALL)


def loose_files(workspace: Workspace) -> Iterator[tuple[Path, bool]]:
    """The files outside the cohorts' own folders, and whether Jeton wrote each."""
    root, cohorts = workspace.root, workspace.course.cohorts
    known = {path for path in exported_files(workspace) if path.is_file()}
    yield from ((path, True) for path in sorted(known))
    skipped = {root / name for name in (*_BY_COHORT, *_LABS)}
    skipped |= {root / "exports" / name for name in cohorts if name != workspace.name}
    inputs = {root / p for c in cohorts.values() for p in (c.roster, *c.groups.values())}
    for folder, folders, names in os.walk(root):
        folders[:] = [
            name
            for name in sorted(folders)
            if not name.startswith(".") and Path(folder, name) not in skipped
            if not Path(folder, name, "pyvenv.cfg").exists()
        ]
        for path in (Path(folder, name) for name in sorted(names)):
            if path.suffix.lower() in _KINDS and path not in known and path.is_file():
                yield path, path not in inputs and not path.is_symlink() and _is_ours(root, path)


def _is_ours(root: Path, path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(2_000)
    written_there = path.suffix == ".csv" or path.name.endswith("-feedback.zip")
    in_exports = written_there and path.is_relative_to(root / "exports")
    return in_exports or bool(_OUR_TABLE.match(start) or _OUR_PAGE.match(start))


def erase_export(path: Path, mentions: Mentions) -> bool:
    """A table loses the person's row. A page or a zip is removed. Says whether anything changed."""
    content = path.read_bytes()
    if path.suffix.lower() in (".html", ".htm", ".zip"):
        if named := mentions.occur_in(content) or f">{mentions.person.id}<".encode() in content:
            path.unlink()
        return named
    text = content.decode(errors="surrogateescape")
    separator = max(",;", key=text.partition("\n")[0].count)
    lines = io.StringIO(text, newline="").readlines()
    reader, kept, start = csv.reader(lines, delimiter=separator), [], 0
    for cells in reader:
        if not start or not _is_theirs(cells, mentions):
            kept += lines[start : reader.line_num]
        start = reader.line_num
    if changed := (new := mentions.scrub("".join(kept), "erased")) != text:
        write_file(path, new.encode(errors="surrogateescape"))
    return changed


def _is_theirs(cells: list[str], mentions: Mentions) -> bool:
    """Every layout starts with who it is. In another cohort, the id may be another person's."""
    person, first = mentions.person, [cell.removeprefix("'") for cell in cells[:6]]
    if person.id in first[:1] + first[2:4]:
        return any(person.last_name in cell for cell in first)
    named = (cell for cell in first if cell != person.id)
    return any(mentions.scrub(cell, "\0") == "\0" for cell in named)
