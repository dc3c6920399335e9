"""Helpers for the labs: your data, the real tokenizers, tokens in colour.

Leave this file as it is: the grader uses its own copy.
To work offline later, run `python labkit.py` once while you are online.
"""

import hashlib
import html
import json
import os
import random
import shutil
import unicodedata
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
os.environ.setdefault("TRANSFORMERS_NO_ADVISORY_WARNINGS", "1")
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
warnings.filterwarnings("ignore", "IProgress not found")  # Progress bars work without widgets.

HERE = Path(__file__).resolve().parent
TOKENIZER_FILES = [
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "config.json",
]
COLOURS = ["#ffd9a8", "#bfe3ff", "#c9f0c4", "#f5ccf0", "#fff3a6", "#d9d2ff"]

declared_id: str | None = None  # The id behind the data in use. The grader reads it.


@cache
def settings() -> dict[str, Any]:
    """What this release was made with: seed, variants, language and tokenizers."""
    return dict(json.loads((HERE / "lab.json").read_text(encoding="utf-8")))


def tr(message: str) -> str:
    """Mark prose for translation in an instructor's notebook. A release removes the call."""
    return message


def _say(message: str, **values: object) -> str:
    return str(settings()["messages"].get(message, message)).format(**values)


def text(name: str) -> str:
    """Read the file `data/<name>`."""
    return (HERE / "data" / name).read_text(encoding="utf-8-sig")


def data(name: str) -> Any:
    """Read the JSON file `data/<name>`."""
    return json.loads(text(name))


@dataclass(frozen=True)
class Variant:
    """One of the lab's sets of data."""

    number: int

    def random(self, purpose: str) -> random.Random:
        """A new generator that always draws the same values for this variant and purpose."""
        return random.Random(f"{settings()['seed']}/{self.number}/{purpose}")


def plain_id(student_id: object) -> str:
    """Spell an id one way: case and spaces do not count.

    >>> plain_id(" S 07")
    's07'
    """
    return "".join(unicodedata.normalize("NFKC", str(student_id)).casefold().split())


def variant_number(student_id: object, seed: str, variants: int) -> int:
    """Pick one of `variants` numbers from an id and the cohort's seed."""
    digest = hashlib.sha256(f"{seed}/{plain_id(student_id)}".encode(errors="replace")).digest()
    return int.from_bytes(digest) % variants


def variant(student_id: object) -> Variant:
    """Your own set of data."""
    global declared_id
    declared_id = str(student_id)
    return Variant(variant_number(student_id, settings()["seed"], settings()["variants"]))


def fingerprint(folder: Path) -> str:
    """A digest of the files that decide how a tokenizer splits text."""
    digest = hashlib.sha256()
    for name in TOKENIZER_FILES:
        if (folder / name).is_file():
            digest.update((folder / name).read_bytes())
    return digest.hexdigest()


def local_folder(name: str, lab: Path = HERE) -> Path:
    """Where a tokenizer is kept beside the notebook, for offline work."""
    return lab / "tokenizers" / name.replace("/", "--")


def download(name: str, revision: str | None, complete: bool = False) -> Path:
    """The folder of a hub tokenizer. `complete` fetches what the hub's cache may lack of it."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    cached = try_to_load_from_cache(name, "tokenizer.json", revision=revision)
    if isinstance(cached, str) and not complete:
        return Path(cached).parent
    return Path(snapshot_download(name, revision=revision, allow_patterns=TOKENIZER_FILES))


@cache
def tokenizer_folder(name: str) -> Path:
    """The folder of one of this lab's tokenizers, once it is known to be the right one."""
    pins = settings()["tokenizers"]
    if name not in pins:
        message = _say(
            "This lab has no tokenizer {name}. It has: {names}.", name=name, names=", ".join(pins)
        )
        raise LookupError(message)
    folder = local_folder(name)
    if not folder.is_dir():
        try:
            if pins[name]["revision"] is None:
                raise FileNotFoundError(folder)
            folder = download(name, pins[name]["revision"])
            if fingerprint(folder) != pins[name]["fingerprint"]:
                folder = download(name, pins[name]["revision"], complete=True)
        except Exception as error:
            message = _say(
                "The tokenizer {name} could not be fetched. "
                "Go online, or put its files in {folder}.",
                name=name,
                folder=folder,
            )
            raise RuntimeError(message) from error
    if fingerprint(folder) != pins[name]["fingerprint"]:
        message = _say(
            "The files in {folder} are not the tokenizer {name} that this lab was released with. "
            "Delete that folder and fetch it again.",
            name=name,
            folder=folder,
        )
        raise RuntimeError(message)
    return folder


