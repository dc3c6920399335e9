"""Putting a draft that passed the gate in the place of the last release, with no mark lost."""

import json
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from jeton.authoring.draft import Source
from jeton.course import Workspace
from jeton.course.files import replace_folder
from jeton.db.backups import back_up
from jeton.db.gradebook import Gradebook
from jeton.db.registration import connection_of, refuse_lost_marks, register
from jeton.grading.frozen.bundle import Bundle
from jeton.marking.repricing import refuse_lost_items, reprice


def refuse_losses(workspace: Workspace, lab: str, source: Source) -> None:
    """Refuse a source that lacks a cell or a rubric item that markers have used."""
    with closing(Gradebook(workspace, lab)) as gradebook, gradebook.transaction():
        refuse_lost_marks(gradebook, workspace.name, lab, source.blank)
        refuse_lost_items(connection_of(gradebook), workspace.name, lab, source.questions())


def install(workspace: Workspace, draft: Bundle, archive: Path, drop_marks: bool) -> None:
    """Copy everything beside its place first, so that a full disk leaves the last release whole."""
    lab = draft.manifest.lab
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=workspace.folder("state")) as name:
        staging = Path(name)
        shutil.copytree(draft.folder, staging / "bundle")
        shutil.copytree(draft.files, staging / lab)
        zipped = shutil.make_archive(str(staging / lab), "zip", staging, lab)
        if workspace.gradebook.exists():
            back_up(workspace)
        with closing(Gradebook(workspace, lab)) as gradebook:
            notebook = json.loads(draft.notebook.read_bytes())
            questions = draft.manifest.questions
            if not drop_marks:  # Markers worked on while the gate ran.
                with gradebook.transaction():
                    refuse_lost_items(connection_of(gradebook), workspace.name, lab, questions)
            register(gradebook, workspace.name, lab, notebook, drop_marks)
            with gradebook.transaction():  # No mark is saved between the old prices and the new.
                reprice(connection_of(gradebook), lab, questions)
                replace_folder(staging / "bundle", workspace.bundle(lab))
        replace_folder(staging / lab, workspace.release(lab))
        shutil.move(zipped, archive)
