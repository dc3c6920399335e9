"""The folders that hold what students handed in, and the digests that tell them apart."""

import hashlib
import io
import json
import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from jeton.course.archives import may_unpack_past
from jeton.course.entries import Entry, Refused, folder_entries, path_entries, zip_entries
from jeton.course.times import TIMESTAMP_FILE
from jeton.course.workspace import Workspace

SECRET_FILE = "submission_secret.txt"
"""nbgrader's exchange adds this file to each submission."""
DOCUMENTS = (".pdf", ".html", ".md", ".doc", ".docx", ".odt", ".png", ".jpg", ".jpeg")
"""Such a file cannot affect a grade, unless the student's code names it."""
SERVER_CALLS = re.compile(
    r"\s*(?:(?:import labkit|labkit\.(?:check|hand_in|sign_in)\([\w\"' ]*\))\s*)*"
)
"""Matches a cell that is empty, or that only talks to the course's server."""
_MOST_PARSED_MB = 100


def attempts_folder(workspace: Workspace, lab: str, student: str) -> Path:
    """Return the folder that has a numbered subfolder for each of a student's attempts."""
    return workspace.folder("state") / "attempts" / lab / student


@contextmanager
def draft_folder(workspace: Workspace, lab: str, student: str) -> Iterator[Path]:
    """Yield a path at which to put a new attempt's files. What stays there is then deleted."""
    parent = attempts_folder(workspace, lab, student)
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=parent) as scratch:
        yield Path(scratch, lab)


def has_draft(workspace: Workspace, lab: str, student: str) -> bool:
    """Return whether some command or thread is storing work of this student."""
    return any(attempts_folder(workspace, lab, student).glob(".draft-*"))


def unpack(entries: Iterable[Entry], folder: Path) -> None:
    """Write files in a new folder, and wait until they have reached the disk."""
    folder.mkdir()
    for entry in entries:
        path = folder.joinpath(*entry.parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.writelines(entry.chunks())
            file.flush()
            os.fsync(file.fileno())


def copy_files(source: Path, target: Path) -> None:
    """Copy a student's folder. Links and pipes stay so, and unreadable files stay unreadable."""
    if source.is_symlink():
        target.symlink_to(source.readlink())
        return
    target.mkdir()
    for entry in _files_in(source):
        # The name on disk may spell its accents otherwise than `entry.name`.
        original, copy = entry.path or source, target.joinpath(*entry.parts)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if original.is_symlink() or _is_readable(entry):
            shutil.copy2(original, copy, follow_symlinks=False)
        elif original.is_dir():
            copy.mkdir(mode=0)
        elif original.is_file():
            copy.touch(mode=0)
        else:
            os.mkfifo(copy)


def files_digest(folder: Path) -> str:
    """Return a digest of the name and content of every file that a student handed in."""
    lines = []
    for entry in _files_in(folder):
        digest = hashlib.sha256()
        with suppress(Refused):
            for chunk in () if entry.fault else entry.chunks():
                digest.update(chunk)
        if entry.name != SECRET_FILE:
            lines.append(f"{entry.name!a} {digest.hexdigest()}")
    return _digest(lines)


def work_digest(entries: Iterable[Entry]) -> str:
    """Return a digest of all that can affect a grade: cell sources and the student's own files.

    Outputs, execution counts, the name of a lone notebook and the zip around it do not count.
    """
    notebooks: dict[str, str] = {}
    others: dict[PurePosixPath, str] = {}
    code = ""
    for path, content in _contents(entries):
        if path.suffix.lower() == ".ipynb":
            notebooks[str(path)] = sources = _cell_sources(content)
            code += sources
        elif path.name not in (TIMESTAMP_FILE, SECRET_FILE):
            others[path] = hashlib.sha256(content).hexdigest()
            if path.suffix == ".py":
                code += content.decode(errors="replace")
    beside = PurePosixPath(min(notebooks, default="")).parent
    lines = [
        f"{os.path.relpath(f'/{path}', f'/{beside}')!a} {digest}"
        for path, digest in others.items()
        if path.suffix.lower() not in DOCUMENTS or path.name in code or not notebooks
    ]
    for name, sources in notebooks.items():
        lines.append(sources if len(notebooks) == 1 else f"{name!a} {sources}")
    return _digest(lines)


def digests_of(folder: Path) -> dict[str, str]:
    """Return the fields `files` and `work` of the attempt that has this folder."""
    return {"files": files_digest(folder), "work": work_digest(_files_in(folder))}


def _files_in(folder: Path) -> list[Entry]:
    """Return the files of a student's folder, without the one that gives its time."""
    if folder.is_symlink():
        return list(path_entries(folder, (folder.name,)))
    return [entry for entry in folder_entries(folder) if entry.name != TIMESTAMP_FILE]


def _is_readable(entry: Entry) -> bool:
    return not entry.fault and entry.path is not None and os.access(entry.path, os.R_OK)


def _contents(entries: Iterable[Entry]) -> Iterator[tuple[PurePosixPath, bytes]]:
    """Yield each file's path and content, with each zip unpacked where it lies."""
    for entry in entries:
        path, content = PurePosixPath(entry.name), b""
        with suppress(Refused):
            content = b"" if entry.fault else b"".join(entry.chunks())
        members = _unzipped(content) if entry.suffix == ".zip" else None
        if members is None:
            yield path, content
        else:
            yield from ((path.parent / name, data) for name, data in members.items())


def _unzipped(content: bytes) -> dict[str, bytes] | None:
    """Return a zip's files by name, or None if it is damaged, unsafe or too large to open."""
    if content.count(b"PK\x01\x02") > 10_000:  # This mark starts each entry of the index.
        return None
    with suppress(Exception), zipfile.ZipFile(io.BytesIO(content)) as archive:
        entries = list(zip_entries(archive))
        if not (may_unpack_past(archive, _MOST_PARSED_MB) or any(e.fault for e in entries)):
            return {entry.name: b"".join(entry.chunks()) for entry in entries}
    return None


def _cell_sources(content: bytes) -> str:
    """Return the type and source of a notebook's cells as text, or a digest if it is damaged."""
    try:
        cells = [
            (cell.get("cell_type"), "".join(cell.get("source", "")).replace("\r\n", "\n"))
            for cell in json.loads(content)["cells"]
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return hashlib.sha256(content).hexdigest()
    kept = [cell for cell in cells if not SERVER_CALLS.fullmatch(cell[1])]
    return json.dumps(kept, ensure_ascii=False)


def _digest(lines: list[str]) -> str:
    return hashlib.sha256("\n".join(sorted(lines)).encode(errors="replace")).hexdigest()
