"""Which of a submission's files is the notebook to grade."""

import codecs
import json
import re
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from jeton.course import Limits
from jeton.course.messages import reason
from jeton.grading.notebook.cells import Cell, read_cells, section
from jeton.grading.notebook.files import (
    ModuleFile,
    NotebookFile,
    Unreadable,
    file_names,
    notebook_files,
)
from jeton.grading.notebook.rebuild import Rebuilt, rebuild
from jeton.grading.notebook.steps import Step
from jeton.grading.notebook.template import Template
from jeton.runner.absent import is_absent

MAX_NOTEBOOKS = 20
_MAX_MODULES = 200
_WRITTEN = re.compile(r"%%writefile +(?:-a +)?(\w+)\.py")
_PICTURE = re.compile(r"data:image/[\w+]{1,20};base64,[A-Za-z0-9+/=]+")


def find_work(folder: Path, template: Template, limits: Limits) -> Rebuilt:
    """Rebuild the notebook with the most answers, or raise Unreadable.

    Among equals the one with the released name wins, then the last by name: `v10` after `v9`.
    """
    expected = f"{template.lab}.ipynb"
    found: dict[str, Rebuilt] = {}
    refused: list[Unreadable] = []
    modules: dict[str, bytes] = {}
    for file in notebook_files(folder, limits):
        if isinstance(file, ModuleFile):
            if len(modules) < _MAX_MODULES:
                modules.setdefault(file.name, file.content)
            continue
        if len(found) + len(refused) > MAX_NOTEBOOKS:
            break
        try:
            if isinstance(file, Unreadable):
                raise file
            found[file.name] = _rebuild(file, template, limits)
        except Unreadable as error:
            refused.append(error)
    if len(found) + len(refused) > MAX_NOTEBOOKS:
        raise Unreadable(reason("too_many_notebooks", limit=MAX_NOTEBOOKS))
    if refused and not any(work.answered for work in found.values()):
        raise refused[0]  # The broken file is probably the work, and the other the blank release.
    if not found:
        if others := file_names(folder):
            raise Unreadable(reason("no_notebook", type=".ipynb", files=", ".join(others)))
        raise Unreadable(reason("empty_folder"))

    name = max(
        found, key=lambda n: (found[n].answered, PurePosixPath(n).name == expected, _natural(n))
    )
    work = found.pop(name)
    if found:
        note = reason("several_notebooks", file=name, others=", ".join(found))
        work.notes.insert(0, note)
    elif name != expected:
        work.notes.insert(0, reason("found_as", file=name))
    work.notes += [error.cause for error in refused]
    if any(not error.foreign for error in refused):
        work.incomplete = True
        work.notes.append(reason("unread_file_may_count"))
    _add_modules(work, modules, template)
    return work


def _natural(name: str) -> list[tuple[int, str]]:
    """A key that orders the numbers in a name by their value."""
    parts = re.split(r"([0-9]+)", name.casefold().removesuffix(".ipynb"))
    return [(len(p.lstrip("0")), p.lstrip("0")) if i % 2 else (0, p) for i, p in enumerate(parts)]


def _add_modules(work: Rebuilt, modules: dict[str, bytes], template: Template) -> None:
    """Put first a cell that writes each file which the notebook imports. None hides a package."""
    own = [step for step in work.steps if step.by_student]
    work.modules = {m for s in own if s.is_module for m in _WRITTEN.findall(s.cell.source)}
    waiting = [name for step in own for name in sorted(step.cell.imports)] if modules else []
    for name in waiting:
        if name in modules and name not in work.modules | template.modules and is_absent(name):
            source = modules[name].decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
            work.steps.insert(0, Step(Cell(True, f"%%writefile {name}.py\n{source}\n")))
            work.modules.add(name)
            work.notes.append(reason("module_used", file=f"{name}.py"))
            waiting += sorted(Cell(True, source).imports)


def _rebuild(file: NotebookFile, template: Template, limits: Limits) -> Rebuilt:
    notebook = _parse(file)
    if len(notebook["cells"]) > limits.cells:
        raise Unreadable(reason("too_many_cells", file=file.name, limit=limits.cells))
    cells = [
        cell if cell.code else replace(cell, source=_PICTURE.sub("picture", cell.source))
        for cell in read_cells(notebook)
    ]
    if sum(len(cell.source) for cell in cells) > limits.source_kb * 1000:
        limit = f"{limits.source_kb:g}"
        raise Unreadable(reason("too_much_source", file=file.name, limit=limit))
    work = rebuild(cells, template)
    claimed = section(section(notebook, "metadata"), "jeton").get("lab")
    if claimed == template.lab or len(work.missing) <= len(template.question_of) / 2:
        return work
    if isinstance(claimed, str):
        raise Unreadable(
            reason("other_lab", file=file.name, other=claimed, lab=template.lab),
            foreign=True,
        )
    if len(work.missing) == len(template.question_of):
        raise Unreadable(
            reason("no_answers", file=file.name, lab=template.lab),
            foreign=True,
        )
    work.notes.append(reason("most_cells_missing"))
    return work


def _parse(file: NotebookFile) -> dict[str, Any]:
    start = file.content.removeprefix(codecs.BOM_UTF8).lstrip()[:10].lower()
    if not start:
        raise Unreadable(reason("empty_file", file=file.name))
    for mark, kind in [(b"%pdf", "PDF"), (b"<", "HTML"), (b"pk\x03", "ZIP")]:
        if start.startswith(mark):
            raise Unreadable(reason("other_kind_of_file", file=file.name, kind=kind))
    try:
        notebook = json.loads(file.content)
    except (ValueError, RecursionError) as error:
        raise Unreadable(reason("bad_json", file=file.name, error=error)) from None
    if not isinstance(notebook, dict) or not isinstance(notebook.get("cells"), list):
        raise Unreadable(reason("not_format_4", file=file.name))
    return notebook
