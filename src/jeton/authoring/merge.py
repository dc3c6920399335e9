"""Three-way merges of text, notebooks and translation catalogues, for `jeton upgrade`.

Each takes three versions of a file: `base`, which both sides began from; `yours`, as the instructor
edited it; and `new`, from the Jeton that is now installed. The library `merge3` merges lines and
the order of cells.
"""

import json
import re
from dataclasses import dataclass, field
from difflib import unified_diff
from io import BytesIO, StringIO
from typing import Any

from babel.messages import Catalog, Message
from babel.messages.pofile import PoFileError, read_po, write_po
from merge3 import Merge3

Json = dict[str, Any]

_EDITOR_METADATA = frozenset(
    {"collapsed", "scrolled", "jupyter", "trusted", "execution", "ExecuteTime", "editable"}
    | {"deletable", "vscode", "pycharm", "colab", "id", "outputId", "executionInfo"}
    | {"kernelspec", "language_info", "widgets", "celltoolbar", "toc"}
)


@dataclass(frozen=True)
class Conflict:
    """A place that both sides changed, each in its own way."""

    place: str
    base: str
    yours: str
    new: str

    def __str__(self) -> str:
        lines = [f"==== {self.place}"]
        for title, side in (("You changed:", self.yours), ("Jeton changed:", self.new)):
            changes = unified_diff(self.base.splitlines(), side.splitlines(), lineterm="")
            lines += ["", title, *list(changes)[2:]]
        return "\n".join(lines)


@dataclass(frozen=True)
class Merged:
    """The merged file, always valid. At each conflict it has the instructor's version."""

    text: str
    conflicts: list[Conflict] = field(default_factory=list)


def merge_lines(base: str, yours: str, new: str) -> Merged:
    """Merge text by line. After any conflict keep all of `yours`: half a change can break code."""
    old, mine, ours = (text.splitlines(keepends=True) for text in (base, yours, new))
    merge = Merge3(old, mine, ours)
    merged: list[str] = []
    conflicts = []
    for group in merge.merge_groups():
        if group[0] == "conflict":
            conflicts.append(Conflict(f"line {len(merged) + 1}", *map("".join, group[1:])))
            merged += group[2]
        else:
            merged += group[1]
    return Merged(yours if conflicts else "".join(merged), conflicts)


def _merge_order(base: list[str], yours: list[str], new: list[str]) -> tuple[list[str], bool]:
    """Merge three lists of cell ids into one that has every id of `yours` and of `new`.

    Also return False if both sides moved cells, each in its own way. Your order then wins.

    >>> _merge_order(["a", "b"], ["a", "x", "b"], ["a", "y", "b", "z"])
    (['a', 'x', 'y', 'b', 'z'], True)
    """
    shared = set(base) & set(yours) & set(new)
    orders = [tuple(key for key in side if key in shared) for side in (base, yours, new)]
    clean = len(set(orders)) < 3
    merged: list[str] = []
    for group in Merge3(orders[0] if clean else orders[2], yours, new).merge_groups():
        merged += [*group[2], *group[3]] if group[0] == "conflict" else group[1]
    return list(dict.fromkeys(merged)), clean


def merge_notebooks(base: str, yours: str, new: str) -> Merged:
    """Merge notebooks cell by cell. Raise ValueError if `yours` is not a notebook.

    Outputs, and the metadata that Jupyter adds when it saves, do not count as edits.
    """
    try:
        notebooks = [json.loads(text) for text in (base, yours, new)]
        old, mine, ours = map(_cells_by_id, notebooks)
        settings = [_metadata(notebook) for notebook in notebooks]
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError("it is not a notebook") from error
    if list(old.items()) == list(mine.items()) and settings[0] == settings[1]:
        return Merged(new)
    conflicts: list[Conflict] = []
    order, clean = _merge_order(list(old), list(mine), list(ours))
    if not clean:
        conflicts.append(Conflict("the order of cells", *map("\n".join, (old, mine, ours))))
    cells: list[Json] = []
    for key in order:
        sides = old.get(key), mine.get(key), ours.get(key)
        cell, clean = _merge_values(*sides)
        if not clean:
            conflicts.append(Conflict(f"cell `{key}`", *map(_as_text, sides)))
        if cell is not None:
            cells.append(_as_notebook_cell(cell, key, len(cells)))
    metadata, clean = _merge_values(settings[0], settings[1], settings[2])
    if not clean:
        conflicts.append(Conflict("the notebook's metadata", *map(_as_text, settings)))
    editors = {k: v for k, v in notebooks[2].get("metadata", {}).items() if k in _EDITOR_METADATA}
    notebook = notebooks[2] | {"cells": cells, "metadata": editors | metadata}
    return Merged(
        json.dumps(notebook, indent=1, ensure_ascii=False, sort_keys=True) + "\n", conflicts
    )


