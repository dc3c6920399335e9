"""Restore the names of the files that Canvas renamed.

A student's uploads to a course share one folder, so a second `mine.py` becomes `mine-1.py`.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from jeton.course.entries import Entry, Refused

# As `Attachment.make_unique_filename` writes it. From the eighth copy on, the number is a UUID.
_RENAMED = re.compile(
    r"(?P<stem>.+?)-(?:[1-9]\d?|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
    r"(?P<extension>(?:\.[A-Za-z][A-Za-z0-9]*)*(?:\.[A-Za-z0-9]*)?)"
)
_MAX_CODE_BYTES = 50_000_000


def restore_names(entries: list[Entry], uploaded_as: dict[str, str]) -> list[Entry]:
    """Return one hand-in's files under the names that the student gave them.

    `uploaded_as` maps a name to the `filename` that Canvas's API keeps beside it. That may be the
    name of another file with the same content, and a zip has none: the student's code then tells.
    No file takes a name that another has or claims.
    """
    names, code = list[str](), None
    for entry in entries:
        earlier = list(_earlier_names(entry.name))
        if uploaded_as.get(entry.name) in (entry.name, *earlier):
            names.append(uploaded_as[entry.name])
        elif earlier:
            code = _code(entries) if code is None else code
            names.append(_name_used(entry.name, earlier, code))
        else:
            names.append(entry.name)
    taken = {entry.name for entry in entries}
    return [
        entry if name in taken or names.count(name) > 1 else entry.at(name)
        for entry, name in zip(entries, names, strict=True)
    ]


def _earlier_names(name: str) -> Iterator[str]:
    """Yield the names that Canvas may have turned into this one.

    >>> list(_earlier_names("data-2-1.tar.gz"))
    ['data-2.tar.gz', 'data.tar.gz']
    """
    while found := _RENAMED.fullmatch(name):
        name = found["stem"] + found["extension"]
        yield name


def _name_used(name: str, earlier: list[str], code: str) -> str:
    """Return the name that `code` uses for the file, or `name` if it uses none.

    >>> _name_used("data-1.csv", ["data.csv"], 'open("data.csv")')
    'data.csv'
    >>> _name_used("data-1-1.csv", ["data-1.csv", "data.csv"], 'open(f"data-{n}.csv")')
    'data-1.csv'
    """

    def is_written(text: str, before: str, after: str = "") -> bool:
        spellings = (text, json.dumps(text)[1:-1])  # A notebook may escape accents.
        return any(re.search(before + re.escape(s) + after, code) for s in spellings)

    for candidate in (name, *earlier):
        if is_written(candidate, before=r"(?<![\w-])"):
            return candidate
    stem, _, extension = earlier[-1].partition(".")
    if extension == "py" and stem.isidentifier():  # No `import` can name `mine-1.py`.
        return earlier[-1]
    if is_written(f"{stem}-", before="['\"/]", after=r"(?![^\W\d])"):  # The code adds a number.
        return [name, *earlier][-2]
    if is_written(stem, before="['\"/]", after=r"\\?['\"]"):  # The code adds the extension.
        return earlier[-1]
    return name


def _code(entries: list[Entry]) -> str:
    """Return the text of the notebooks and modules. Collecting reports one that cannot be read."""
    content = bytearray()
    for entry in entries:
        fits = len(content) + entry.size <= _MAX_CODE_BYTES
        if entry.suffix in (".ipynb", ".py") and fits and not entry.fault:
            with suppress(Refused):
                content += b"".join(entry.chunks())
    return content.decode(errors="replace")
