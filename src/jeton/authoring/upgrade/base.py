"""A course's base: our files as they were when it was made, or last upgraded."""

import hashlib
import json
import lzma
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from jeton.authoring.upgrade import installed
from jeton.course.files import write_file
from jeton.errors import UsageError

RECORD = ".jeton-base.json.xz"
VERSION = 1


def text_of(content: bytes) -> str | None:
    """The text, whatever line ends an editor or git gave it; None if it is not UTF-8."""
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        return None


def digest(content: bytes) -> str:
    text = text_of(content)
    return hashlib.sha256(content if text is None else text.encode()).hexdigest()


class Original(BaseModel):
    """One file. Pictures and JSON data are never merged, so their digest is enough."""

    sha256: str
    text: str | None


class Base(BaseModel):
    version: int
    jeton: str
    files: dict[str, Original]

    @classmethod
    def of(cls, files: Mapping[str, bytes]) -> Self:
        originals = {
            name: Original(
                sha256=digest(content), text=None if name.endswith(".json") else text_of(content)
            )
            for name, content in sorted(files.items())
        }
        return cls(version=VERSION, jeton=installed.version(), files=originals)

    @property
    def fingerprint(self) -> str:
        return digest(self.model_dump_json().encode())[:8]

    def write(self, path: Path) -> None:
        write_file(path, lzma.compress(self.model_dump_json().encode(), preset=1))


def read_base(root: Path) -> Base:
    """The record in `root`. A course that has none was made by Jeton 0.1.0."""
    path = root / RECORD
    packed = path.read_bytes() if path.exists() else installed.first_base()
    try:
        stored = json.loads(lzma.decompress(packed))
        if stored["version"] > VERSION or _numbers(stored["jeton"]) > _numbers(installed.version()):
            raise UsageError(
                f"`{path}` was written by Jeton {stored['jeton']}, which is later than this one "
                f"({installed.version()}). Install that version or a later one."
            )
        return Base.model_validate(stored)
    except (lzma.LZMAError, ValueError, KeyError, TypeError) as error:
        raise UsageError(
            f"`{path}` is damaged, so your edits cannot be told from ours. Restore it from git or "
            "a backup, or copy it from a course made by `jeton init` of the version that you had."
        ) from error


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]
