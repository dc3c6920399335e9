"""Reading the small JSON files of `state/`, and telling a damaged one from a newer Jeton's."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from jeton.course.workspace import Workspace
from jeton.errors import JetonError

Model = TypeVar("Model", bound=BaseModel)


class Damaged(JetonError):
    """A stored file cannot be read."""


class _Versioned(BaseModel):
    version: int


def read_stored(workspace: Workspace, path: Path, model: type[Model]) -> Model:
    """The file's content, or an empty `model` if there is no file."""
    with suppress(ValidationError, IsADirectoryError):
        try:
            content = path.read_bytes()
        except FileNotFoundError:
            return model()
        if _Versioned.model_validate_json(content).version > model.model_fields["version"].default:
            raise JetonError(f"`{workspace.shown(path)}` comes from a newer Jeton. Upgrade Jeton.")
        return model.model_validate_json(content)
    raise Damaged(f"`{workspace.shown(path)}` is damaged.")


def set_aside(path: Path) -> Path:
    """Move a damaged file or folder out of the way, and give its new place."""
    return path.rename(f"{path}.damaged-{datetime.now(UTC):%Y%m%dT%H%M%S%f}")
