"""Merging a notebook cell by cell. What Jupyter adds when it runs and saves one is no edit."""

import json
import re
from typing import Any

from jeton.authoring.upgrade.merging import Clash, Merged, interleave, merge_lines, reordered

Json = dict[str, Any]

_EDITORS_OWN = frozenset(
    {"collapsed", "scrolled", "jupyter", "trusted", "execution", "ExecuteTime", "editable"}
    | {"deletable", "vscode", "pycharm", "colab", "id", "outputId", "executionInfo"}
    | {"kernelspec", "language_info", "widgets", "celltoolbar", "toc"}
)


def merge_notebooks(base: str, yours: str, new: str) -> Merged:
    """Raises ValueError if `yours` is not a notebook."""
    try:
        books = [json.loads(text) for text in (base, yours, new)]
        old, mine, ours = map(_cells, books)
        settings = [_metadata(book) for book in books]
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError("it is not a notebook") from error
    if list(old.items()) == list(mine.items()) and settings[0] == settings[1]:
        return Merged(new)
    clashes: list[Clash] = []
    first, second = (mine, ours) if reordered(old, mine) else (ours, mine)
    if reordered(old, mine) and reordered(old, ours) and reordered(mine, ours):
        clashes.append(Clash("the order of cells", *map("\n".join, (old, mine, ours))))
    cells: list[Json] = []
    for key in interleave(list(first), list(second)):
        sides = old.get(key), mine.get(key), ours.get(key)
        cell, clean = _merge(*sides)
        if not clean:
            clashes.append(Clash(f"cell `{key}`", *map(_shown, sides)))
        if cell is not None:
            cells.append(_stored(cell, key, len(cells)))
    metadata, clean = _merge(settings[0], settings[1], settings[2])
    if not clean:
        clashes.append(Clash("the notebook's metadata", *map(_shown, settings)))
    editors = {k: v for k, v in books[2].get("metadata", {}).items() if k in _EDITORS_OWN}
    book = books[2] | {"cells": cells, "metadata": editors | metadata}
    return Merged(json.dumps(book, indent=1, ensure_ascii=False, sort_keys=True) + "\n", clashes)


def _metadata(owner: Json) -> Json:
    return {
        key: value
        for key, value in owner.get("metadata", {}).items()
        if key not in _EDITORS_OWN and value not in ([], {}, {"slide_type": ""})
    }


def _cells(book: Json) -> dict[str, Json]:
    """What a person wrote in each cell, by its nbgrader id or else its own."""
    cells: dict[str, Json] = {}
    for cell in book["cells"]:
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


def _merge(base: Any, yours: Any, new: Any, name: str = "") -> tuple[Any, bool]:
    """The merged value and True, or `yours` and False. None stands for what is absent."""
    if yours == base:
        return new, True
    if new in (base, yours):
        return yours, True
    if name == "source":
        merged = merge_lines(base + "\n", yours + "\n", new + "\n")
        return merged.text.removesuffix("\n"), not merged.clashes
    if all(isinstance(side, dict) for side in (base, yours, new)):
        parts = {k: _merge(base.get(k), yours.get(k), new.get(k), k) for k in new | yours}
        if all(clean for _, clean in parts.values()):
            return {k: value for k, (value, _) in parts.items() if value is not None}, True
    return yours, False


def _stored(cell: Json, key: str, place: int) -> Json:
    fit = re.fullmatch(r"[A-Za-z0-9_-]{1,64}", key)
    stored = cell | {
        "id": key if fit else f"cell-{place}",
        "source": cell["source"].splitlines(keepends=True),
    }
    if cell["cell_type"] == "code":
        stored |= {"execution_count": None, "outputs": []}
    return stored


def _shown(part: Json | None) -> str:
    if part is None:
        return ""
    rest = {key: value for key, value in part.items() if key != "source"}
    return f"{part.get('source', '')}\n{json.dumps(rest, indent=1, sort_keys=True)}"
