"""What an autograder must install, worked out from what is declared and what is installed here."""

from collections.abc import Iterable
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

# These serve students' kernels and staff's pages. They would double the image.
_NOT_FOR_GRADING = {"ipykernel", "jupyter-server", "jupyterlab", "nbconvert", "nbgrader"}
_LINUX = {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix"}


def pinned_requirements(lab: Iterable[str]) -> list[str]:
    """Jeton's libraries and the `lab`'s, and theirs in turn, each at its version here."""
    lines = [*(metadata.requires("jeton-course") or ()), *(n.partition("#")[0] for n in lab)]
    waiting = [(Requirement(line), "") for line in lines if line.strip()]
    pins: dict[str, str] = {}
    seen = set[tuple[str, str]]()
    while waiting:
        needed, extra = waiting.pop()
        name = canonicalize_name(needed.name)
        if name in _NOT_FOR_GRADING:
            continue
        if needed.marker and not needed.marker.evaluate(_LINUX | {"extra": extra}):
            continue
        try:
            installed = metadata.distribution(name)
        except metadata.PackageNotFoundError:  # pyseccomp, when the zip is built on macOS.
            pins[name] = f"{name}{needed.specifier}"
            continue
        pins[name] = f"{name}=={Version(installed.version).public}"
        for wanted in {"", *needed.extras}:
            if (name, wanted) not in seen:
                seen.add((name, wanted))
                waiting += [(Requirement(line), wanted) for line in installed.requires or ()]
    return [pins[name] for name in sorted(pins)]
