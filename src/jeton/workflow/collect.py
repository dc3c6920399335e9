"""`jeton collect`: from a download, a folder or the exchange to `submitted/`."""

import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC
from pathlib import Path

from jeton.course import Workspace
from jeton.course.students.groups import read_groups
from jeton.course.students.people import match_people
from jeton.course.students.roster import Student, read_roster
from jeton.errors import JetonError, UsageError
from jeton.lms.intake.attempts import Attempts, Effect
from jeton.lms.intake.doubts import open_doubts
from jeton.lms.intake.entries import Entry, Refused, folder_entries, path_entries, zip_entries
from jeton.lms.intake.exchange import read_exchange
from jeton.lms.intake.folders import read_folder
from jeton.lms.intake.handins import Delivery, HandIn, Origin, screen
from jeton.lms.intake.matches import identify
from jeton.lms.sites.canvas import is_canvas, read_canvas
from jeton.lms.sites.canvas_sheet import CanvasSheet
from jeton.lms.sites.moodle import is_moodle, read_moodle
from jeton.lms.sites.moodle_sheet import Worksheet
from jeton.workflow.feedback import remove_feedback
from jeton.workflow.group_work import note_hand_ins

_BY_WEIGHT: tuple[Effect, ...] = ("unchanged", "older", "dated", "replaced", "new")


@dataclass
class Collected:
    """What one run did. `unmatched` and `refused` need a person."""

    channel: Origin
    outcomes: dict[str, Effect] = field(default_factory=dict)
    by_name: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def collect(
    workspace: Workspace,
    lab: str,
    path: Path | None = None,
    sheet: Path | None = None,
    matches: Mapping[str, str] | None = None,
) -> Collected:
    """Keep every attempt found at `path`, or in the exchange, and let each student's latest stand.

    `matches` maps the keys of unmatched people to student ids.
    """
    workspace.lab(lab)
    roster, groups = read_roster(workspace), read_groups(workspace, lab)
    with _open(workspace, lab, path, sheet, roster) as delivery, workspace.lock():
        result = Collected(delivery.channel, notes=[*delivery.notes, *groups.warnings])
        people = delivery.people
        found = identify(
            workspace, lab, delivery.channel, people.values(), roster, matches or {}, result.refused
        )
        by_key: dict[str, list[HandIn]] = {}
        for handin in delivery.handins:
            by_key.setdefault(handin.key, []).append(handin)
        for key, handins in by_key.items():
            match = found[key]
            if match.student:
                try:
                    _take(workspace, lab, match.student.id, handins, result)
                except JetonError as error:
                    result.refused.append(f"{match.student.id}: {error}")
                except OSError as error:
                    raise JetonError(
                        f"The work of {match.student.id} could not be stored in "
                        f"`{workspace.root}`: {error.strerror or error}. What was collected is "
                        "kept. Mend the cause and run the command again."
                    ) from error
                if match.by == "name":
                    result.by_name.append(match.student.id)
            elif match.by is None:
                faults = [f"`{e.name}` {e.fault}" for h in handins for e in h.entries if e.fault]
                result.unmatched.append(f"{people[key]}: {'; '.join([match.reason, *faults[:1]])}.")
        fresh = [s for s, effect in result.outcomes.items() if effect not in ("unchanged", "older")]
        result.notes += note_hand_ins(workspace, lab, fresh, groups)
    for entry in delivery.strays:
        if entry.fault or entry.suffix in (".ipynb", ".zip"):
            cause = entry.fault or "does not say whose it is. Collect it alone, with `--match`"
            result.refused.append(f"`{entry.name[:200]}` {cause}.")
        else:
            result.notes.append(f"`{entry.name}` is nobody's notebook and is left out.")
    present = {m for student in workspace.submitters(lab) for m in groups.members(student)}
    result.absent = [student.id for student in roster if student.id not in present]
    return result


