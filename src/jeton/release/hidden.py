"""Importing a lab's folder of hidden checks, for its known mistakes and its hints."""

import importlib
import sys
import traceback
import uuid
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path

from jeton.errors import JetonError
from jeton.grading.answers import Correct, Mistake


@dataclass(frozen=True)
class Hidden:
    mistakes: list[Mistake]
    correct: list[Correct]
    hints: list[str]
    """Of the checks and of the mistakes."""
    equivalent: dict[str, dict[str, str]] = field(default_factory=dict)
    """By question: the audit's changes that alter no stated behaviour, each with the reason."""


def load_hidden(folder: Path) -> Hidden:
    """Import `mistakes.py` and the checks afresh, as a package of their own."""
    if not (folder / "mistakes.py").is_file():
        raise JetonError(f"`{folder}` has no `mistakes.py`. See docs/adding-a-lab.md.")
    package = f"jeton_hidden_{uuid.uuid4().hex}"
    spec = ModuleSpec(package, None, is_package=True)
    spec.submodule_search_locations = [str(folder)]
    sys.modules[package] = module_from_spec(spec)
    try:
        listed = importlib.import_module(f"{package}.mistakes")
        mistakes, correct = list(listed.MISTAKES), list(listed.CORRECT)
        modules = [
            importlib.import_module(f"{package}.{p.stem}") for p in sorted(folder.glob("test_*.py"))
        ]
    except Exception as error:
        frames = [
            f
            for f in traceback.extract_tb(error.__traceback__)
            if f.filename.startswith(str(folder))
        ]
        place = f"`{frames[-1].filename}`, line {frames[-1].lineno}" if frames else f"`{folder}`"
        raise JetonError(f"{place}: {type(error).__name__}: {error}") from error
    marks = [
        m
        for module in modules
        for test in vars(module).values()
        for m in getattr(test, "pytestmark", [])
    ]
    hints = [mark.args[0].hint for mark in marks if mark.name == "jeton_check"]
    hints = [hint for hint in [*hints, *(m.hint for m in mistakes)] if hint]
    return Hidden(mistakes, correct, hints, getattr(listed, "EQUIVALENT", {}))
