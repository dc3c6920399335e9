"""A frozen release: everything that grading reads, kept in `state/`."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from jeton import labkit
from jeton.course import Workspace
from jeton.course.messages import tool_catalogue
from jeton.errors import JetonError, UsageError

BUNDLE_VERSION = 1


class Question(BaseModel):
    name: str
    kind: Literal["code", "written"]
    points: float
    cells: list[str]
    """The ids of its answer cells."""
    rubric: str = ""


class KnownMistake(BaseModel):
    name: str
    hint: str
    signatures: dict[str, dict[str, str]] = {}
    """By question, then by check: a digest of how the mistake answers in the checks it fails."""


class Manifest(BaseModel):
    version: int = BUNDLE_VERSION
    lab: str
    title: str
    language: str
    digest: str
    """Of all that can change a grade. Work graded under another digest is graded again."""
    questions: list[Question]
    imports: list[str]
    """The modules that the lab imports, for the warm process."""
    mistakes: list[KnownMistake] = []
    messages: dict[str, str] = {}
    """The translations of the lab's hints."""

    def translated(self, text: str) -> str:
        """A hint or a message's template, in the language of the release."""
        return self.messages.get(text) or tool_catalogue(self.language).get(text, text)

    def total(self, *kinds: str) -> float:
        return round(sum(q.points for q in self.questions if q.kind in kinds), 6)


@dataclass(frozen=True)
class Bundle:
    """The folder of a frozen release."""

    folder: Path

    @cached_property
    def manifest(self) -> Manifest:
        content = json.loads(self.manifest_file.read_bytes())
        if content["version"] > BUNDLE_VERSION:
            raise JetonError(f"`{self.folder}` was released by a newer Jeton. Upgrade Jeton.")
        return Manifest.model_validate(content)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The students' `lab.json`: seed, variants and tokenizers."""
        return dict(json.loads((self.files / "lab.json").read_bytes()))

    @property
    def manifest_file(self) -> Path:
        return self.folder / "manifest.json"

    @property
    def files(self) -> Path:
        """The folder that students got."""
        return self.folder / "files"

    @property
    def notebook(self) -> Path:
        return self.files / f"{self.manifest.lab}.ipynb"

    @property
    def solution(self) -> Path:
        return self.folder / "solution.ipynb"

    @property
    def checks(self) -> Path:
        return self.folder / "checks" / self.manifest.lab

    def tokenizer_folder(self, name: str) -> Path:
        """A tokenizer's files: in the release, or else in the hub's cache, fetched if need be."""
        if (folder := labkit.local_folder(name, self.files)).is_dir():
            return folder
        try:
            return labkit.download(name, self.settings["tokenizers"][name]["revision"])
        except Exception as error:
            raise JetonError(
                f"The tokenizer `{name}` of `{self.manifest.lab}` is not on this machine and could "
                f"not be fetched ({type(error).__name__}). Go online and run the command again."
            ) from error

    def answers(self, shelf: str) -> Path:
        """The reference's stored answers: a shelf for each variant, and one for lent helpers."""
        return self.folder / "reference" / f"{shelf}.json"


def open_bundle(workspace: Workspace, lab: str) -> Bundle:
    """The cohort's release of `lab`."""
    workspace.lab(lab)
    bundle = Bundle(workspace.bundle(lab))
    if not bundle.manifest_file.is_file():
        raise UsageError(
            f"`{lab}` is not released to the cohort `{workspace.name}`. "
            f"Run `jeton release {lab} --cohort {workspace.name}`."
        )
    return bundle
