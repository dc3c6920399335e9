"""The versions that a release's stored answers were made with."""

import hashlib
import sys
from collections.abc import Iterable, Mapping
from importlib import metadata
from pathlib import Path

_PACKAGE = Path(__file__).parents[2]


def present_versions(libraries: Iterable[str]) -> dict[str, str]:
    """Return the versions of Python, Jeton and each of `libraries` on this machine."""
    return {name: _version(name) for name in ("Python", "Jeton", *libraries)}


def changes_since(recorded: Mapping[str, str]) -> list[str]:
    """Return how this machine differs, each as `numpy 2.1.0, now 2.3.1`."""
    if not recorded:
        return ["its versions were not recorded"]
    now = present_versions(recorded)
    return [
        f"{name} {then}, now {now[name]}" for name, then in recorded.items() if then != now[name]
    ]


def _version(name: str) -> str:
    if name == "Python":
        return f"{sys.version_info.major}.{sys.version_info.minor}"
    if name == "Jeton":  # A digest of the code that grades, as a clone's number seldom moves.
        files = sorted(
            p for part in ("grading", "sandbox") for p in (_PACKAGE / part).rglob("*.py")
        )
        return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return "absent"
