"""The files of a submission: its notebooks, and the others. Links are never followed."""

import os
import re
import stat
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath

from jeton.course import Limits
from jeton.course.archives import ZipMember, has_more_entries, zip_members
from jeton.course.messages import Message, reason
from jeton.sandbox.layout import OwnFiles

_NOTEBOOK = re.compile(r"\.ipynb(\.txt|\.json)?$", re.IGNORECASE)
_CLUTTER = re.compile(
    r"__MACOSX|\.ipynb_checkpoints|\.virtual_documents|\._.*|\.?venv|site-packages|\.git"
    r"|timestamp\.txt"
)


class Unreadable(Exception):
    """A file that cannot be graded, with the cause. A `foreign` one is surely not the work."""

    def __init__(self, cause: Message, foreign: bool = False) -> None:
        super().__init__(str(cause))
        self.cause = cause
        self.foreign = foreign


@dataclass(frozen=True)
class NotebookFile:
    name: str
    content: bytes
    archive: str = ""
    """The zip that holds it. Its `name` then starts with the zip's."""


def notebook_files(folder: Path, limits: Limits) -> Iterator[NotebookFile | Unreadable]:
    """Yield each notebook in `folder` or in a zip there, or why it cannot be read."""
    entries = list(islice(_walk(folder), limits.archive_files + 1))
    if len(entries) > limits.archive_files:
        yield _too_many(folder.name, limits)
        return
    for name, path, status in entries:
        try:
            if stat.S_ISLNK(status.st_mode) and (
                len(entries) == 1 or re.search(r"(?i)\.(ipynb|zip)", name)
            ):
                raise _link(name)
            if stat.S_ISDIR(status.st_mode):
                raise PermissionError
            if stat.S_ISREG(status.st_mode) and _NOTEBOOK.search(name):
                _check_size(name, status.st_size, limits.notebook_mb)
                yield NotebookFile(name, path.read_bytes())
            elif stat.S_ISREG(status.st_mode) and _is_zip(name):
                _check_size(name, status.st_size, limits.archive_mb)
                yield from _zipped(name, path, limits)
        except Unreadable as error:
            yield error
        except PermissionError:
            yield Unreadable(reason("not_permitted", file=name))


def own_files(folder: Path, graded: NotebookFile, limits: Limits) -> OwnFiles:
    """Return the files other than the `graded` notebook, as many as fit in `disk_mb`.

    A zip is unpacked where it lies. The smallest files come first, and those of the notebook's own
    zip before any other.
    """
    beside = PurePosixPath(graded.archive).parent
    notebook = beside / graded.name.removeprefix(f"{graded.archive}/")
    own, room = OwnFiles(folder=str(notebook.parent)), limits.disk_mb * 1e6
    for path, size, read in _all_files(folder, graded.archive, limits):
        if path == notebook or "__pycache__" in path.parts or str(path) in own.contents:
            continue
        if size <= room and len(own.contents) < limits.archive_files:
            room -= size
            with suppress(Exception):  # Each compression method has its own exceptions.
                own.contents[str(path)] = read()
    return own


def _all_files(
    folder: Path, first_zip: str, limits: Limits
) -> Iterator[tuple[PurePosixPath, int, Callable[[], bytes]]]:
    """Yield each file's path, its size, and a function that reads it."""
    entries = islice(_walk(folder), limits.archive_files)
    files = [(name, path, s.st_size) for name, path, s in entries if stat.S_ISREG(s.st_mode)]
    files.sort(key=lambda file: (file[0] != first_zip, _is_zip(file[0]), file[2]))
    for name, path, size in files:
        if _is_zip(name):
            yield from _unzipped(PurePosixPath(name).parent, path, limits)
        if name != first_zip:
            yield PurePosixPath(name), size, path.read_bytes


def _unzipped(
    place: PurePosixPath, path: Path, limits: Limits
) -> Iterator[tuple[PurePosixPath, int, Callable[[], bytes]]]:
    """Yield the files of a zip that lies in `place`, as `_all_files` does.

    A damaged zip yields none.
    """
    with suppress(Exception):
        if has_more_entries(path, limits.archive_files):
            return
        with zipfile.ZipFile(path) as archive:
            for member in sorted(zip_members(archive), key=lambda member: member.info.file_size):
                inner = PurePosixPath(member.mended_name)
                unsafe = member.link or member.leads_out or member.unbounded
                if not (
                    unsafe or member.info.is_dir() or any(map(_CLUTTER.fullmatch, inner.parts))
                ):
                    yield place / inner, member.info.file_size, partial(_read, archive, member)


def _read(archive: zipfile.ZipFile, member: ZipMember) -> bytes:
    with archive.open(member.info) as file:
        return file.read(member.info.file_size)


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def file_names(folder: Path) -> list[str]:
    """Return the first few files in `folder`."""
    return [name for name, _, _ in islice(_walk(folder), 5)]


def _walk(folder: Path) -> Iterator[tuple[str, Path, os.stat_result]]:
    """Yield the files under `folder`, and the folders that cannot be opened."""
    waiting = [("", folder, folder.lstat())]
    while waiting:
        name, path, status = waiting.pop()
        if stat.S_ISDIR(status.st_mode):
            with suppress(OSError):
                inside = sorted(p for p in path.iterdir() if not _CLUTTER.fullmatch(p.name))
                waiting += [(f"{name}/{p.name}".lstrip("/"), p, p.lstat()) for p in inside[::-1]]
                continue
        yield name or path.name, path, status


def _zipped(name: str, path: Path, limits: Limits) -> Iterator[NotebookFile]:
    try:
        if has_more_entries(path, limits.archive_files):
            raise _too_many(name, limits)
        with zipfile.ZipFile(path) as archive:
            members = zip_members(archive)
            _check_size(name, sum(member.info.file_size for member in members), limits.archive_mb)
            if outside := [PurePosixPath(member.name) for member in members if member.leads_out]:
                raise Unreadable(reason("path_leads_out", file=name, path=outside[0]))
            for member in members:
                inner, size = PurePosixPath(member.mended_name), member.info.file_size
                if _NOTEBOOK.search(inner.name) and not any(map(_CLUTTER.fullmatch, inner.parts)):
                    if member.link:
                        raise _link(f"{name}/{inner}")
                    _check_size(f"{name}/{inner}", size, limits.notebook_mb)
                    if member.unbounded:
                        raise Unreadable(reason("unusual_compression", file=name))
                    yield NotebookFile(f"{name}/{inner}", _read(archive, member), name)
    except Unreadable:
        raise
    except Exception:  # Each compression method has its own exceptions.
        raise Unreadable(reason("bad_zip", file=name)) from None


def _check_size(name: str, size: int, megabytes: float) -> None:
    if size > megabytes * 1e6:
        limit = f"{megabytes:g}"
        raise Unreadable(reason("file_too_large", file=name, limit=limit))


def _too_many(name: str, limits: Limits) -> Unreadable:
    return Unreadable(reason("too_many_files", file=name, limit=limits.archive_files))


def _link(name: str) -> Unreadable:
    return Unreadable(reason("link", file=name))
