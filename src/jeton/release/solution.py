"""The model solution as students get it: the released notebook, with the answers filled in."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from jeton.course.messages import say
from jeton.grading.frozen.bundle import Bundle
from jeton.grading.notebook.cells import Cell, read_cells, with_student_id
from jeton.release.messages import translate_cell

EXAMPLE_ID = "solution"

_MARKER = re.compile(r"^.*(?:BEGIN|END) SOLUTION.*(?:\n|$)", re.MULTILINE)
_STAFF_ONLY = re.compile(
    r"^[^\n]*BEGIN (HIDDEN TESTS|MARK SCHEME).*?END \1[^\n]*\n?|<!--.*?-->",
    re.MULTILINE | re.DOTALL,
)
_MODEL_ANSWER = re.compile(
    r"^(?:\*\*|#+ *)Model answer[.:*]*(?: \([^\n]*?\)[.:*]*)?(.*?)"
    r"(?=^(?:\*\*|#+ *)(?:Rubric|Mark|Note|For (?:staff|markers))|^[-*] +\[[\w-]+\] |\Z)",
    re.MULTILINE | re.DOTALL,
)


def solved_notebook(bundle: Bundle, translations: Mapping[str, str]) -> dict[str, Any]:
    """It starts from what students have, so nothing but the answers comes from the source."""
    notebook: dict[str, Any] = json.loads(bundle.notebook.read_bytes())
    solution = {cell.id: cell for cell in read_cells(json.loads(bundle.solution.read_bytes()))}
    for raw, cell in zip(notebook["cells"], read_cells(notebook), strict=True):
        if cell.role == "answer":
            cell = replace(cell, source=_code(solution[cell.id], translations))
        elif cell.role == "written":
            cell = replace(cell, source=_written(bundle, solution[cell.id], translations))
        raw["source"] = with_student_id(cell, EXAMPLE_ID).source
    return notebook


def model_answer(rubric: str) -> str:
    r"""What stands under the heading `Model answer`, up to any heading or item for markers.

    >>> model_answer("**Rubric.** 1 for cats.\n\n**Model answer.** Cats.\n\n**Notes** Or dogs.")
    'Cats.'
    """
    found = _MODEL_ANSWER.search(_MARKER.sub("", _STAFF_ONLY.sub("", rubric)))
    return found[1].strip() if found else ""


def _code(cell: Cell, translations: Mapping[str, str]) -> str:
    def translate(text: str) -> str:
        """A marker splits a run of comments where the students' notebook does."""
        parts = (part.strip("\n") for part in _MARKER.split(text))
        marked = "\nBEGIN SOLUTION\n".join(translations.get(part, part) for part in parts)
        return marked.strip("\n") if _MARKER.search(text) else translations.get(text, text)

    source = _STAFF_ONLY.sub(lambda found: "" if found[1] else found[0], cell.source)
    return _MARKER.sub("", translate_cell(replace(cell, source=source), translate)).rstrip()


def _written(bundle: Bundle, cell: Cell, translations: Mapping[str, str]) -> str:
    manifest = bundle.manifest
    if not (answer := model_answer(cell.source)):
        return manifest.translated(say("This question has no model answer.").text)
    text = translate_cell(replace(cell, source=answer), lambda t: translations.get(t, t))
    english = manifest.language != "en" and text == answer
    title = say("Model answer, in English") if english else say("Model answer")
    return f"**{manifest.translated(title.text)}**\n\n{text}"


def with_outputs(notebook: dict[str, Any], autograded: str) -> dict[str, Any]:
    """The notebook with the outputs of its run, and no grading metadata. Scores are left out."""
    outputs = {cell["id"]: cell.get("outputs", []) for cell in json.loads(autograded)["cells"]}
    cells, count = [], 0
    for raw, cell in zip(notebook["cells"], read_cells(notebook), strict=True):
        locks = ("nbgrader", "editable", "deletable")
        raw = raw | {"metadata": {k: v for k, v in raw["metadata"].items() if k not in locks}}
        if raw["cell_type"] == "code":
            count += 1
            shown = [] if cell.role == "test" else outputs.get(cell.id, [])
            raw |= {"execution_count": count, "outputs": shown}
        cells.append(raw)
    return notebook | {"cells": cells}
