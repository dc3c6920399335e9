"""`jeton upgrade`: the installed labs, brought into a course that may have been edited."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from jeton.authoring.upgrade.base import RECORD, Base, read_base
from jeton.authoring.upgrade.installed import course_files
from jeton.authoring.upgrade.plan import SETTINGS, FileUpdate, lab_of, own_labs, plan
from jeton.course.files import write_file
from jeton.errors import UsageError

CONFLICTS = "upgrade-conflicts"


@dataclass(frozen=True)
class Upgrade:
    """What an upgrade did, or would do."""

    steps: list[FileUpdate]
    changed_labs: list[str]
    new_labs: list[str]
    own_labs: list[str]
    """The instructor's labs that have the name of a new one of ours."""
    conflicts: list[str]
    """The notes, from this run or an earlier one, that still wait for a person."""


def upgrade(
    root: Path, *, dry_run: bool = False, files: Mapping[str, bytes] | None = None
) -> Upgrade:
    """Bring the course in `root` up to `files`, by default those of this installation.

    The record is replaced last, so the next run finishes one that was interrupted.
    """
    if not (root / SETTINGS).is_file():
        raise UsageError(
            f"`{root.resolve()}` has no `{SETTINGS}`. Run `jeton upgrade` in the course folder."
        )
    if (root / "src/jeton").is_dir():
        raise UsageError(f"`{root.resolve()}` is a clone of Jeton. Update it with `git pull`.")
    base = read_base(root)
    files = course_files() if files is None else files
    own = own_labs(root, base, files)
    files = {name: content for name, content in files.items() if lab_of(name) not in own}
    steps, target = plan(root, base, files), Base.of(files)
    folder = f"{CONFLICTS}/{target.fingerprint}"
    notes = {f"{folder}/{step.name}.conflict" for step in steps if step.aside}
    if not dry_run:
        for step in steps:
            _apply(root, root / folder, step)
        if target != base or not (root / RECORD).exists():
            target.write(root / RECORD)
    notes |= {path.relative_to(root).as_posix() for path in (root / CONFLICTS).rglob("*.conflict")}
    touched = {lab_of(step.name) for step in steps if step.content is not None or step.remove}
    new = set(map(lab_of, files)) - set(map(lab_of, base.files))
    return Upgrade(steps, sorted(touched - new - {""}), sorted(new), sorted(own), sorted(notes))


def _apply(root: Path, conflicts: Path, step: FileUpdate) -> None:
    """Save both sides, then write, then remove: no moment exists at which a side is lost."""
    for suffix, content in step.aside.items():
        path = conflicts / f"{step.name}.{suffix}"
        while path.exists() and path.read_bytes() != content:
            path = path.with_suffix(f".again.{suffix}")
        write_file(path, content)
    if step.content is not None:
        write_file((root / step.name).resolve(), step.content)
    if step.remove:
        (root / step.remove).unlink()
