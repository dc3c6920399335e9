"""`jeton erase`: one person leaves every file that Jeton wrote for a cohort."""

import glob
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import count
from pathlib import Path

from jeton import labkit
from jeton.course import Workspace
from jeton.course.entries import folder_entries
from jeton.course.files import write_file
from jeton.db.attempt_files import digests_of
from jeton.grades.class_sheet import released_labs
from jeton.grades.deadlines import Calendar
from jeton.grades.erase_databases import Erasure, erase_from, is_database
from jeton.grades.erase_exports import erase_export, loose_files
from jeton.grades.erase_mentions import Mentions
from jeton.grading.frozen.bundle import Bundle, open_bundle
from jeton.intake.handins import HandIn, screen
from jeton.intake.submit import submit
from jeton.roster.groups import ERASED
from jeton.roster.roster import Student, read_roster

_WORK = ("submitted", "autograded", "feedback")


@dataclass
class Erased:
    removed: int = 0
    """Files and folders."""
    cleaned: int = 0
    """Databases and other people's files."""
    heirs: dict[str, str] = field(default_factory=dict)
    """By lab, the partner under whose id the group's work now is."""
    exports: list[Path] = field(default_factory=list)
    yours: list[Path] = field(default_factory=list)
    """Files that name the person, and that Jeton did not write."""
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def erase(workspace: Workspace, person: Student) -> Erased:
    """If it is interrupted, run it again: the person's own folders go last."""
    result = Erased()
    with workspace.lock():
        bundles = {lab: open_bundle(workspace, lab) for lab in released_labs(workspace)}
        roster = {student.id: student for student in read_roster(workspace)}
        labs = "\n".join(b.notebook.read_text(encoding="utf-8") for b in bundles.values())
        mentions = Mentions(person, (s for s in roster.values() if s.id != person.id), labs)
        alias = cache(lambda lab: _alias(person.id, bundles.get(lab)))
        result.heirs = _heirs(workspace, person.id)
        digests = _scrub_work(workspace, mentions, alias, result)
        for lab, heir in result.heirs.items():
            old = digests.get((lab, person.id), (_digest(workspace, person.id, lab),))[0]
            _pass_on(workspace, lab, person.id, heir)
            digests[lab, person.id] = old, _digest(workspace, heir, lab)
        heirs = {lab: roster.get(heir, Student(heir)) for lab, heir in result.heirs.items()}
        _clean_state(workspace, Erasure(mentions, alias, heirs, digests), result)
        for path, ours in list(loose_files(workspace)):
            if ours and erase_export(path, mentions):
                result.exports.append(path)
            elif not ours and _names(path, mentions):
                result.yours.append(path)
        for path in list(_own_paths(workspace, mentions)):
            try:
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
                else:
                    path.unlink()
                result.removed += 1
            except OSError as error:
                result.failures.append(f"`{workspace.shown(path)}`: {error.strerror}.")
    result.notes = list(_notes(workspace, mentions))
    return result


def _alias(student: str, bundle: Bundle | None) -> str:
    """An id with the same variant, so that a notebook with the person's id keeps its data."""
    if bundle is None:
        return ERASED
    seed, variants = bundle.settings["seed"], bundle.settings["variants"]
    variant = partial(labkit.variant_number, seed=seed, variants=variants)
    return next(a for n in count() if variant(a := f"{ERASED}{n}") == variant(student))


def _heirs(workspace: Workspace, student: str) -> dict[str, str]:
    calendar, heirs = Calendar(workspace), {}
    for lab in workspace.course.labs:
        if (
            workspace.submitted(student, lab).is_dir()
            and calendar.work(student, lab).owner == student
        ):
            partners = [m for m in calendar.groups(lab).members(student) if m != student]
            if partners:
                heirs[lab] = min(partners, key=lambda m: workspace.submitted(m, lab).exists())
    return heirs


def _digest(workspace: Workspace, student: str, lab: str) -> str:
    return digests_of(workspace.submitted(student, lab))["work"]


