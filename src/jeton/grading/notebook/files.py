"""The files of a submission that may be its notebook. Links are never followed."""

import hashlib
import mmap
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
from jeton.course.messages import Message, reason

_NOTEBOOK = re.compile(r"\.ipynb(\.txt|\.json)?$", re.IGNORECASE)
_MODULE = re.compile(r"(?:^|/)(?!labkit\.)([^\W\d]\w*)\.py$")
_MAX_MODULE = 200_000
_CLUTTER = re.compile(
    r"__MACOSX|\.ipynb_checkpoints|\.virtual_documents|\._.*|\.?venv|site-packages|\.git"
    r"|timestamp\.txt"
)
_ZIP_ENTRY = re.compile(b"PK\x01\x02")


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
        if _has_more_entries(path, limits.archive_files):
            raise _too_many(name, limits)
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            _check_size(name, sum(member.file_size for member in members), limits.archive_mb)
            paths = [PurePosixPath(member.filename.replace("\\", "/")) for member in members]
            if outside := [p for p in paths if p.is_absolute() or ".." in p.parts]:
                raise Unreadable(reason("path_leads_out", file=name, path=outside[0]))
            for member, inner in zip(members, paths, strict=True):
                if any(map(_CLUTTER.fullmatch, inner.parts)):
                    continue
                module = _module(inner.name, member.file_size)
                if module and member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    with archive.open(member) as file:
                        yield ModuleFile(module, file.read(member.file_size))
                elif _NOTEBOOK.search(inner.name):
                    if stat.S_ISLNK(member.external_attr >> 16):
                        raise _link(f"{name}/{inner}")
                    _check_size(f"{name}/{inner}", member.file_size, limits.notebook_mb)
                    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                        # Python unpacks the others whole, whatever size the zip declares.
                        raise Unreadable(reason("unusual_compression", file=name))
                    with archive.open(member) as file:
                        yield NotebookFile(f"{name}/{inner}", file.read(member.file_size))
    except Unreadable:
        raise
    except Exception:  # Each compression method has its own exceptions.
        raise Unreadable(reason("bad_zip", file=name)) from None


def _has_more_entries(path: Path, limit: int) -> bool:
    """Count a zip's entries by their mark: `zipfile` would read millions before it told."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return sum(1 for _ in islice(_ZIP_ENTRY.finditer(content), limit + 1)) > limit


def _check_size(name: str, size: int, megabytes: float) -> None:
    if size > megabytes * 1e6:
        limit = f"{megabytes:g}"
        raise Unreadable(reason("file_too_large", file=name, limit=limit))


def _too_many(name: str, limits: Limits) -> Unreadable:
    return Unreadable(reason("too_many_files", file=name, limit=limits.archive_files))


def _link(name: str) -> Unreadable:
    return Unreadable(reason("link", file=name))
