"""Making, measuring and removing the temporary folders in which notebooks run.

Each fork server has a private folder, its home, with a copy of the lab and a working folder for
each notebook. A notebook may have nested folders deep there, or made them unreadable.
"""

import fcntl
import math
import os
import secrets
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

_PREFIX = "jeton-runner-"
_BLOCK = 4096


def name_home() -> Path:
    """Return a name for a fork server's private folder.

    Only the process that will remove it makes it.
    """
    return Path(tempfile.gettempdir(), _PREFIX + secrets.token_hex(8)).resolve()


def make_home(home: Path, files: Path) -> int:
    """Make `home`, with a copy of the student folder. Return the lock that marks it as in use."""
    home.mkdir(0o700)
    lock = os.open(home, os.O_RDONLY)
    with suppress(OSError):  # Where folders cannot be locked, none is taken for abandoned.
        fcntl.flock(lock, fcntl.LOCK_EX)
    (home / "scratch").mkdir()
    shutil.copytree(files, home / "lab")
    return lock


def sweep(folder: Path) -> None:
    """Remove this user's homes whose fork server was killed."""
    for home in folder.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            lock = os.open(home, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                if os.fstat(lock).st_uid == os.getuid() and (home / "scratch").is_dir():
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    remove(home)
            finally:
                os.close(lock)


def size(folder: Path) -> float:
    """Return the bytes held, at least a block for each entry.

    Infinite if a part cannot be measured.
    """
    total, pending = 0, [str(folder)]
    while pending:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    with suppress(FileNotFoundError):
                        total += max(_BLOCK, entry.stat(follow_symlinks=False).st_blocks * 512)
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue  # The notebook has just removed it.
        except OSError:
            return math.inf
    return total


def remove_quickly(folder: Path) -> bool:
    """Try to remove a folder. This is safe while its notebook still runs."""
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    return not folder.exists()


def remove(folder: Path) -> None:
    """Remove a folder in which nothing runs. Subfolders are moved up, so depth does not matter."""
    pending = [] if remove_quickly(folder) else list(folder.iterdir())
    with suppress(OSError):
        while pending:
            path = pending.pop()
            if path.is_symlink() or not path.is_dir():
                path.unlink()
                continue
            path.chmod(0o700)
            for entry in list(path.iterdir()):
                if entry.is_dir() and not entry.is_symlink():
                    entry.chmod(0o700)
                    pending.append(entry.rename(folder / secrets.token_hex(8)))
                else:
                    entry.unlink()
            path.rmdir()
        folder.rmdir()
