"""The parts of the released and the graded notebook that a marker reads."""

import html
import json
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from markupsafe import Markup

from jeton.grading.frozen.bundle import Bundle, Question
from jeton.grading.frozen.titles import Title, question_titles
from jeton.grading.notebook.cells import Cell, read_cells
from jeton.grading.scoring.autograded import harmless_html

_AS_TEXT = re.compile(r"<pre[^>]*>([^<]*)</pre>")
_ASKING = re.compile(r"^(?:#+ |\*\*[^*\n]+\*\*\s\(\d)", re.MULTILINE)
_LONGEST_VALUES = 1500


@dataclass(frozen=True)
class ShownCell:
    cell: Cell
    outputs: list[Markup]

    @property
    def typed(self) -> str | None:
        """What the student wrote in a text cell, or None if the cell is the lab's."""
        found = None if self.cell.code else _AS_TEXT.fullmatch(self.cell.source)
        return html.unescape(found[1]) if found else None

    @property
    def values(self) -> str:
        """The code of a short answer that sets values, such as a count or a prediction."""
        cell = self.cell
        if cell.role != "answer" or len(cell.source) > _LONGEST_VALUES or cell.definitions:
            return ""
        return re.sub(r"^#.*\n?", "", cell.source, flags=re.MULTILINE).strip()

    @property
    def pictures(self) -> list[Markup]:
        return [output for output in self.outputs if output.startswith("<img")]


@dataclass(frozen=True)
class Outline:
    titles: dict[str, Title]
    prompts: dict[str, str]
    """By question, the text that asks it."""


def outline(bundle: Bundle) -> Outline:
    return _outline(bundle, bundle.manifest.digest)


@lru_cache(maxsize=16)
def _outline(bundle: Bundle, _digest: str) -> Outline:
    above, text = {}, ""
    for cell in read_cells(json.loads(bundle.notebook.read_bytes())):
        above[cell.id] = text
        if not cell.code and cell.role != "written":
            starts = [found.start() for found in _ASKING.finditer(cell.source)]
            text = cell.source[starts[-1] :] if starts else cell.source
    prompts = {
        q.name: re.sub(r"\A#+ .*\n+", "", above.get((q.cells or [q.name])[0], ""))
        for q in bundle.manifest.questions
    }
    return Outline(question_titles(bundle), prompts)


def graded_cells(path: Path) -> list[ShownCell] | None:
    """Return a graded notebook's cells without Jeton's notes, or None if it cannot be read."""
    try:
        notebook = json.loads(path.read_bytes())
        return [
            ShownCell(cell, [_output(output) for output in raw.get("outputs", [])])
            for cell, raw in zip(read_cells(notebook), notebook["cells"], strict=True)
            if not cell.id.startswith(("jeton-rubric", "jeton-warning", "jeton-notes"))
        ]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None


def evidence(cells: list[ShownCell], question: Question) -> list[ShownCell]:
    """Return the outputs since the previous written answer, nearest first.

    They stop at the section's heading if there are any by then. Where they have no plot, the latest
    earlier one comes last.
    """
    end = next((n for n, shown in enumerate(cells) if shown.cell.id == question.name), 0)
    earlier = cells[:end][::-1]
    found: list[ShownCell] = []
    for shown in earlier:
        cell = shown.cell
        heading = not cell.code and re.search(r"^## ", cell.source, re.MULTILINE)
        if found and (cell.role == "written" or heading):
            break
        if cell.code and cell.role != "test" and (shown.outputs or shown.values):
            found.append(shown)
    if not any(shown.pictures for shown in found):
        found += [ShownCell(Cell(True, ""), s.pictures) for s in earlier if s.pictures][:1]
    return found


def _output(output: dict[str, Any]) -> Markup:
    data = {kind: "".join(content) for kind, content in output.get("data", {}).items()}
    if "image/png" in data:
        picture = '<img alt="A plot by the student’s code" src="data:image/png;base64,{}">'
        return Markup(picture).format(data["image/png"])
    if "text/html" in data:
        return Markup(f'<div class="paper">{harmless_html(data["text/html"])}</div>')
    text = data.get("text/plain") or output.get("text") or output.get("evalue", "")
    return Markup("<pre>{}</pre>").format("".join(text))
