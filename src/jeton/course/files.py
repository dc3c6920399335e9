"""Writing files so that a crash leaves the old content or the new, never a part."""

import ctypes
import os
import shutil
from pathlib import Path

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


def file_version(path: Path) -> tuple[object, ...] | None:
    """Return a value that changes whenever the file does, or None if there is no file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def write_file(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step. Text is written as UTF-8."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def replace_folder(draft: Path, folder: Path) -> None:
    """Put the finished `draft` in the place of `folder`, in one step where the system can.

    Elsewhere (NFS, macOS) it takes two renames, and `surviving_folder` bridges them.
    """
    new, old = folder.with_name(f".{folder.name}.new"), _set_aside(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(new, ignore_errors=True)
    shutil.move(draft, new)  # From another file system this is a copy, so it is not the last step.
    if not folder.exists():
        new.rename(folder)
    elif not _exchange(new, folder):
        shutil.rmtree(old, ignore_errors=True)
        folder.rename(old)
        new.rename(folder)
    shutil.rmtree(new, ignore_errors=True)
    if old.exists():
        shutil.rmtree(old.replace(new), ignore_errors=True)  # Never half a folder under that name.


def surviving_folder(folder: Path) -> Path:
    """`folder`, or its whole former content if `replace_folder` was killed between two renames."""
    old = _set_aside(folder)
    return old if not folder.exists() and old.is_dir() else folder


def _set_aside(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.old")


def _exchange(one: Path, other: Path) -> bool:
    """Swap two names at once, if the system and the file system can."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    paths = (_AT_FDCWD, os.fsencode(one), _AT_FDCWD, os.fsencode(other))
    return rename is not None and bool(rename(*paths, _RENAME_EXCHANGE) == 0)
