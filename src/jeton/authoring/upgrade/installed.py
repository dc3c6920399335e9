"""The files that come with this Jeton, from the installed package or from its checkout."""

import tomllib
from importlib import metadata
from pathlib import Path

import jeton
from jeton.errors import JetonError

_SHARED = "share/jeton/"
_GENERATED = {"__pycache__", ".ipynb_checkpoints", "labkit.py", "lab.json", "tokenizers"}


def version() -> str:
    return metadata.version("jeton-course")


def course_files() -> dict[str, bytes]:
    """The course, by each file's path in a course folder."""
    return _shared("course/")


def starter_files() -> dict[str, bytes]:
    """The lab that `jeton new-lab` copies, by each file's path in a course folder."""
    return _shared("starter/")


def first_base() -> bytes:
    """The record that Jeton 0.1.0's `init` would have written, had it kept one."""
    return _shared("upgrades/")["0.1.0.json.xz"]


def _shared(folder: str) -> dict[str, bytes]:
    prefix = _SHARED + folder
    places = {name: path for name, path in _places().items() if name.startswith(prefix)}
    if not places:
        raise JetonError(f"This installation has no `{prefix}`. Install `jeton-course` again.")
    return {
        name.removeprefix(prefix): path.read_bytes()
        for name, path in sorted(places.items())
        if _GENERATED.isdisjoint(name.split("/"))
    }


def _places() -> dict[str, Path]:
    """Where each file that a wheel puts under `share/jeton` is."""
    project = Path(jeton.__file__).parents[2] / "pyproject.toml"
    if project.is_file() and project.with_name("src").is_dir():  # Newer than its installed copy.
        build = tomllib.loads(project.read_text(encoding="utf-8"))["tool"]["hatch"]["build"]
        return {
            (target / path.relative_to(project.parent / name)).as_posix(): path
            for name, target in build["targets"]["wheel"]["shared-data"].items()
            for path in (project.parent / name, *(project.parent / name).rglob("*"))
            if path.is_file()
        }
    return {
        _SHARED + file.as_posix().partition(_SHARED)[2]: Path(str(file.locate()))
        for file in metadata.files("jeton-course") or []
        if _SHARED in file.as_posix()
    }
