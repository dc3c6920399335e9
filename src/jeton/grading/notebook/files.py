"""The files of a submission that may be its notebook. Links are never followed."""

import hashlib
import os
import re
import stat
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath

from jeton.course import Limits
from jeton.course.archives import has_more_entries, zip_members
from jeton.course.messages import Message, reason

_NOTEBOOK = re.compile(r"\.ipynb(\.txt|\.json)?$", re.IGNORECASE)
_MODULE = re.compile(r"(?:^|/)(?!labkit\.)([^\W\d]\w*)\.py$")
_MAX_MODULE = 200_000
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


@dataclass(frozen=True)
class ModuleFile:
    """A Python file that came with the notebook."""

    name: str
    content: bytes


def submission_digest(folder: Path, limits: Limits) -> str:
    """Changes when the work does, and not when it is only copied again."""
    digest = hashlib.sha256()
    for name, path, status in islice(_walk(folder), limits.archive_files + 1):
        digest.update(os.fsencode(f"{name}/{stat.S_IFMT(status.st_mode)}/{status.st_size}/"))
        wanted = _NOTEBOOK.search(name) or name.lower().endswith(".zip") or _MODULE.search(name)
        if wanted and stat.S_ISREG(status.st_mode) and status.st_size <= limits.archive_mb * 1e6:
            try:
                with path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
            except PermissionError:
                digest.update(b"forbidden")
    return digest.hexdigest()


def notebook_files(
    folder: Path, limits: Limits
) -> Iterator[NotebookFile | ModuleFile | Unreadable]:
    """Each notebook and module in `folder` or in a zip there, or why it cannot be read."""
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
            elif stat.S_ISREG(status.st_mode) and name.lower().endswith(".zip"):
                _check_size(name, status.st_size, limits.archive_mb)
                yield from _zipped(name, path, limits)
            elif stat.S_ISREG(status.st_mode) and (module := _module(name, status.st_size)):
                yield ModuleFile(module, path.read_bytes())
        except Unreadable as error:
            yield error
        except PermissionError:
            yield Unreadable(reason("not_permitted", file=name))


def _module(name: str, size: int) -> str | None:
    found = _MODULE.search(name)
    return found[1] if found and size <= _MAX_MODULE else None


def file_names(folder: Path) -> list[str]:
    """The first few files in `folder`."""
    return [name for name, _, _ in islice(_walk(folder), 5)]


def _walk(folder: Path) -> Iterator[tuple[str, Path, os.stat_result]]:
    """The files under `folder`, and the folders that cannot be opened."""
    waiting = [("", folder, folder.lstat())]
    while waiting:
        name, path, status = waiting.pop()
        if stat.S_ISDIR(status.st_mode):
            with suppress(OSError):
                inside = sorted(p for p in path.iterdir() if not _CLUTTER.fullmatch(p.name))
                waiting += [(f"{name}/{p.name}".lstrip("/"), p, p.lstat()) for p in inside[::-1]]
                continue
        yield name or path.name, path, status


def _zipped(name: str, path: Path, limits: Limits) -> Iterator[NotebookFile | ModuleFile]:
    try:
        if has_more_entries(path, limits.archive_files):
            raise _too_many(name, limits)
        with zipfile.ZipFile(path) as archive:
            members = zip_members(archive)
            _check_size(name, sum(member.info.file_size for member in members), limits.archive_mb)
            if outside := [PurePosixPath(member.name) for member in members if member.leads_out]:
                raise Unreadable(reason("path_leads_out", file=name, path=outside[0]))
            for member in members:
                inner, size = PurePosixPath(member.name), member.info.file_size
                if any(map(_CLUTTER.fullmatch, inner.parts)):
                    continue
                if (module := _module(inner.name, size)) and not member.unbounded:
                    with archive.open(member.info) as file:
                        yield ModuleFile(module, file.read(size))
                elif _NOTEBOOK.search(inner.name):
                    if member.link:
                        raise _link(f"{name}/{inner}")
                    _check_size(f"{name}/{inner}", size, limits.notebook_mb)
                    if member.unbounded:
                        raise Unreadable(reason("unusual_compression", file=name))
                    with archive.open(member.info) as file:
                        yield NotebookFile(f"{name}/{inner}", file.read(size))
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
