"""Pinning a lab's tokenizers, so that students and grader split text alike."""

from pathlib import Path
from typing import Any

from jeton import labkit
from jeton.course import Workspace
from jeton.errors import JetonError, UsageError
from jeton.grading.frozen.hub import HubUnreachable, cached_folder, cause_of, fetch

STAND_IN_MARK = "STAND-IN.txt"


class TokenizerOutOfReach(JetonError):
    """The hub does not answer, and its cache lacks the tokenizer."""


def tokenizer_names(workspace: Workspace, lab: str) -> list[str]:
    own = workspace.lab(lab).tokenizers
    return workspace.cohort.tokenizers if own is None else own


def locate(workspace: Workspace, name: str) -> tuple[Path, str | None]:
    """A tokenizer's folder, and its revision if students can get the same files from the hub."""
    if name in workspace.cohort.tokenizer_folders:
        folder, revision = workspace.root / workspace.cohort.tokenizer_folders[name], None
    else:
        folder, revision = _from_hub(workspace, name)
    if not (folder / "tokenizer.json").is_file():
        raise UsageError(
            f"The tokenizer `{name}` has no `tokenizer.json` in `{folder}`. Write one with "
            "`save_pretrained`, and give its folder in `tokenizer_folders`."
        )
    return folder, revision


def _from_hub(workspace: Workspace, name: str) -> tuple[Path, str | None]:
    """The hub caches file by file, so a cached `tokenizer.json` may lack its companions."""
    cached = None
    try:
        cached, whole = cached_folder(name)
        folder = cached if cached and whole else fetch(name, cached.name if cached else None)
    except Exception as error:
        offline = isinstance(error, HubUnreachable)
        if cached and (cached / "tokenizer_config.json").is_file():
            return cached, None  # Usable, but perhaps not all that the hub has: it is shipped.
        raise (TokenizerOutOfReach if offline else JetonError)(
            f"The tokenizer `{name}` of the cohort `{workspace.name}` could not be fetched from "
            f"the hub{', and its cache has only part of it' if cached else ''}. "
            f"{cause_of(error)}\nCheck "
            f"{'your connection' if offline else 'its name in `course_config.py`'}, or give its "
            "folder in `tokenizer_folders`."
        ) from error
    return folder, folder.name


def pin_tokenizers(workspace: Workspace, lab: str, files: Path) -> dict[str, dict[str, Any]]:
    """Each tokenizer's revision and fingerprint. One without a revision is copied into `files`."""
    pins: dict[str, dict[str, Any]] = {}
    for name in tokenizer_names(workspace, lab):
        folder, revision = locate(workspace, name)
        if revision is None:
            labkit.copy_tokenizer(folder, labkit.local_folder(name, files))
        pins[name] = {"revision": revision, "fingerprint": labkit.fingerprint(folder)}
        if (folder / STAND_IN_MARK).is_file():
            pins[name]["stand_in"] = True
    return pins
