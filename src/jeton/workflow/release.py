"""`jeton release`, `jeton prepare` and `jeton translate`."""

import json
import shutil
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from jeton.course import Workspace
from jeton.course.files import replace_folder
from jeton.course.gradebook import Gradebook
from jeton.course.records import back_up
from jeton.course.registration import register
from jeton.errors import JetonError
from jeton.grading.bundle import Bundle
from jeton.grading.grader import Grader
from jeton.release.draft import Source, build_draft, frozen_release
from jeton.release.gate import Gate, Progress
from jeton.release.leaks import find_leaks
from jeton.release.student_folder import write_kit
from jeton.release.translation import catalogue_path, update_catalogue

_SHOWN_PROBLEMS = 30


@dataclass(frozen=True)
class Released:
    """A release that passed the gate."""

    folder: Path
    archive: Path
    variants: int
    checks: int
    mistakes: int
    kept_data: bool
    """Whether work was already in, so that the earlier data, seed and tokenizers stay."""


def release(
    workspace: Workspace, lab: str, dry_run: bool = False, progress: Progress = lambda *_: None
) -> Released:
    """Build the lab, run the gate and publish. If the gate refuses, the last release stays."""
    source = Source(workspace, lab)
    with tempfile.TemporaryDirectory(prefix="jeton-draft-") as name:
        scratch = Path(name)
        draft = build_draft(workspace, lab, source, scratch / "bundle")
        _refuse(lab, list(find_leaks(workspace, lab, draft.files)))
        gate = Gate(draft, source.hidden, scratch / "trials", progress)
        with Grader(workspace, draft) as grader:
            grader.ready()
            _refuse(lab, gate.problems(grader))
        released = Released(
            folder=workspace.release(lab),
            archive=workspace.folder("release") / f"{lab}.zip",
            variants=draft.settings["variants"],
            checks=len(grader.check_points),
            mistakes=len(source.hidden.mistakes),
            kept_data=frozen_release(workspace, lab) is not None,
        )
        if not dry_run:
            with workspace.lock():
                _publish(workspace, draft, released)
    return released


def _refuse(lab: str, problems: list[str]) -> None:
    if problems:
        lines = [f"- {problem}" for problem in problems[:_SHOWN_PROBLEMS]]
        more = [f"- and {len(problems) - len(lines)} more."] if len(problems) > len(lines) else []
        raise JetonError(
            "\n".join([f"The gate refuses `{lab}`, and nothing was published:", *lines, *more])
        )


def _publish(workspace: Workspace, draft: Bundle, released: Released) -> None:
    """Copy everything beside its place first, so that a full disk leaves the last release whole."""
    lab = draft.manifest.lab
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=workspace.folder("state")) as name:
        staging = Path(name)
        shutil.copytree(draft.folder, staging / "bundle")
        shutil.copytree(draft.files, staging / lab)
        archive = shutil.make_archive(str(staging / lab), "zip", staging, lab)
        if workspace.gradebook.exists():
            back_up(workspace)
        with closing(Gradebook(workspace, lab)) as gradebook:
            register(gradebook, workspace.name, lab, json.loads(draft.notebook.read_bytes()))
        replace_folder(staging / "bundle", workspace.bundle(lab))
        replace_folder(staging / lab, released.folder)
        shutil.move(archive, released.archive)


def prepare(workspace: Workspace, lab: str) -> Path:
    """Put `labkit` beside the instructor's notebook, so that it runs in Jupyter."""
    workspace.lab(lab)
    write_kit(workspace, lab, workspace.source(lab))
    return workspace.source(lab) / f"{lab}.ipynb"


def translate(workspace: Workspace, lab: str, language: str) -> tuple[Path, int]:
    """Update the lab's catalogue. Return it, and how many of its messages await a translator."""
    path = catalogue_path(workspace, lab, language)
    return path, update_catalogue(path, language, Source(workspace, lab).messages())
