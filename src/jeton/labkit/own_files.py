"""Find the student's own modules and data files, to send them to the server with the notebook."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from os.path import isdir, isfile  # Unlike those of `Path`, they never raise.
from pathlib import Path

from jeton.labkit import HERE, settings

_MOST_FILES, _MOST_FILE_MB = 200, 5
_KIT_FILES = ("labkit.py", "lab.json", "README.md", "requirements.txt", "unused.txt", "tokenizers")
_NEVER_SENT = re.compile(
    r"\..*|__pycache__|__MACOSX|node_modules|site-packages|Thumbs\.db|desktop\.ini|timestamp\.txt"
)
_MENTION = re.compile(
    r"""\#.*|"{3}(?s:.*?)"{3}|'{3}(?s:.*?)'{3}"""  # Comments and docstrings name nothing.
    r"""|(?P<quote>["'])(?P<string>(?:\\.|[^\\\n])*?)(?P=quote)"""
    r"|(?:^|=)[ \t]*[%!](?P<command>.*)"
    r"|\b(?:from +(?P<package>[\w.]+) +)?import +(?P<modules>[\w., ]*)",
    re.MULTILINE,
)


def _mentions(code: str) -> Iterator[str]:
    """Yield what may be a path in code: strings, the words of commands, and imported modules."""
    for found in _MENTION.finditer(code):
        words = re.findall(r""""(.*?)"|'(.*?)'|(\S+)""", found["command"] or "")
        for name in filter(None, [found["string"], *map("".join, words)]):
            yield from (name, f"{name}.py")
        imported = found["package"] or re.sub(r" +as +\w+", "", found["modules"] or "")
        for module in re.findall(r"(\w+)[\w.]*", imported):
            if module not in sys.stdlib_module_names:
                yield from (f"{module}.py", f"{module}/__init__.py")


def _files_under(folder: Path) -> Iterator[Path]:
    """Yield a folder's files, without hidden ones, caches and Python environments."""
    for parent, folders, names in os.walk(folder):
        if "pyvenv.cfg" in names or "conda-meta" in folders:
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not _NEVER_SENT.fullmatch(name))
        paths = (Path(parent, name) for name in sorted(names) if not _NEVER_SENT.fullmatch(name))
        yield from filter(isfile, paths)


def _is_plain_path(name: str) -> bool:
    """Return whether a path stays inside its folder and can be written on any Unix system."""
    if "\\" in name or len(name.encode(errors="replace")) > 250:
        return False
    return not re.search(r"[\0-\x1f\ud800-\udfff]", name) and {"", ".", ".."}.isdisjoint(
        name.split("/")
    )


def _named_files(folder: Path, sources: Iterable[str]) -> list[Path]:
    """Return the files in `folder` that code names, and those that its modules name in turn.

    A name is also looked up in the folders that are named: `Path("corpus") / "a.txt"`.
    """
    names: set[str] = set()
    found: list[Path] = []
    unread = list(sources)
    while unread:
        for name in _mentions("\n".join(unread)):
            name = re.sub(r"\\+", "/", name).removeprefix("./").rstrip("/")
            if _is_plain_path(name) and not any(map(_NEVER_SENT.fullmatch, name.split("/"))):
                names.add(name)
        places = {folder, *(path.parent for path in found)}
        places |= {folder / name for name in names if isdir(folder / name)}  # noqa: PTH112
        unread = []
        for path in sorted(place / name for place in places for name in names):
            if path.name == "__init__.py":  # Without that file, a package is its modules alone.
                whole = isfile(path)  # noqa: PTH113
                files = _files_under(path.parent) if whole else path.parent.glob("[!.]*.py")
            else:
                files = iter([path])
            for file in filter(isfile, files):
                if file not in found and not _is_the_labs(file):
                    found.append(file)
                    if file.suffix == ".py":
                        with suppress(OSError):
                            unread.append(file.read_text(encoding="utf-8", errors="replace"))
    return found


def _is_the_labs(path: Path) -> bool:
    """Return whether a file came with the lab. The grader has its own copy of those."""
    if not path.is_relative_to(HERE):
        return path.name in ("labkit.py", "lab.json")
    first, *rest = path.relative_to(HERE).parts
    return first in _KIT_FILES or first == "data" and "/".join(rest) in settings()["data"]


def _own_files(folder: Path, sources: list[str]) -> tuple[dict[str, bytes], list[str]]:
    """Return the files to send with a notebook in `folder`, and the names of those left behind.

    The lab's own folder goes whole. Any other may be a home or Downloads, with private files, so
    only what the code names is taken from it.
    """
    paths: dict[str, Path] = {}
    for place in (folder.resolve(), HERE):
        for path in _named_files(place, sources):
            paths.setdefault(path.relative_to(place).as_posix(), path)
    if HERE.name.startswith(settings()["lab"]):
        for path in sorted(_files_under(HERE), key=os.path.getsize):
            if path.suffix.lower() not in (".ipynb", ".zip") and not _is_the_labs(path):
                paths.setdefault(path.relative_to(HERE).as_posix(), path)
    files: dict[str, bytes] = {}
    room = _MOST_FILE_MB * 1_000_000
    for name, path in paths.items():
        with suppress(OSError):
            if len(files) < _MOST_FILES and path.stat().st_size <= room and _is_plain_path(name):
                files[name] = path.read_bytes()
                room -= len(files[name])
    return files, [name for name in paths if name not in files]
