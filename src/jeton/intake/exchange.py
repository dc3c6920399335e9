"""nbgrader's exchange: a shared folder in which students submit work and fetch feedback."""

import pwd
import re
import secrets
from collections.abc import Callable, Collection
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

from jeton.course import Workspace
from jeton.course.entries import path_entries
from jeton.course.files import write_file
from jeton.course.times import TIMESTAMP_FILE, parse_timestamp
from jeton.db.attempt_files import SECRET_FILE
from jeton.errors import UsageError
from jeton.intake.handins import Delivery, HandIn
from jeton.roster.matching import Person

COPYING_TIME = timedelta(minutes=5)


def read_exchange(
    workspace: Workspace,
    lab: str,
    inbound: Path,
    ids: Collection[str],
    days_late: Callable[[str, datetime], int],
) -> Delivery:
    """Read the folders `LOGIN+LAB+TIME+RANDOM`, oldest first.

    `ids` are those of the roster. `days_late` tells how late a student would be at a given time.
    """
    if not inbound.is_dir():
        raise UsageError(
            f"There is no exchange at `{workspace.shown(inbound)}`. Give a zip or a folder to "
            f"collect, or open the exchange with `JETON_COHORT={workspace.name} nbgrader "
            f"release_assignment {lab}`."
        )
    delivery = Delivery("exchange")
    pattern = re.compile(rf"(.+?)\+{re.escape(lab)}\+(.+?(?: \+[\d:]+)?)(?:\+[\w=-]+)?")
    for path in sorted(inbound.iterdir()):
        if not (found := pattern.fullmatch(path.name)):
            continue
        login, time = found[1].casefold(), parse_timestamp(found[2], workspace.cohort.zone)
        listed = islice(path_entries(path, (path.name,)), workspace.course.limits.archive_files + 1)
        files = [entry.at(*entry.parts[1:] or entry.parts) for entry in listed]
        stamped = any(entry.name == TIMESTAMP_FILE for entry in files)
        if time and not stamped and abs(datetime.now(UTC) - time) < COPYING_TIME:
            delivery.notes.append(f"`{path.name}` is still being copied. Collect again shortly.")
            continue
        handin = HandIn(login, path.name, files, time)
        if (owner := _owner(path)).casefold() != login and owner in ids:
            handin.fault = f"it was sent from the account of {owner}"
        if time is None:
            handin.time = _changed(path).replace(microsecond=0)
            handin.notes.append(
                f"the stamp `{found[2]}` is not one clear time, so that of its folder is used."
            )
        changed, zone = _changed(path), workspace.cohort.zone
        if time and days_late(login, changed - COPYING_TIME) > days_late(login, time):
            handin.doubts["backdated"] = (
                f"the work is stamped {time.astimezone(zone):%F %H:%M}, but its folder in "
                f"the exchange last changed on {changed.astimezone(zone):%F %H:%M}"
            )
        delivery.people[login] = Person(login, ids=(login,))
        delivery.handins.append(handin)
    delivery.handins.sort(key=lambda handin: handin.time.timestamp() if handin.time else 0)
    return delivery


def _owner(path: Path) -> str:
    try:
        return pwd.getpwuid(path.lstat().st_uid).pw_name
    except KeyError:
        return ""


def _changed(folder: Path) -> datetime:
    """Return when a folder last changed. Unlike its name, its student cannot set this."""
    paths = [folder, *(() if folder.is_symlink() else folder.glob("*.ipynb"))]
    return datetime.fromtimestamp(max(path.lstat().st_ctime for path in paths), UTC)


def address_feedback(workspace: Workspace, lab: str) -> None:
    """Put beside each student's page the two files that `nbgrader release_feedback` asks for."""
    if not (workspace.exchange / workspace.name).is_dir():
        return
    for student_id in workspace.submitters(lab):
        if not (page := workspace.feedback(student_id, lab)).is_file():
            continue
        for name, default in ((TIMESTAMP_FILE, ""), (SECRET_FILE, secrets.token_hex(64))):
            path = workspace.submitted(student_id, lab) / name
            known = path.is_file() and not path.is_symlink() and path.stat().st_size < 1_000
            write_file(page.with_name(name), path.read_bytes() if known else default)
