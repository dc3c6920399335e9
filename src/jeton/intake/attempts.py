"""Keeping each attempt under `state/`, and putting the latest in `submitted/`."""

import hashlib
import re
import shutil
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

from jeton.course import Workspace
from jeton.course.files import replace_folder, write_file
from jeton.course.times import TIMESTAMP_FILE, format_timestamp, read_timestamp
from jeton.db.stored import Damaged, set_aside
from jeton.grades.deadlines import DOCUMENTS
from jeton.intake.entries import Entry, Refused, folder_entries
from jeton.intake.handins import HandIn, Origin
from jeton.intake.history import Attempt, History, history_file, read_history

SECRET_FILE = "submission_secret.txt"

Effect = Literal["new", "replaced", "dated", "older", "unchanged"]
# Collecting the same files again without these doubts ends them.
_OF_OWNER = {"name", "group"}


class Digests(NamedTuple):
    """The fields of `Attempt` that have these names."""

    files: str
    work: str
    helpers: str


class Attempts:
    """One student's attempts at one lab. Hold the cohort's lock while using it."""

    def __init__(self, workspace: Workspace, student_id: str, lab: str) -> None:
        self.workspace = workspace
        self.record = history_file(workspace, student_id, lab)
        self.damaged: Path | None = None
        """Where the earlier attempts were put, if their record could not be read."""
        try:
            self.history = read_history(workspace, student_id, lab)
        except Damaged:
            self.damaged, self.history = set_aside(self.record.parent), History()
        self.submitted = workspace.submitted(student_id, lab)

    def take(self, handin: HandIn, entries: list[Entry], channel: Origin) -> Effect:
        """Keep these files if they are new, and let them stand if they are the latest."""
        digests = digests_of(entries)
        time = self._trusted_time(handin, channel, digests)
        attempt = self._find(digests.files)
        if attempt and (cleared := (attempt.doubts.keys() & _OF_OWNER) - handin.doubts.keys()):
            attempt.doubts = {k: cause for k, cause in attempt.doubts.items() if k not in cleared}
            self._save()
        present = self.submitted.is_dir() and any(self.submitted.iterdir())
        if present and attempt and not _tells_more(attempt, time, handin):
            if attempt.channel == channel != "folder" and attempt.key != _printable(handin.key):
                _name(attempt, handin, channel)  # The LMS's assignment was made again.
                self._save()
            return "unchanged"

        before = self._standing(handin) if present else None
        attempt = self._find(digests.files)
        if attempt is None:
            _unpack(entries, self._fresh_folder())
            attempt = self._add(channel, digests, time)
            attempt.doubts = {kind: _printable(cause) for kind, cause in handin.doubts.items()}
        elif not self._folder(attempt).is_dir():
            _unpack(entries, self._folder(attempt))
        if "backdated" in handin.doubts:
            attempt.doubts["backdated"] = handin.doubts["backdated"]
        if time:
            attempt.times = [t for t in attempt.times if t not in (handin.corrects, time)] + [time]
        if attempt.channel == "hand" or not attempt.key:
            _name(attempt, handin, channel)
            attempt.marked_late = handin.marked_late
        elif attempt.channel == channel != "folder":
            _name(attempt, handin, channel)
        attempt.sequence = max(attempt.sequence or 0, handin.sequence or 0) or None

        latest = self.history.latest()
        # What staff put in `submitted/` gives way to later work only.
        after = latest if before is None or attempt in (latest, before) else before
        if after is not before:
            self._install(after)
        dated = self._stamp(after)
        self.history.standing = after.number
        self._save()
        if after is not before:
            return "replaced" if before else "new"
        return "dated" if dated else "unchanged" if attempt is after else "older"

    def give_away(self, attempt: Attempt, owner: "Attempts | None") -> None:
        """Move an attempt that is not this student's to its owner's, or set it aside."""
        folder = self._folder(attempt)
        if owner and folder.is_dir():
            entries = list(folder_entries(folder))
            handin = HandIn(attempt.key, attempt.label, entries, sequence=attempt.sequence)
            handin.marked_late = attempt.marked_late
            handin.doubts = {k: cause for k, cause in attempt.doubts.items() if k != "name"}
            times: list[datetime | None] = [*attempt.times]
            for time in times or [None]:
                owner.take(replace(handin, time=time), entries, attempt.channel)
        self.history.attempts.remove(attempt)
        if self.history.standing == attempt.number:
            self._withdraw(attempt)
        self._save()
        if owner:
            shutil.rmtree(folder, ignore_errors=True)
        elif folder.exists():
            folder.rename(f"{folder}.withdrawn-{datetime.now(UTC):%Y%m%dT%H%M%S%f}")

    def _withdraw(self, attempt: Attempt) -> None:
        """Take this attempt out of `submitted/`, and put back the latest of the others."""
        self.history.standing = None
        present = list(folder_entries(self.submitted)) if self.submitted.is_dir() else []
        if present and digests_of(present).files != attempt.files:
            self.history.refused = "`submitted/` has another person's work, or was changed by hand"
        elif self.history.attempts:
            self._install(latest := self.history.latest())
            self.history.standing = latest.number
        else:
            shutil.rmtree(self.submitted, ignore_errors=True)

    def precedes_standing(self, handin: HandIn) -> bool:
        """Whether the work that stands is known to have been handed in after this."""
        standing = self.history.standing_attempt
        if standing is None:
            return False
        if handin.time and standing.times:
            return handin.time < max(standing.times)
        return bool(handin.sequence and standing.sequence and handin.sequence < standing.sequence)

    def set_refusal(self, cause: str) -> None:
        if self.history.refused != _printable(cause):
            self.history.refused = _printable(cause)
            self._save()

    def _trusted_time(self, handin: HandIn, channel: Origin, digests: Digests) -> datetime | None:
        for other in self.history.attempts:
            if other.channel != channel or handin.time not in other.times:
                continue
            if channel == "exchange" and other.files != digests.files:
                raise Refused("its files were changed in the exchange after they were collected")
            if channel == "moodle" and not other.is_same_work(digests.work, digests.helpers):
                handin.doubts["undated"] = (
                    f"the worksheet is older than the zip, as it gives the time of attempt "
                    f"{other.number}"
                )
                return None
        return handin.time

    def _standing(self, handin: HandIn) -> Attempt:
        """The attempt in `submitted/`. Work or a time that was put there by hand is recorded."""
        digests = digests_of(list(folder_entries(self.submitted)))
        time = read_timestamp(self.submitted, self.workspace.cohort.zone)
        attempt = self._find(digests.files)
        if attempt is None:
            folder = self._fresh_folder()
            _copy(self.submitted, folder)
            attempt = self._add("hand", digests, time)
            shown = self.workspace.shown(folder)
            handin.notes.append(f"what was put in `submitted/` by hand is kept in `{shown}`.")
            self._save()
        elif time and time != self.history.handed_in(attempt):
            attempt.times.append(time)
        return attempt

    def _find(self, files: str) -> Attempt | None:
        return next((a for a in self.history.attempts if a.files == files), None)

    def _add(self, channel: Origin, digests: Digests, time: datetime | None) -> Attempt:
        attempt = Attempt(
            number=self._next_number(),
            channel=channel,
            collected_at=datetime.now(UTC),
            files=digests.files,
            work=digests.work,
            helpers=digests.helpers,
            times=[time] if time else [],
            first_undated=time is None,
        )
        self.history.attempts.append(attempt)
        return attempt

    def _next_number(self) -> int:
        return max((attempt.number for attempt in self.history.attempts), default=0) + 1

    def _fresh_folder(self) -> Path:
        """The next attempt's place. What an interrupted run left there is set aside."""
        folder = self.record.with_name(str(self._next_number()))
        if folder.exists():
            folder.rename(f"{folder}.unrecorded-{datetime.now(UTC):%Y%m%dT%H%M%S%f}")
        return folder

    def _folder(self, attempt: Attempt) -> Path:
        return self.record.with_name(str(attempt.number))

    def _install(self, attempt: Attempt) -> None:
        draft = self.submitted.with_name(f".{self.submitted.name}.draft")
        shutil.rmtree(draft, ignore_errors=True)
        if not self._folder(attempt).is_dir():
            raise Refused(f"the files of attempt {attempt.number}, which is the latest, are gone")
        _copy(self._folder(attempt), draft)
        if time := self.history.handed_in(attempt):
            write_file(draft / TIMESTAMP_FILE, format_timestamp(time))
        replace_folder(draft, self.submitted)

    def _stamp(self, attempt: Attempt) -> bool:
        time = self.history.handed_in(attempt)
        if time is None or time == read_timestamp(self.submitted):
            return False
        write_file(self.submitted / TIMESTAMP_FILE, format_timestamp(time))
        return True

    def _save(self) -> None:
        write_file(self.record, self.history.model_dump_json(indent=1))


