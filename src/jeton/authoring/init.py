"""`jeton init`: a course folder, with the record that `jeton upgrade` will start from."""

from pathlib import Path

from jeton.authoring.upgrade.base import RECORD, Base
from jeton.authoring.upgrade.installed import course_files
from jeton.course.files import write_file
from jeton.errors import UsageError


def init(folder: Path) -> None:
    """Lay out the course in `folder`, which must be new or empty."""
    if folder.exists() and (
        not folder.is_dir() or any(path.name not in (".git", ".venv") for path in folder.iterdir())
    ):
        raise UsageError(
            f"`{folder}` is not an empty folder. Name a new one: nothing is overwritten."
        )
    files = course_files()
    for name, content in files.items():
        write_file(folder / name, content)
    Base.of(files).write(folder / RECORD)
