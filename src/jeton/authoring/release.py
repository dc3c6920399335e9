"""`jeton release`, `jeton prepare` and `jeton translate`."""

import tempfile
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from jeton.authoring.contents import unlisted_files
from jeton.authoring.draft import Source, build_draft
from jeton.authoring.gate import Gate, Progress
from jeton.authoring.leaks import find_leaks
from jeton.authoring.memory.memo import Memo
from jeton.authoring.memory.recall import Recall
from jeton.authoring.refusal import Refusal, refuse
from jeton.authoring.student_folder import write_kit
from jeton.authoring.texts import text_faults
from jeton.authoring.translation import catalogue_path, update_catalogue
from jeton.course import Workspace
from jeton.db.records import open_records
from jeton.errors import JetonError
from jeton.grades.flags import check_new_release
from jeton.grading.frozen.bundle import is_released
from jeton.grading.frozen.seal import write_seal
from jeton.grading.grader import start_examiner


@dataclass(frozen=True)
class Released:
    """A release that passed the gate."""

    folder: Path
    archive: Path
    variants: int
    checks: int
    mistakes: int
    kept_data: bool
    """Whether the data, seed and tokenizers of an earlier release stay."""
    unapplied: tuple[str, ...] = ()
    """Which of those the source and the settings now have otherwise."""
    replaced_data: bool = False
    """Whether those of an earlier release gave way."""
    handed_in: int = 0
    """How many students' work is in."""
    stays_warm: bool = False
    """Whether a process was left to hold the tokenizers."""


def release(
    workspace: Workspace,
    lab: str,
    dry_run: bool = False,
    progress: Progress = lambda *_: None,
    new_data: bool = False,
    drop_marks: bool = False,
    keep_warm: float = 0,
) -> Released:
    """Build the lab, run the gate and publish. If the gate refuses, the last release stays.

    A dry run repeats only the trials that an edit touched. Publishing runs them all.
    After a dry run, a process holds the lab's tokenizers for `keep_warm` minutes, for the next.

    The first release freezes the data, seed and tokenizers, and `new_data` replaces them.
    `drop_marks` allows deleting the marks and comments of cells that the notebook no longer has,
    and taking from answers the rubric items that it no longer has.
    """
    if not dry_run:
        check_new_release(workspace, lab)
    with ExitStack() as stack:
        # It loads while the lab is built.
        examiner = stack.enter_context(closing(start_examiner()))
        made = workspace.gate_memory / f"{lab}.notebook.json"
        source = Source(workspace, lab, Memo(made if dry_run else None))
        if not dry_run:
            stack.enter_context(workspace.lock())
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="jeton-draft-")))
        if not drop_marks and _may_have_marks(workspace, lab):
            from jeton.authoring.installing import refuse_losses

            refuse_losses(workspace, lab, source)
        try:
            draft = build_draft(workspace, lab, source, scratch / "bundle", new_data)
        except JetonError as error:
            if not source.misfits:
                raise
            raise Refusal(lab, [*source.misfits, str(error)]) from None
        source.memo.save()
        seconds = 60 * keep_warm if dry_run else 0
        with Recall(workspace, draft, not dry_run, seconds, examiner) as grader:
            faults = [*source.misfits, *find_leaks(workspace, lab, draft.files)]
            faults += unlisted_files(workspace, lab, draft.files)
            faults += [] if grader.remembers else text_faults(workspace, lab, draft.files)
            refuse(lab, faults)
            problems = Gate(draft, source.hidden, scratch / "trials", progress).problems(grader)
            grader.save()
            if problems and draft.unapplied:
                problems.append(
                    "These are as first released, and not as you have them now: "
                    f"{', '.join(draft.unapplied)}. `--new-data` applies your changes."
                )
            refuse(lab, problems)
        released = Released(
            folder=workspace.release(lab),
            archive=workspace.folder("release") / f"{lab}.zip",
            variants=draft.settings["variants"],
            checks=len(grader.check_points),
            mistakes=len(source.hidden.mistakes),
            kept_data=draft.kept_data,
            unapplied=draft.unapplied,
            replaced_data=is_released(workspace, lab) and not draft.kept_data,
            handed_in=len(workspace.submitters(lab)),
            stays_warm=grader.stays_warm,
        )
        if not dry_run:
            from jeton.authoring.installing import install

            write_seal(draft.folder)
            install(workspace, draft, released.archive, drop_marks)
    return released


def _may_have_marks(workspace: Workspace, lab: str) -> bool:
    """Asked without nbgrader, which a dry run loads only if it must."""
    if not workspace.gradebook.exists():
        return False
    with open_records(workspace) as records:
        return records.has_submissions(lab)


def prepare(workspace: Workspace, lab: str) -> Path:
    """Put `labkit` beside the instructor's notebook, so that it runs in Jupyter."""
    workspace.lab(lab)
    write_kit(workspace, lab, workspace.source(lab))
    return workspace.source(lab) / f"{lab}.ipynb"


def translate(workspace: Workspace, lab: str, language: str) -> tuple[Path, int]:
    """Update the lab's catalogue. Return it, and how many of its messages await a translator."""
    path = catalogue_path(workspace, lab, language)
    return path, update_catalogue(path, language, Source(workspace, lab).messages())
