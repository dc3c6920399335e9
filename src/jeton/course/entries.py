"""Listing the files of a folder or a zip in one way. Nothing here writes, or follows a link."""

import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Self

from jeton.course.archives import zip_members

CLUTTER = re.compile(
    r"__MACOSX|__pycache__|Thumbs\.db|\.(_.*|DS_Store|ipynb_checkpoints|venv|git)", re.DOTALL
)
MAX_DEPTH = 30

_LINK = "is a symbolic link"
_DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)


class Refused(Exception):
    """One student's work cannot be taken, for this cause."""


@dataclass(frozen=True)
class Entry:
    """One file. One with a `fault` is never opened."""

    parts: tuple[str, ...]
    size: int
    open: Callable[[], IO[bytes]]
    fault: str = ""
    path: Path | None = None
    """Where it is, if it is in a folder."""

    @property
    def name(self) -> str:
        return "/".join(self.parts)

    @property
    def suffix(self) -> str:
        return Path(self.parts[-1]).suffix.lower()

    def at(self, *parts: str) -> Self:
        """Return the same file under another path, which is checked again."""
        return replace(self, parts=parts, fault=self.fault or _path_fault(parts))

    def chunks(self) -> Iterator[bytes]:
        """Yield the content, and never more of it than was declared."""
        try:
            with self.open() as file:
                left = self.size
                while left and (chunk := file.read(min(left, 1 << 20))):
                    left -= len(chunk)
                    yield chunk
        except _DAMAGE as error:
            raise Refused(f"`{self.name}` cannot be read ({error})") from None


def zip_entries(archive: zipfile.ZipFile) -> Iterator[Entry]:
    """Yield the files of a zip, without what editors and file managers leave."""
    for member in zip_members(archive):
        name = member.mended_name
        parts = tuple(part for part in name.split("/") if part not in ("", "."))
        if not parts or name.endswith("/") or any(map(CLUTTER.fullmatch, parts)):
            continue
        fault = _path_fault(parts)
        if member.absolute:
            fault = "has an absolute path"
        elif member.link:
            fault = _LINK
        elif member.locked:
            fault = "has a password"
        elif member.unbounded:
            fault = "is compressed by a method whose size cannot be limited"
        yield Entry(parts, member.info.file_size, partial(archive.open, member.info), fault)


def folder_entries(folder: Path, above: tuple[str, ...] = ()) -> Iterator[Entry]:
    """Yield the files under a folder, without what editors and file managers leave."""
    for path in sorted(folder.iterdir()):
        if not CLUTTER.fullmatch(path.name):
            yield from path_entries(path, (*above, unicodedata.normalize("NFC", path.name)))


def path_entries(path: Path, parts: tuple[str, ...]) -> Iterator[Entry]:
    """Yield the file at `path`, or the files under it. `parts` is the name to give it."""
    size, fault = 0, _path_fault(parts)
    try:
        status = path.lstat()
        if stat.S_ISDIR(status.st_mode) and not fault:
            yield from folder_entries(path, parts)
            return
        if stat.S_ISREG(status.st_mode):
            size = status.st_size
        elif not fault:
            fault = _LINK if stat.S_ISLNK(status.st_mode) else "is not an ordinary file"
    except OSError as error:
        fault = f"cannot be read ({error.strerror})"
    yield Entry(parts, size, partial(_open, path), fault, path)


def _open(path: Path) -> IO[bytes]:
    """Open a file, unless its owner has swapped it for a link since it was listed."""
    return os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb")


def _path_fault(parts: tuple[str, ...]) -> str:
    """Return why a path is unsafe to write, if it is."""
    if any(part in ("..", ".", "") for part in parts):
        return "has a path that leads out of its folder"
    lengths = [len(os.fsencode(part)) for part in parts]
    if len(parts) > MAX_DEPTH or max(lengths, default=0) > 255 or sum(lengths) > 2_000:
        return "has too long a path"
    return ""
