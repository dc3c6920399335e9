"""`jeton init`: the course's files, from the installed package or from its checkout."""

import shutil
import tomllib
from importlib import metadata
from pathlib import Path

import jeton
from jeton.errors import JetonError, UsageError

_SHARED = "share/jeton/course"
_GENERATED = shutil.ignore_patterns(
    "__pycache__", ".ipynb_checkpoints", "labkit.py", "lab.json", "tokenizers"
)


def init(folder: Path) -> None:
    """Lay out the course in `folder`, which must be new or empty."""
    if folder.exists() and (
        not folder.is_dir() or any(path.name not in (".git", ".venv") for path in folder.iterdir())
    ):
        raise UsageError(
            f"`{folder}` is not an empty folder. Name a new one: nothing is overwritten."
        )
    origin, names = _course_files()
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if (origin / name).is_dir():
            shutil.copytree(
                origin / name, folder / name, ignore=_GENERATED, copy_function=shutil.copyfile
            )
        else:
            shutil.copyfile(origin / name, folder / name)


def _course_files() -> tuple[Path, list[str]]:
    """The folder that holds the course, and what to copy from it."""
    project = Path(jeton.__file__).parents[2] / "pyproject.toml"
    if project.is_file() and project.with_name("src").is_dir():  # Newer than its installed copy.
        build = tomllib.loads(project.read_text(encoding="utf-8"))["tool"]["hatch"]["build"]
        return project.parent, list(build["targets"]["wheel"]["shared-data"])
    for file in metadata.files("jeton-course") or []:
        if file.as_posix().endswith(f"{_SHARED}/course_config.py"):
            origin = Path(str(file.locate())).resolve().parent
            return origin, [path.name for path in origin.iterdir() if path.name != "__pycache__"]
    raise JetonError(f"This installation has no `{_SHARED}`. Install `jeton-course` again.")
