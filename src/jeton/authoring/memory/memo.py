"""What nbgrader made of a lab's notebook in the last dry run. Importing it is slow."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import nbformat
from pydantic import BaseModel, ValidationError

from jeton.authoring.memory.digests import digest, installation_digest
from jeton.course.files import write_file
from jeton.grading.frozen.seal import hash_of


class Made(BaseModel):
    """`state/<cohort>/gate/<lab>.notebook.json`. One that cannot be read counts as none."""

    version: Literal[1] = 1
    results: dict[str, str] = {}
    """As JSON, by a digest of the step and of what it was given."""


class Memo:
    """Calls a step, unless `file` has its result. Without a file it always calls."""

    def __init__(self, file: Path | None = None) -> None:
        self._file = file
        self._last, self._now = Made(), Made()
        if file:
            with suppress(OSError, ValidationError):
                self._last = Made.model_validate_json(file.read_bytes())

    def __call__(self, step: Callable[..., Any], *given: Any) -> Any:
        """`step(*given)`. It is given notebooks and the files that it reads, and returns JSON."""
        if not self._file:
            return step(*given)
        contents = [hash_of(one.read_bytes()) if isinstance(one, Path) else one for one in given]
        key = digest(installation_digest(), step.__name__, contents)
        result = self._last.results.get(key) or json.dumps(step(*given))
        self._now.results[key] = result
        return nbformat.from_dict(json.loads(result))

    def save(self) -> None:
        if self._file and self._now != self._last:
            write_file(self._file, self._now.model_dump_json())
