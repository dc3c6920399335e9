"""Open the zip, folder or notebook that staff give `jeton collect`, and read whose work is in it.

The file names tell whether it comes from Moodle, Canvas, Gradescope or nbgrader's exchange, or is a
plain folder.
"""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from zoneinfo import ZoneInfo

from jeton.course import Workspace
from jeton.course.entries import Entry, folder_entries, path_entries, zip_entries
from jeton.course.times import named_zone
from jeton.errors import UsageError
from jeton.grades.deadlines import days_late, due_at
from jeton.intake.exchange import read_exchange
from jeton.intake.folders import read_folder
from jeton.intake.handins import Delivery
from jeton.intake.teams import known_groups
from jeton.lms.canvas.download import is_canvas, read_canvas
from jeton.lms.canvas.gradebook import CanvasSheet
from jeton.lms.gradescope.download import is_gradescope, read_gradescope
from jeton.lms.moodle.download import check_sheet_zone, is_moodle, read_moodle
from jeton.lms.moodle.worksheet import Worksheet
from jeton.roster.matching import match_people
from jeton.roster.roster import Student


def sheet_zone(sheet: Path | None, name: str | None) -> ZoneInfo | None:
    """Return the time zone that `--sheet-timezone` names, if it was given."""
    if name and not sheet:
        raise UsageError("`--sheet-timezone` is about Moodle's worksheet. Give `--sheet` too.")
    try:
        return named_zone(name) if name else None
    except ValueError as error:
        raise UsageError(f"`--sheet-timezone`: {error}") from None


@contextmanager
def open_download(
    workspace: Workspace,
    lab: str,
    path: Path | None,
    sheet: Path | None,
    roster: list[Student],
    zone: ZoneInfo | None,
) -> Iterator[Delivery]:
    """Yield the work in `path`, or in nbgrader's exchange if `path` is None.

    `sheet` is Moodle's worksheet or Canvas's gradebook, and `zone` is that of the worksheet's
    times.
    """
    sort = partial(_read_entries, workspace, lab, sheet=sheet, roster=roster, zone=zone)
    inbound = (path or workspace.exchange) / workspace.name / "inbound"
    if path and not inbound.is_dir():
        inbound = path if path.name == "inbound" else path / "inbound"
    if path is None or inbound.is_dir():
        if sheet:
            raise UsageError("`--sheet` goes with a Moodle or Canvas zip. Give the zip too.")
        ids = {student.id for student in roster}
        yield read_exchange(workspace, lab, inbound, ids, partial(_days_late, workspace, lab))
    elif path.is_dir():
        yield sort(path, list(folder_entries(path)))
    elif not path.is_file():
        raise UsageError(f"There is no file or folder `{path}`.")
    elif path.suffix.lower() == ".ipynb":
        entries = list(path_entries(path.resolve(), (path.name,)))
        yield sort(path, entries)
    else:
        try:
            archive = zipfile.ZipFile(path)
        except (zipfile.BadZipFile, ValueError, NotImplementedError):
            raise UsageError(
                f"`{path}` is not a zip, or was cut short. Download it again, "
                "or give a folder or a notebook."
            ) from None
        with archive:
            yield sort(path, list(zip_entries(archive)))


def _read_entries(
    workspace: Workspace,
    lab: str,
    path: Path,
    entries: list[Entry],
    sheet: Path | None,
    roster: list[Student],
    zone: ZoneInfo | None,
) -> Delivery:
    """Recognise the layout of the files and read them. One enclosing folder is ignored."""
    if not entries:
        raise UsageError(f"`{path}` holds no file.")
    layouts = [entries]
    if len({e.parts[0] for e in entries}) == 1 and all(len(e.parts) > 1 for e in entries):
        layouts.append([entry.at(*entry.parts[1:]) for entry in entries])
    cohort, groups = workspace.cohort, known_groups(workspace, lab)
    folders = [read_folder(layout, lab, workspace.course.labs, cohort.zone) for layout in layouts]
    for layout, folder in zip(layouts, folders, strict=True):
        if is_moodle(layout):
            worksheet = Worksheet(sheet) if sheet else None
            delivery = read_moodle(layout, worksheet, cohort, zone, groups)
            if worksheet and zone is None:
                check_sheet_zone(worksheet, cohort, lab)
            delivery.scope = worksheet.scope(lab) if worksheet else ""
            return delivery
        if sheet is None and is_gradescope(layout):
            return read_gradescope(layout)
        if is_canvas(layout):
            return read_canvas(layout, CanvasSheet(sheet) if sheet else None, groups)
        if sheet is None and any(
            match.student for match in match_people(folder.people.values(), roster, {}).values()
        ):
            return folder
    if sheet:
        raise UsageError(f"`--sheet` goes with a Moodle or Canvas zip, and `{path}` is neither.")
    return folders[0]


def _days_late(workspace: Workspace, lab: str, student: str, time: datetime) -> int:
    due = due_at(workspace, lab, student)
    return days_late(due, time) if due else 0
