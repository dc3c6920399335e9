"""Finding a student's id, name or e-mail address in text and files, for `jeton erase`."""

import io
import json
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from markupsafe import escape

from jeton.course.archives import may_unpack_past
from jeton.roster.roster import Student

# A word may start after `\n` in JSON, but not in the decimals of a number.
_WORD_START = r"(?:(?<=\\[nt])|(?<![^\W_])(?<!\\)(?<!\d\.))"
_WORD_END = r"(?![^\W_])"
# What comes before the student's id in a notebook's first cell, or in a grading report.
_BEFORE_DECLARED_ID = r"""(?:STUDENT_ID\s*=\s*|"declared(?:_id)?":\s*)(?:\\?["'])+\s*"""
_MOST_UNPACKED_MB = 500


class Mentions:
    """Recognises the ways in which one student is written.

    An id that could mean something else, such as `12` or a word in `lab_text`, counts only where a
    notebook sets `STUDENT_ID` to it. A name that a classmate shares does not count.
    """

    def __init__(self, person: Student, classmates: Iterable[Student], lab_text: str = "") -> None:
        self.person = person
        others = {text for other in classmates for text in _spellings(other)}
        taken = {text.casefold() for text in others}
        own = [
            text
            for text in _spellings(person)
            if text.casefold() not in taken and _is_distinctive(text)
            if not re.search(_any_of([text]), lab_text, re.IGNORECASE)
        ]
        self.ambiguous = [text for text in (person.id, person.name) if text and text not in own]
        """The id or the name, if it is not searched for."""
        self._own = re.compile(_any_of(own), re.IGNORECASE)
        # A classmate's `s01.b` is matched first, so that it is not taken for `s01`.
        longer = _any_of(text for text in others if self._own.search(text))
        declared = rf"{_BEFORE_DECLARED_ID}{re.escape(person.id)}(?=\s*\\?[\"'])"
        pattern = f"(?P<classmate>{longer})|{declared}|{self._own.pattern}"
        self._pattern = re.compile(pattern, re.IGNORECASE)
        self._fragments = {_longest_ascii_run(text) for text in (person.id, *own)}

    def in_text(self, text: str) -> bool:
        """Return whether a text mentions the student."""
        lower = text.lower()
        if not any(fragment in lower for fragment in self._fragments):  # Much the quicker test.
            return False
        return any(not match["classmate"] for match in self._pattern.finditer(text))

    def is_whole(self, text: str) -> bool:
        """Return whether a text is nothing but the student's id, name or address."""
        return bool(self._own.fullmatch(text))

    def in_file(self, path: Path) -> bool:
        """Return whether a file's name or text, or that of a file zipped in it, has a mention."""
        return self.in_text(path.name) or any(map(self.in_text, _texts_in(path.read_bytes())))


def _texts_in(content: bytes, depth: int = 0) -> Iterator[str]:
    """Yield a file's content as text or, for a zip, the names and texts of its files."""
    if not content.startswith(b"PK\x03\x04") or depth > 2:
        yield content.decode(errors="replace")
        return
    # A damaged zip can raise nearly anything.
    with suppress(Exception), zipfile.ZipFile(io.BytesIO(content)) as archive:
        if not may_unpack_past(archive, _MOST_UNPACKED_MB):
            for name in archive.namelist():
                yield name
                yield from _texts_in(archive.read(name), depth + 1)


def _spellings(student: Student) -> list[str]:
    """Return a student's ids, address, and name in each usual order."""
    texts = [student.id, student.email, student.name, *student.other_ids]
    first, last = student.first_name, student.last_name
    if first and last:
        texts += [f"{last} {first}", f"{last}, {first}", f"{first}_{last}"]
    return [text for text in texts if text]


def _is_distinctive(text: str) -> bool:
    """Return whether a text is unlikely to occur by chance: `s01` is, `12` and `ada` are not."""
    has_digits_and_letters = re.search(r"\d", text) and re.search(r"[^\W\d]", text)
    return len(text) >= (3 if has_digits_and_letters or " " in text else 6)


def _any_of(texts: Iterable[str]) -> str:
    """Return a pattern for these texts as whole words, in plain text, JSON or HTML."""
    forms = {
        form
        for text in texts
        for plain in (unicodedata.normalize(kind, text) for kind in ("NFC", "NFD"))
        for form in (plain, json.dumps(plain)[1:-1], str(escape(plain)))
    }
    if not forms:
        return "(?!)"
    longest_first = sorted(forms, key=lambda form: (-len(form), form))
    return f"{_WORD_START}(?:{'|'.join(map(re.escape, longest_first))}){_WORD_END}"


def _longest_ascii_run(text: str) -> str:
    """Return the longest part of a text that no escaping changes, in lower case."""
    return max(re.findall(r"[a-z0-9]+", text.lower()), key=len, default="")
