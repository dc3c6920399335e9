"""What a released notebook may hold beside its sources. All else goes: it could hold an answer."""

import html
import re
from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import unquote

import nbformat

_NOTEBOOK = {"kernelspec": ("name", "display_name", "language"), "language_info": ("name",)}
_NBGRADER = ("schema_version", "grade_id", "grade", "solution", "locked", "task", "points")
_SWITCHES = ("editable", "deletable", "collapsed", "scrolled")
_TAGS = ("raises-exception", "skip-execution", "hide-input", "hide-output", "hide-cell")
_SLIDES = ("slide", "subslide", "fragment", "skip", "notes", "-")

_UNSHOWN = re.compile(r"<!--.*?-->|```.*?```|`[^`\n]*`", re.DOTALL)
_LINK = re.compile(
    r"""\]\(\s*<([^>\n]+)>"""
    r"""|\]\(\s*((?:[^()\n]|\([^()\n]*\))+?)(?:\s+["'][^\n]*?["'])?\s*\)"""
    r"""|\b(?:src|href)\s*=\s*(?:"([^"]+)"|'([^']+)'|([^\s>]+))"""
)
_DEFINITION = re.compile(r"^ *\[([^\]\n]+)\]:\s*<?([^\s>]+)", re.MULTILINE)


def links(markdown: str) -> set[str]:
    """What a text shows or links to.

    >>> links("![a tree](attachment:my%20tree.png) <!-- ![](old.png) -->")
    {'attachment:my tree.png'}
    """
    shown = _UNSHOWN.sub("", markdown)
    prose = _DEFINITION.sub("", shown).casefold()
    found = ["".join(groups) for groups in _LINK.findall(shown)] + [
        target for label, target in _DEFINITION.findall(shown) if f"[{label.casefold()}]" in prose
    ]
    return {unquote(html.unescape(target)).removeprefix("./") for target in found}


def without_comments(markdown: str) -> str:
    """Remove the HTML comments, which are notes for staff, except those shown as code."""
    return _UNSHOWN.sub(lambda found: "" if found[0].startswith("<") else found[0], markdown)


def only_allowed(notebook: Any) -> Any:
    """A copy with each cell's source, the pictures that it shows, and metadata of known meaning."""
    metadata = {
        name: _pick(notebook.metadata[name], keys)
        for name, keys in _NOTEBOOK.items()
        if name in notebook.metadata
    }
    cells = [_cell(cell) for cell in notebook.cells]
    versions = _pick(notebook, ("nbformat", "nbformat_minor"))
    return nbformat.from_dict(versions | {"metadata": metadata, "cells": cells})


def _cell(cell: Any) -> dict[str, Any]:
    kept = _pick(cell, ("cell_type", "id", "source")) | {"metadata": _metadata(cell.metadata)}
    if cell.cell_type == "code":
        return kept | {"execution_count": None, "outputs": []}
    kept["source"] = without_comments(cell.source)
    shown = links(cell.source) if cell.cell_type == "markdown" else set()
    pictures = {
        name: {kind: content for kind, content in forms.items() if kind.startswith("image/")}
        for name, forms in cell.get("attachments", {}).items()
        if {f"attachment:{name}", f"attachment:{unquote(name)}"} & shown
    }
    return kept | {"attachments": pictures} if pictures else kept


def _metadata(metadata: Any) -> dict[str, Any]:
    kept: dict[str, Any] = _switches(metadata, _SWITCHES)
    if "nbgrader" in metadata:
        kept["nbgrader"] = _pick(metadata["nbgrader"], _NBGRADER)
    if hidden := _switches(metadata.get("jupyter", {}), ("source_hidden", "outputs_hidden")):
        kept["jupyter"] = hidden
    if tags := [tag for tag in _TAGS if tag in metadata.get("tags", [])]:
        kept["tags"] = tags
    if (slide := metadata.get("slideshow", {}).get("slide_type")) in _SLIDES:
        kept["slideshow"] = {"slide_type": slide}
    return kept


def _pick(content: Mapping[str, Any], keys: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in content.items() if key in keys}


def _switches(content: Mapping[str, Any], keys: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in _pick(content, keys).items() if isinstance(value, bool)}
