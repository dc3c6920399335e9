"""Building a bundle from the instructor's files. It is a draft until it has passed the gate."""

import hashlib
import re
import shutil
from pathlib import Path
from typing import Any

import nbformat

from jeton.course import Workspace
from jeton.errors import JetonError
from jeton.grading.bundle import Bundle, Manifest, Question
from jeton.grading.cells import Cell, read_cells
from jeton.release import student_folder
from jeton.release.hidden import Hidden, load_hidden
from jeton.release.messages import translate_cell
from jeton.release.student_version import read_source, sealed, without_solutions
from jeton.release.translation import check_messages, current_translations, lab_messages


class Source:
    """A lab as the instructor wrote it."""

    def __init__(self, workspace: Workspace, lab: str) -> None:
        workspace.lab(lab)
        self.path = workspace.source(lab) / f"{lab}.ipynb"
        self.solution = read_source(self.path)
        self.blank = without_solutions(self.solution, self.path)
        self.hidden: Hidden = load_hidden(workspace.checks(lab))
        self._checks = workspace.checks(lab)

    def check_messages(self) -> list[str]:
        return check_messages(self.hidden, self._checks)

    def messages(self) -> dict[str, str]:
        return lab_messages(read_cells(self.blank), self.check_messages())


def frozen_release(workspace: Workspace, lab: str) -> Bundle | None:
    """The present release, if work on it is in: its data must then stay."""
    bundle = Bundle(workspace.bundle(lab))
    return bundle if bundle.manifest_file.is_file() and workspace.submitters(lab) else None


def build_draft(workspace: Workspace, lab: str, source: Source, folder: Path) -> Bundle:
    """Write the bundle into the empty `folder`."""
    bundle = Bundle(folder)
    language = workspace.cohort.language
    translations = (
        {} if language == "en" else current_translations(workspace, lab, source.messages())
    )
    released = _translated(source, translations)
    released.metadata["jeton"] = {"lab": lab}
    headings = (
        re.match(r"#+ *(.+)", cell.source)
        for cell in released.cells
        if cell.cell_type == "markdown"
    )
    title = next((heading[1] for heading in headings if heading), lab)
    imports = student_folder.imported_modules(read_cells(source.solution))

    frozen = frozen_release(workspace, lab)
    student_folder.copy_data(workspace, lab, bundle.files)
    if frozen:
        student_folder.keep_data(frozen, bundle.files)
    student_folder.write_kit(workspace, lab, bundle.files, frozen)
    student_folder.write_instructions(workspace, lab, bundle.files, title, imports)
    nbformat.write(released, bundle.files / f"{lab}.ipynb")
    nbformat.write(source.solution, bundle.solution)
    shutil.copytree(workspace.checks(lab), folder / "checks" / lab, ignore=student_folder.CLUTTER)

    manifest = Manifest(
        lab=lab,
        title=title,
        language=language,
        digest="",
        questions=_questions(read_cells(source.solution), source.path),
        imports=imports,
        messages={text: translations[text] for text in source.check_messages()}
        if translations
        else {},
    )
    manifest.digest = _digest(folder, manifest)
    bundle.manifest_file.write_text(manifest.model_dump_json(), encoding="utf-8")
    return bundle


def _translated(source: Source, translations: dict[str, str]) -> Any:
    notebook = nbformat.from_dict(source.blank)
    for cell, read in zip(notebook.cells, read_cells(notebook), strict=True):
        cell.source = translate_cell(read, lambda text: translations.get(text, text))
    return sealed(notebook, source.path)


def _questions(cells: list[Cell], path: Path) -> list[Question]:
    questions: list[Question] = []
    answers: list[str] = []
    for cell in cells:
        points = cell.metadata.get("nbgrader", {}).get("points")
        if cell.role == "answer":
            answers.append(cell.id)
        elif cell.role == "test":
            questions.append(Question(name=cell.id, kind="code", points=points, cells=answers))
            answers = []
        elif cell.role == "written":
            questions.append(
                Question(
                    name=cell.id, kind="written", points=points, cells=[cell.id], rubric=cell.source
                )
            )
    if answers:
        raise JetonError(
            f"`{path}`: no test cell follows the answer cell `{answers[0]}`. Add one, or make it "
            "a free cell."
        )
    return questions


def _digest(folder: Path, manifest: Manifest) -> str:
    digest = hashlib.sha256(manifest.model_dump_json().encode())
    for path in sorted(folder.rglob("*")):
        if path.is_file():
            digest.update(
                path.relative_to(folder).as_posix().encode()
                + hashlib.sha256(path.read_bytes()).digest()
            )
    return digest.hexdigest()