def _take(
    workspace: Workspace, lab: str, student_id: str, handins: list[HandIn], result: Collected
) -> None:
    """Take one student's hand-ins, oldest first. A refusal that later work made good is dropped."""
    attempts = Attempts(workspace, student_id, lab)
    outcomes: list[Effect] = []
    for handin in handins:
        refusal, left_out = "", list[str]()
        try:
            entries, left_out = screen(handin, workspace.course.limits)
            outcomes.append(attempts.take(handin, entries, result.channel))
        except Refused as error:
            refusal = str(error)
        result.notes += [f"{student_id}: {note}" for note in handin.notes]
    changed = {"new", "replaced"}.intersection(outcomes)
    superseded = bool(refusal) and attempts.precedes_standing(handins[-1])
    if refusal and not superseded:
        attempts.set_refusal(f"{refusal} ({_upload(handins[-1])})")
    elif changed:
        attempts.set_refusal("")
    in_doubt = bool(refusal) and not superseded and open_doubts(workspace, student_id, lab, "")
    if changed or in_doubt or "dated" in outcomes:
        remove_feedback(workspace, student_id, lab)
    if attempts.damaged:
        (result.refused if "replaced" in outcomes else result.notes).append(
            f"{student_id}: the record of attempts was damaged, and starts again. The earlier ones "
            f"are in `{workspace.shown(attempts.damaged)}`: check that none is later work."
        )
    if in_doubt:
        rest = (
            "Earlier work stands, with no grade until you collect a mended copy or run "
            f"`jeton collect {lab} --settle {student_id}`."
            if attempts.submitted.is_dir()
            else "Nothing is collected."
        )
        result.refused.append(f"{student_id}: {refusal}. {rest}")
    elif refusal:
        why = "Later work stands." if superseded else "This was settled."
        result.notes.append(f"{student_id}: {refusal}. {why}")
    elif left_out:
        result.refused.append(f"{student_id}: {'; '.join(left_out)}. The rest is collected.")
    if outcomes:
        result.outcomes[student_id] = max(outcomes, key=_BY_WEIGHT.index)
        if result.channel == "canvas" and attempts.history.marked_late:
            result.notes.append(
                f"{student_id}: Canvas marks it late but gives no time: no penalty."
            )


def _upload(handin: HandIn) -> str:
    """What tells a refused upload from the student's next one, which is a new doubt."""
    size = f"an upload of {sum(entry.size for entry in handin.entries)} bytes"
    return f"{size}, {handin.time.astimezone(UTC):%Y-%m-%d %H:%M} UTC" if handin.time else size


@contextmanager
def _open(
    workspace: Workspace, lab: str, path: Path | None, sheet: Path | None, roster: list[Student]
) -> Iterator[Delivery]:
    inbound = (path or workspace.exchange) / workspace.name / "inbound"
    if path and not inbound.is_dir():
        inbound = path if path.name == "inbound" else path / "inbound"
    if path is None or inbound.is_dir():
        if sheet:
            raise UsageError("`--sheet` goes with a Moodle or Canvas zip. Give the zip too.")
        yield read_exchange(workspace, lab, inbound, {student.id for student in roster})
    elif path.is_dir():
        yield _sort(workspace, lab, path, list(folder_entries(path)), sheet, roster)
    elif not path.is_file():
        raise UsageError(f"There is no file or folder `{path}`.")
    elif path.suffix.lower() == ".ipynb":
        entries = list(path_entries(path.resolve(), (path.name,)))
        yield _sort(workspace, lab, path, entries, sheet, roster)
    else:
        try:
            archive = zipfile.ZipFile(path)
        except (zipfile.BadZipFile, ValueError, NotImplementedError):
            raise UsageError(
                f"`{path}` is not a zip, or was cut short. Download it again, "
                "or give a folder or a notebook."
            ) from None
        with archive:
            yield _sort(workspace, lab, path, list(zip_entries(archive)), sheet, roster)


def _sort(
    workspace: Workspace,
    lab: str,
    path: Path,
    entries: list[Entry],
    sheet: Path | None,
    roster: list[Student],
) -> Delivery:
    """Tell the layout from the names. All may lie in one folder, as when a folder was zipped."""
    if not entries:
        raise UsageError(f"`{path}` holds no file.")
    layouts = [entries]
    if len({e.parts[0] for e in entries}) == 1 and all(len(e.parts) > 1 for e in entries):
        layouts.append([entry.at(*entry.parts[1:]) for entry in entries])
    folders = [read_folder(layout, lab, workspace.course.labs) for layout in layouts]
    for layout, folder in zip(layouts, folders, strict=True):
        if is_moodle(layout):
            return read_moodle(layout, Worksheet(sheet) if sheet else None, workspace.cohort)
        if is_canvas(layout):
            return read_canvas(layout, CanvasSheet(sheet) if sheet else None)
        if sheet is None and any(
            match.student for match in match_people(folder.people.values(), roster, {}).values()
        ):
            return folder
    if sheet:
        raise UsageError(f"`--sheet` goes with a Moodle or Canvas zip, and `{path}` is neither.")
    return folders[0]