def _metadata(owner: Json) -> Json:
    """Return the metadata of a cell or a notebook, without what editors add by themselves."""
    return {
        key: value
        for key, value in owner.get("metadata", {}).items()
        if key not in _EDITOR_METADATA and value not in ([], {}, {"slide_type": ""})
    }


def _cells_by_id(notebook: Json) -> dict[str, Json]:
    """Return what a person wrote in each cell, by its nbgrader id or else its own id."""
    cells: dict[str, Json] = {}
    for cell in notebook["cells"]:
        source, metadata = "".join(cell["source"]), _metadata(cell)
        if not source.strip() and not metadata:  # Shift-Enter leaves one at the end.
            continue
        key = metadata.get("nbgrader", {}).get("grade_id") or cell.get("id") or "unnamed"
        while key in cells:
            key += "-copy"
        cells[key] = {"cell_type": cell["cell_type"], "metadata": metadata, "source": source}
        if cell.get("attachments"):
            cells[key]["attachments"] = cell["attachments"]
    return cells


def _merge_values(base: Any, yours: Any, new: Any, name: str = "") -> tuple[Any, bool]:
    """Return the merged JSON value and True, or `yours` and False after a conflict.

    None stands for an absent value. `name` is the value's key in its dictionary.
    """
    if yours == base:
        return new, True
    if new in (base, yours):
        return yours, True
    if name == "source":
        merged = merge_lines(base + "\n", yours + "\n", new + "\n")
        return merged.text.removesuffix("\n"), not merged.conflicts
    if all(isinstance(side, dict) for side in (base, yours, new)):
        parts = {k: _merge_values(base.get(k), yours.get(k), new.get(k), k) for k in new | yours}
        if all(clean for _, clean in parts.values()):
            return {k: value for k, (value, _) in parts.items() if value is not None}, True
    return yours, False


def _as_notebook_cell(cell: Json, key: str, place: int) -> Json:
    """Return a merged cell as a notebook file stores it, with no outputs."""
    fit = re.fullmatch(r"[A-Za-z0-9_-]{1,64}", key)
    stored = cell | {
        "id": key if fit else f"cell-{place}",
        "source": cell["source"].splitlines(keepends=True),
    }
    if cell["cell_type"] == "code":
        stored |= {"execution_count": None, "outputs": []}
    return stored


def _as_text(part: Json | None) -> str:
    """Return a cell or some metadata as text, for the note on a conflict."""
    if part is None:
        return ""
    rest = {key: value for key, value in part.items() if key != "source"}
    return f"{part.get('source', '')}\n{json.dumps(rest, indent=1, sort_keys=True)}"


def merge_catalogues(base: str, yours: str, new: str) -> Merged:
    """Merge `.po` files entry by entry. Raise ValueError if `yours` is not a catalogue."""
    try:
        catalogues = [read_po(StringIO(text), abort_invalid=True) for text in (base, yours, new)]
    except PoFileError as error:
        raise ValueError(str(error)) from error
    old, mine, ours = map(_entries, catalogues)
    merged, conflicts = catalogues[1], []  # The header stays the instructor's.
    for message in mine.values():
        merged.delete(message.id, message.context)
    for key in ours | mine:
        was, left, right = (_wording(side.get(key)) for side in (old, mine, ours))
        if len({was, left, right}) == 3:
            conflicts.append(Conflict(f"the translation of: {key[1]}", was, left, right))
        chosen = ours.get(key) if left == was else mine.get(key)
        if chosen is not None or (key not in old and (chosen := mine.get(key)) is not None):
            chosen.flags &= {"fuzzy"}
            merged[chosen.id] = chosen
    content = BytesIO()
    merged.charset = "utf-8"
    write_po(content, merged, width=100)
    return Merged(content.getvalue().decode(), conflicts)


def _entries(catalogue: Catalog) -> dict[tuple[str | None, str], Message]:
    return {(message.context, str(message.id)): message for message in catalogue if message.id}


def _wording(message: Message | None) -> str:
    """Return what a translator wrote in an entry, or "" if it is absent or empty."""
    if message is None:
        return ""
    remarks = [*message.user_comments, *(["fuzzy"] if message.fuzzy else [])]
    return "".join(f"# {remark}\n" for remark in remarks) + str(message.string or "")