def _unpack(entries: list[Entry], folder: Path) -> None:
    try:
        for entry in entries:
            path = folder.joinpath(*entry.parts)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                file.writelines(entry.chunks())
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _copy(source: Path, target: Path) -> None:
    """All or nothing. `copytree` lists a failure for each file: the first says enough."""
    try:
        shutil.copytree(source, target, symlinks=True)
    except shutil.Error as error:
        shutil.rmtree(target, ignore_errors=True)
        raise OSError(re.sub(r"^\[Errno \d+\] |: '.*", "", error.args[0][0][2])) from error


def _name(attempt: Attempt, handin: HandIn, channel: Origin) -> None:
    attempt.channel, attempt.key = channel, _printable(handin.key)
    attempt.label = _printable(handin.label)


def _tells_more(attempt: Attempt, time: datetime | None, handin: HandIn) -> bool:
    dated = time and (time not in attempt.times or handin.corrects in attempt.times)
    return bool(dated) or (handin.sequence or 0) > (attempt.sequence or 0)


def digests_of(entries: list[Entry]) -> Digests:
    files, notebooks, others, helpers = list[str](), list[str](), list[str](), list[str]()
    for entry in entries:
        if entry.name not in (TIMESTAMP_FILE, SECRET_FILE):
            digest = hashlib.sha256()
            for chunk in () if entry.fault else entry.chunks():
                digest.update(chunk)
            files.append(f"{entry.name!a} {digest.hexdigest()}")
            if entry.suffix in (".ipynb", ".zip"):
                notebooks.append(digest.hexdigest())
                continue
            others.append(digest.hexdigest())
            if entry.suffix not in DOCUMENTS:
                helpers.append(digest.hexdigest())
    return Digests(
        _digest(files), _digest(notebooks or others), _digest(helpers) if helpers else ""
    )


def _digest(lines: list[str]) -> str:
    return hashlib.sha256("\n".join(sorted(lines)).encode()).hexdigest()


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()
