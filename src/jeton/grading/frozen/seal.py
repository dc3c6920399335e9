"""Telling whether the files of a released lab have changed since its release.

A released lab is a folder, called a bundle. Its seal is a file with the hash of each of the others.
A missing check or an altered answer would otherwise change grades without a word.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic_core import to_json

from jeton import labkit
from jeton.course.files import write_file

SEAL, MANIFEST, SETTINGS = "seal.json", "manifest.json", "files/lab.json"


class Damage(Exception):
    """A file of a bundle, by its path there, and what is wrong with it."""

    def __init__(self, name: str, cause: str) -> None:
        self.name, self.cause = name, cause


def is_clutter(name: str) -> bool:
    """Tell whether Python, an editor or a file manager left this file. Nothing reads those."""
    return any(part.startswith(".") or part == "__pycache__" for part in name.split("/"))


def file_names(folder: Path) -> list[str]:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return [name for p in paths if not is_clutter(name := p.relative_to(folder).as_posix())]


def hash_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def write_seal(folder: Path) -> None:
    hashes = {name: hash_of(_read(folder, name)) for name in file_names(folder) if name != SEAL}
    write_file(folder / SEAL, json.dumps({"files": hashes, "sum": _sum(hashes)}, indent=1))


def read_seal(folder: Path) -> dict[str, str]:
    """Return the hash of each file, by its path."""
    seal = read_object(folder, SEAL)
    if "files" not in seal or seal.get("sum") != _sum(seal["files"]):
        raise Damage(SEAL, "has changed")
    return dict(seal["files"])


def rules_digest(folder: Path, manifest: bytes, names: list[str]) -> str:
    """Return one digest of all that decides a grade: the manifest and the named files."""
    digest = hashlib.sha256(manifest)
    for name in names:
        digest.update(name.encode() + hashlib.sha256(_read(folder, name)).digest())
    return digest.hexdigest()


def verify(folder: Path) -> None:
    """Raise `Damage` unless the bundle is as it was published."""
    manifest = read_object(folder, MANIFEST)
    if manifest.get("version") == 1 and not (folder / SEAL).exists():
        return _verify_version_1(folder, manifest)
    hashes = read_seal(folder)
    for name, wanted in hashes.items():
        if hash_of(_read(folder, name)) != wanted:
            raise Damage(name, "has changed")
    for name in _own_files(folder):
        if name not in hashes and name != SEAL:
            raise Damage(name, "is no part of the release")
    return None


def _verify_version_1(folder: Path, manifest: dict[str, Any]) -> None:
    """Verify a release of version 1 by its one digest.

    That digest was taken before the solution's answers were stored. The grader checks those by
    grading the solution before any student.
    """
    lab, names = manifest.get("lab"), list(_own_files(folder))
    answers = [name for name in names if name.startswith("reference/")]
    for name in ("solution.ipynb", f"files/{lab}.ipynb", *answers):
        read_object(folder, name)
    for name in ("files/labkit.py", f"checks/{lab}/mistakes.py"):
        _read(folder, name)
    as_hashed = to_json(manifest | {"digest": "", "mistakes": []})
    covered = [name for name in names if name != MANIFEST and name not in answers]
    if rules_digest(folder, as_hashed, covered) != manifest.get("digest"):
        raise Damage("", f"has a file changed, added or missing: `{MANIFEST}` has another digest")


def _own_files(folder: Path) -> Iterator[str]:
    """Yield the bundle's files, without the tokenizers that a Gradescope zip adds.

    Those have fingerprints of their own.
    """
    try:
        added = {
            labkit.local_folder(name, Path("files")).as_posix()
            for name, pin in read_object(folder, SETTINGS)["tokenizers"].items()
            if pin["revision"]
        }
    except (KeyError, TypeError, AttributeError):
        raise Damage(SETTINGS, "has changed") from None
    return (name for name in file_names(folder) if str(PurePosixPath(name).parent) not in added)


def read_object(folder: Path, name: str) -> dict[str, Any]:
    try:
        content = json.loads(_read(folder, name))
    except ValueError:
        content = None
    if not isinstance(content, dict):
        raise Damage(name, "is cut short or garbled")
    return content


def _read(folder: Path, name: str) -> bytes:
    try:
        return (folder / name).read_bytes()
    except FileNotFoundError:
        raise Damage(name, "is missing") from None
    except OSError as error:
        raise Damage(name, f"cannot be read ({error.strerror})") from None


def _sum(hashes: Mapping[str, str]) -> str:
    return hash_of(json.dumps(hashes, sort_keys=True).encode())
