"""Finding a person's id, name and address in other people's files, and writing over them."""

import io
import json
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from markupsafe import escape

from jeton.course.archives import may_unpack_past
from jeton.course.files import write_file
from jeton.roster.roster import Student

# A word starts after `\n` in JSON too, but not in the decimals of a number.
_START = r"(?:(?<=\\[nt])|(?<![^\W_])(?<!\\)(?<!\d\.))"
_END = r"(?![^\W_])"
_DECLARING = r"""(?:STUDENT_ID\s*=\s*|"declared(?:_id)?":\s*)(?:\\?["'])+\s*"""
_UNPACKED_MB = 500


class Mentions:
    """The ways in which one person is written.

    An id that could be something else, such as `12` or a word of the labs, counts only where a
    notebook declares it. A name that a classmate shares does not count at all.
    """

    def __init__(self, person: Student, classmates: Iterable[Student], labs: str = "") -> None:
        self.person = person
        others = {text for other in classmates for text in _texts(other)}
        taken = {text.casefold() for text in others}
        own = [
            text
            for text in _texts(person)
            if text.casefold() not in taken and _telling(text)
            if not re.search(_any_of([text]), labs, re.IGNORECASE)
        ]
        self.left_alone = [t for t in (person.id, person.name) if t and t not in own]
        found = re.compile(_any_of(own), re.IGNORECASE)
        longer = _any_of(text for text in others if found.search(text))
        declared = rf"(?P<declaring>{_DECLARING}){re.escape(person.id)}(?=\s*\\?[\"'])"
        self._pattern = re.compile(f"(?P<other>{longer})|{declared}|{found.pattern}", re.IGNORECASE)
        self._hints = {_surest(text).encode() for text in (person.id, *own)}

    def scrub(self, text: str, alias: str) -> str:
        if not self._may_hold(text.encode(errors="surrogateescape")):
            return text
        return self._pattern.sub(lambda m: m["other"] or (m["declaring"] or "") + alias, text)

    def occur_in(self, content: str | bytes) -> bool:
        if isinstance(content, bytes):
            return self.scrub_bytes(content, "\0") != content
        return self.scrub(content, "\0") != content

    def scrub_bytes(self, content: bytes, alias: str, depth: int = 0) -> bytes:
        """Text, or a zip of it. Other formats would break, and stay as they are."""
        if content.startswith(b"PK\x03\x04") and depth < 3:
            return self._scrub_zip(content, alias, depth)
        if b"\0" in content[:4096] or content.startswith(b"%PDF"):
            return content
        text = content.decode(errors="surrogateescape")
        return self.scrub(text, alias).encode(errors="surrogateescape")

    def scrub_file(self, path: Path, alias: str) -> bool:
        """Whether it changed."""
        content = path.read_bytes()
        if (scrubbed := self.scrub_bytes(content, alias)) != content:
            write_file(path, scrubbed)
        return scrubbed != content

    def _may_hold(self, content: bytes) -> bool:
        """Far quicker than the pattern, and nearly every file ends here."""
        lower = content.lower()
        return any(hint in lower for hint in self._hints)

    def _scrub_zip(self, content: bytes, alias: str, depth: int) -> bytes:
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                if may_unpack_past(archive, _UNPACKED_MB):
                    return content
                files = {name: archive.read(name) for name in archive.namelist()}
        except Exception:  # A damaged zip can raise nearly anything.
            return content
        new = {
            self.scrub(n, alias): self.scrub_bytes(b, alias, depth + 1) for n, b in files.items()
        }
        if new == files:
            return content
        with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in new.items():
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
        return out.getvalue()


def _texts(student: Student) -> Iterator[str]:
    first, last = student.first_name, student.last_name
    names = [f"{last} {first}", f"{last}, {first}", f"{first}_{last}"] if first and last else []
    yield from filter(None, (student.id, student.email, student.name, *student.other_ids, *names))


def _telling(text: str) -> bool:
    mixed = re.search(r"\d", text) and re.search(r"[^\W\d]", text)
    return len(text) >= (3 if mixed or " " in text else 6)


def _any_of(texts: Iterable[str]) -> str:
    """A pattern for these as whole words, as text, JSON or HTML would spell them."""
    forms = {
        form
        for text in texts
        for plain in (unicodedata.normalize(kind, text) for kind in ("NFC", "NFD"))
        for form in (plain, json.dumps(plain)[1:-1], str(escape(plain)))
    }
    ordered = sorted(forms, key=lambda form: (-len(form), form))
    return f"{_START}(?:{'|'.join(map(re.escape, ordered))}){_END}" if forms else "(?!)"


def _surest(text: str) -> str:
    """The longest run that every spelling has, in lower case. It may be empty."""
    return max(re.findall(r"[a-z0-9]+", text.lower()), key=len, default="")
