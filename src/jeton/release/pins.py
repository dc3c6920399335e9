"""Pinning a lab's tokenizers, so that students and grader split text alike."""

from pathlib import Path

from jeton import labkit
from jeton.course import Workspace
from jeton.errors import JetonError, UsageError

Pin = dict[str, str | None]


def tokenizer_names(workspace: Workspace, lab: str) -> list[str]:
    own = workspace.lab(lab).tokenizers
    return workspace.cohort.tokenizers if own is None else own


def locate(workspace: Workspace, name: str) -> tuple[Path, str | None]:
    """A tokenizer's folder, and its revision if it comes from the hub."""
    if name in workspace.cohort.tokenizer_folders:
        folder, revision = workspace.root / workspace.cohort.tokenizer_folders[name], None
    else:
        try:
            folder = labkit.download(name, None)
        except Exception as error:
            raise JetonError(
                f"The tokenizer `{name}` of the cohort `{workspace.name}` could not be fetched "
                f"from the hub ({type(error).__name__}). Check its name in `course_config.py` and "
                "your connection, or give its folder in `tokenizer_folders`."
            ) from error
        revision = folder.name
    if not (folder / "tokenizer.json").is_file():
        raise UsageError(
            f"The tokenizer `{name}` has no `tokenizer.json` in `{folder}`. Write one with "
            "`save_pretrained`, and give its folder in `tokenizer_folders`."
        )
    return folder, revision


def pin_tokenizers(workspace: Workspace, lab: str, files: Path) -> dict[str, Pin]:
    """Each tokenizer's revision and fingerprint. One from a folder is copied into `files`."""
    pins: dict[str, Pin] = {}
    for name in tokenizer_names(workspace, lab):
        folder, revision = locate(workspace, name)
        if revision is None:
            labkit.copy_tokenizer(folder, labkit.local_folder(name, files))
        pins[name] = {"revision": revision, "fingerprint": labkit.fingerprint(folder)}
    return pins
