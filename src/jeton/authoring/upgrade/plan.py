"""What to do with each file, decided before anything is written."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from rapidfuzz.distance import Indel

from jeton.authoring.upgrade.base import Base, Original, digest, text_of
from jeton.authoring.upgrade.catalogues import merge_catalogues
from jeton.authoring.upgrade.merging import Merged, merge_lines
from jeton.authoring.upgrade.notebooks import merge_notebooks

SETTINGS = "course_config.py"
_NEVER = {SETTINGS, "rosters", "state", "submitted", "feedback", "exchange", "exports", "..", "/"}
_LAB = re.compile(r"(?:source|tests/hidden)/([^/]+)/.*|locale/[^/]+/([^/]+)\.po")
_CHECKS = re.compile(r"tests/hidden/.*/test_[^/]*\.py")
_MERGERS = {".ipynb": merge_notebooks, ".po": merge_catalogues}


@dataclass(frozen=True)
class FileUpdate:
    name: str
    action: str
    """added, updated, merged, renamed, removed, skipped or conflict."""
    detail: str = ""
    content: bytes | None = None
    """What to write under `name`."""
    remove: str = ""
    aside: dict[str, bytes] = field(default_factory=dict)
    """For a conflict: the note and both sides, by the suffix of the file that will hold each."""


def lab_of(name: str) -> str:
    """The lab that a file belongs to, or "" if none."""
    match = _LAB.fullmatch(name)
    return match[1] or match[2] if match else ""


def own_labs(root: Path, base: Base, files: Mapping[str, bytes]) -> set[str]:
    """The labs that are new in `files`, but whose name the instructor has already used."""
    new = set(map(lab_of, files)) - set(map(lab_of, base.files)) - {""}
    notebooks = {lab: f"source/{lab}/{lab}.ipynb" for lab in new}
    return {
        lab for lab, name in notebooks.items() if _read(root, name) not in (None, files.get(name))
    }


def plan(root: Path, base: Base, files: Mapping[str, bytes]) -> list[FileUpdate]:
    """The steps that take the course in `root` from `base` to `files`."""
    old = {name: original for name, original in base.files.items() if _ours(name)}
    new = {name: content for name, content in files.items() if _ours(name)}
    dropped = {lab for lab in map(lab_of, old) if not (root / "source" / lab).exists()} - {""}
    renames = _renames(old, new)
    steps: list[FileUpdate | None] = []
    for name, content in new.items():
        if name in renames:
            steps.append(_rename(root, renames[name], name, old[renames[name]], content))
        elif name in old:
            steps.append(_update(name, old[name], _read(root, name), content))
        elif lab_of(name) not in dropped:
            steps.append(_add(name, _read(root, name), content))
    for name in sorted(old.keys() - new.keys() - set(renames.values())):
        steps.append(_remove(name, old[name], _read(root, name)))
    return [step for step in steps if step]


def _ours(name: str) -> bool:
    parts = PurePosixPath(name).parts
    return bool(parts) and parts[0] not in _NEVER and ".." not in parts


def _read(root: Path, name: str) -> bytes | None:
    return (root / name).read_bytes() if (root / name).exists() else None


def _renames(old: Mapping[str, Original], new: Mapping[str, bytes]) -> dict[str, str]:
    """Each new name's old one: the removed file of its kind that shares most lines, and half."""
    scored = []
    for before in old.keys() - new.keys():
        for after in new.keys() - old.keys():
            if Path(before).suffix == Path(after).suffix:
                was, now = old[before].text, text_of(new[after])
                score = float(old[before].sha256 == digest(new[after]))
                if was and now:
                    score = Indel.normalized_similarity(was.splitlines(), now.splitlines())
                scored.append((score, lab_of(before) == lab_of(after), before, after))
    renames: dict[str, str] = {}
    for score, _, before, after in sorted(scored, reverse=True):
        if score >= 0.5 and after not in renames and before not in renames.values():
            renames[after] = before
    return renames


def _add(name: str, yours: bytes | None, new: bytes) -> FileUpdate | None:
    if yours is None:
        return FileUpdate(name, "added", content=new)
    if digest(yours) == digest(new):
        return None
    why = "Jeton now has a file of this name too; yours is kept"
    return FileUpdate(name, "conflict", why, aside=_aside(name, why, yours, new))


def _update(name: str, old: Original, yours: bytes | None, new: bytes) -> FileUpdate | None:
    if old.sha256 == digest(new):
        return None
    if yours is None:
        return FileUpdate(name, "skipped", "you deleted it")
    if digest(yours) == digest(new):
        return None
    if digest(yours) == old.sha256:
        return FileUpdate(name, "updated", content=new)
    try:
        merged = _merge(name, old.text, text_of(yours), text_of(new))
    except (ValueError, SyntaxError) as error:
        why = f"it cannot be merged ({error}); yours is kept"
        return FileUpdate(name, "conflict", why, aside=_aside(name, why, yours, new))
    content = None if merged.text == text_of(yours) else merged.text.encode()
    if merged.clashes:
        places = ", ".join(clash.place.splitlines()[0][:60] for clash in merged.clashes[:3])
        why = f"we both changed {places}{', and more' * (len(merged.clashes) > 3)}; yours is kept"
        note = "\n\n".join([why, *map(str, merged.clashes)])
        return FileUpdate(name, "conflict", why, content, aside=_aside(name, note, yours, new))
    if content is None:
        return None
    return FileUpdate(name, "updated" if content == new else "merged", content=content)


def _merge(name: str, base: str | None, yours: str | None, new: str | None) -> Merged:
    if base is None or yours is None or new is None:
        raise ValueError("it is JSON data, or is not UTF-8 text")
    merged = _MERGERS.get(Path(name).suffix, merge_lines)(base, yours, new)
    if name.endswith(".py"):
        ast.parse(merged.text, name)
    return merged


def _rename(root: Path, before: str, name: str, old: Original, new: bytes) -> FileUpdate | None:
    yours, there = _read(root, before), _read(root, name)
    if yours is None:
        return None if there is not None else FileUpdate(name, "skipped", f"you deleted {before}")
    step = _update(name, old, yours, new)
    content = yours if step is None or step.content is None else step.content
    if not (step and step.aside) and there in (None, content):
        edits = ", with your edits" * (digest(content) != digest(new))
        return FileUpdate(name, "renamed", f"was {before}{edits}", content, before)
    why = f"it replaces {before}, which could not be merged into it and is set aside"
    if there not in (None, new):
        why += "; your file of the new name is kept"
    note = f"{why}.\n\n{step.aside['conflict'].decode()}" if step and step.aside else why
    aside = _aside(name, note.replace("; yours is kept", ""), yours, new)
    return FileUpdate(name, "conflict", why, new if there is None else None, before, aside)


def _remove(name: str, old: Original, yours: bytes | None) -> FileUpdate | None:
    if yours is None:
        return None
    if digest(yours) == old.sha256:
        return FileUpdate(name, "removed", remove=name)
    if _CHECKS.fullmatch(name):
        why = "Jeton removed it; yours is set aside, so that no check counts twice"
        return FileUpdate(name, "conflict", why, remove=name, aside=_aside(name, why, yours, None))
    why = "Jeton removed it; yours is kept"
    return FileUpdate(name, "conflict", why, aside=_aside(name, why, yours, None))


def _aside(name: str, note: str, yours: bytes, new: bytes | None) -> dict[str, bytes]:
    sides = {"yours": yours} if new is None else {"yours": yours, "new": new}
    return sides | {"conflict": f"{name}: {note}\n".encode(errors="replace")}
