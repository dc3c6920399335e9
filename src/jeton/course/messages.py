"""Sentences for students, kept apart from their values so that they can be translated."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from pydantic import BaseModel

LOCALE = Path(__file__).parents[1] / "locale"
DECIMAL_MARKS = {"en": ".", "fr": ","}


class Message(BaseModel, frozen=True):
    """An English template and its values. Backticks mark code, and every value is code."""

    text: str
    values: dict[str, str] = {}

    def __hash__(self) -> int:
        return hash(str(self))

    def __str__(self) -> str:
        return self.text.format_map({name: f"`{value}`" for name, value in self.values.items()})


def say(text: str, /, **values: object) -> Message:
    """Make a message. `text` must be a literal, for the catalogue to find it.

    >>> str(say("{name} is not defined.", name="train_bpe"))
    '`train_bpe` is not defined.'
    """
    return Message(text=text, values={name: _printable(str(v)) for name, v in values.items()})


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:600])


def read_catalogue(path: Path) -> dict[str, str]:
    """The current translations in a gettext `.po` file: not the empty or fuzzy ones."""
    from babel.messages.pofile import read_po

    with path.open("rb") as file:
        entries = read_po(file, abort_invalid=True)
    return {str(e.id): str(e.string) for e in entries if e.id and e.string and not e.fuzzy}


@cache
def tool_catalogue(language: str) -> Mapping[str, str]:
    """The translations of the tool's own messages."""
    return {} if language == "en" else read_catalogue(LOCALE / f"{language}.po")