@cache
def _load(name: str) -> Any:
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(tokenizer_folder(name))


def tokenizer(name: str | None = None) -> Any:
    """A real tokenizer by its name. Without a name, the lab's main one."""
    return _load(name or next(iter(settings()["tokenizers"])))


def tokenizers() -> dict[str, Any]:
    """All the lab's real tokenizers by name, the main one first."""
    return {name: tokenizer(name) for name in settings()["tokenizers"]}


def tokenizer_json(name: str) -> Any:
    """The content of a tokenizer's `tokenizer.json`: its vocabulary, merges or scores."""
    return json.loads((tokenizer_folder(name) / "tokenizer.json").read_bytes())


def number(value: float, digits: int = 2) -> str:
    """Write a number with the decimal mark of the lab's language."""
    return f"{value:.{digits}f}".replace(".", settings()["decimal_mark"])


def plot(width: float = 7, height: float = 3.5) -> Any:
    """New matplotlib axes, with a light grid and the decimal mark of the lab's language."""
    import matplotlib.pyplot as plt
    from matplotlib.ticker import FuncFormatter

    _, axes = plt.subplots(figsize=(width, height))
    axes.grid(alpha=0.3)
    axes.set_axisbelow(True)
    mark = settings()["decimal_mark"]
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}".replace(".", mark)))
    return axes


def _display(markup: str, plain: str) -> None:
    from IPython.display import display

    display({"text/html": markup, "text/plain": plain}, raw=True)


def _spell(token: object) -> str:
    if isinstance(token, bytes):
        token = token.decode(errors="backslashreplace")
    return str(token).replace(" ", "␣").replace("\n", "⏎")


def show(tokens: Iterable[object], label: str = "") -> None:
    """Show tokens in colour, then their count. A space shows as ␣ and a lone byte as \\xc3."""
    pieces = [_spell(token) for token in tokens]
    spans = "".join(
        f'<span style="background-color:{COLOURS[i % len(COLOURS)]};color:#111;padding:0 3px;'
        f'margin:1px;border-radius:3px;display:inline-block">{html.escape(piece)}</span>'
        for i, piece in enumerate(pieces)
    )
    title = f"<b>{html.escape(label)}</b> " if label else ""
    _display(
        f'<div style="font-family:monospace;line-height:1.6">{title}{spans} ({len(pieces)})</div>',
        f"{label} {'|'.join(pieces)} ({len(pieces)})".strip(),
    )


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Show rows as a table. Floats get two decimals."""
    body = [[number(v) if isinstance(v, float) else str(v) for v in row] for row in rows]

    def line(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(c)}</{tag}>" for c in cells) + "</tr>"

    _display(
        f"<table>{line('th', headers)}{''.join(line('td', row) for row in body)}</table>",
        "\n".join(" | ".join(row) for row in [list(headers), *body]),
    )


def copy_tokenizer(source: Path, folder: Path) -> None:
    """Copy the files of a tokenizer."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in TOKENIZER_FILES:
        if (source / name).is_file():
            shutil.copyfile(source / name, folder / name)


if __name__ == "__main__":
    for _name in settings()["tokenizers"]:
        if not local_folder(_name).is_dir():
            copy_tokenizer(tokenizer_folder(_name), local_folder(_name))
        print(local_folder(_name))