def _scrub_work(
    workspace: Workspace, mentions: Mentions, alias: Callable[[str], str], result: Erased
) -> dict[tuple[str, str], tuple[str, str]]:
    """Write over the person in the work that stays. Gives the digests that this changed."""
    digests = {}
    for step in (*_WORK, "attempts"):
        base = workspace.folder("state") / step if step == "attempts" else workspace.folder(step)
        for folder in sorted(path for path in base.glob("*/*") if path.is_dir()):
            student, lab = folder.parts[-2:][:: -1 if step == "attempts" else 1]
            if student == mentions.person.id and lab not in result.heirs:
                continue
            before = _digest(workspace, student, lab) if step == "submitted" else None
            changed = 0
            for path in sorted(folder.rglob("*"), reverse=True):
                if path.is_file() and not path.is_symlink():
                    changed += mentions.scrub_file(path, alias(lab))
                if (name := mentions.scrub(path.name, alias(lab))) != path.name:
                    changed += 1
                    path.rename(
                        path.with_name(f"{changed}-" * path.with_name(name).exists() + name)
                    )
            result.cleaned += changed
            if before and changed:
                digests[lab, student] = before, _digest(workspace, student, lab)
    return digests


def _pass_on(workspace: Workspace, lab: str, student: str, heir: str) -> None:
    """The group's notebook becomes the heir's latest attempt, with its time."""
    time = Calendar(workspace).work(student, lab).handed_in
    handin = HandIn(heir, "", list(folder_entries(workspace.submitted(student, lab))), time)
    handin.entries = screen(handin, workspace.course.limits)[0]
    submit(workspace, lab, heir, handin, "hand")
    if (graded := workspace.autograded(student, lab)).is_file():
        write_file(workspace.autograded(heir, lab), graded.read_bytes())


def _clean_state(workspace: Workspace, erasure: Erasure, result: Erased) -> None:
    state = workspace.folder("state")
    for path in sorted(state.rglob("*")):
        part = path.relative_to(state).parts[0]
        if part in ("bundles", "attempts", "tokenizers", "lock") or not path.is_file():
            continue
        if is_database(path):
            try:
                erase_from(path, erasure)
                result.cleaned += 1
            except sqlite3.Error as error:
                result.failures.append(f"`{workspace.shown(path)}`: {error}.")
        elif path.suffix == ".db" and path.stat().st_size:
            result.failures.append(f"`{workspace.shown(path)}` is damaged.")
        elif not path.name.endswith(("-wal", "-shm", "-journal")) and not path.is_symlink():
            result.cleaned += erasure.mentions.scrub_file(path, ERASED)


def _own_paths(workspace: Workspace, mentions: Mentions) -> Iterator[Path]:
    name = glob.escape(mentions.person.id)
    for step in _WORK:
        yield from workspace.folder(step).glob(name)
    for pattern in (f"attempts/*/{name}", f"attempts/*/{name}.damaged-*"):
        yield from workspace.folder("state").glob(pattern)
    exchange = workspace.exchange / workspace.name
    for path in exchange.glob("inbound/*+*"):
        if path.name.partition("+")[0].casefold() == mentions.person.id.casefold():
            yield path
    title = f"</bdi> ({mentions.person.id})".encode()
    for path in exchange.glob("feedback/*.html"):
        if title in (content := path.read_bytes()) or mentions.occur_in(content):
            yield path


def _names(path: Path, mentions: Mentions) -> bool:
    return mentions.occur_in(path.name) or mentions.occur_in(path.read_bytes())


def _notes(workspace: Workspace, mentions: Mentions) -> Iterator[str]:
    student = mentions.person.id
    for text in mentions.left_alone:
        yield f"`{text}` can mean something else, so it stays in other people's own words."
    for name in workspace.course.cohorts.keys() - {workspace.name}:
        if any((replace(workspace, name=name).folder(step) / student).exists() for step in _WORK):
            yield (
                f"The cohort `{name}` has a `{student}` too. If it is the same person, "
                f"run this again with `--cohort {name}`."
            )
