"""The settings, roster and releases as they are now, read again only when their files change."""

import logging
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from jeton.course import Workspace
from jeton.course.files import file_version, surviving_folder
from jeton.course.messages import say
from jeton.course.settings import CONFIG_FILE
from jeton.errors import JetonError
from jeton.grading.frozen.bundle import Bundle, open_bundle
from jeton.grading.frozen.titles import Title, question_titles
from jeton.grading.notebook.template import Template
from jeton.roster.roster import Student, roster_by_id
from jeton.web.errors import HttpError

Value = TypeVar("Value")


class OpenLab:
    """One release of a lab. A later release is another object."""

    def __init__(self, workspace: Workspace, lab: str) -> None:
        self.name = lab
        self.bundle: Bundle = open_bundle(workspace, lab)
        self.manifest = self.bundle.manifest
        self.template = Template(self.bundle)
        self.titles: dict[str, Title] = question_titles(self.bundle)


class ConfigCache:
    """A file that staff have broken, or are saving, leaves its last good reading in force."""

    def __init__(self, workspace: Workspace) -> None:
        self._opened = workspace
        self._turn = threading.RLock()
        self._read: dict[str, tuple[object, Any]] = {}

    @property
    def workspace(self) -> Workspace:
        root, name = self._opened.root, self._opened.name
        return self._fresh("settings", root / CONFIG_FILE, lambda: Workspace.open(root, name))

    @property
    def roster(self) -> Mapping[str, Student]:
        workspace = self.workspace
        path = workspace.root / workspace.cohort.roster
        return self._fresh("roster", path, lambda: roster_by_id(workspace))

    def labs(self) -> list[str]:
        """Those that are released."""
        workspace = self.workspace
        return [n for n in workspace.course.labs if surviving_folder(workspace.bundle(n)).exists()]

    def lab(self, name: str) -> OpenLab:
        if name not in self.labs():
            raise HttpError(404, say("The lab {lab} is not open on this server.", lab=name[:80]))
        workspace = self.workspace
        path = Bundle(surviving_folder(workspace.bundle(name))).manifest_file
        return self._fresh(f"lab {name}", path, lambda: OpenLab(workspace, name))

    def _fresh(self, key: str, path: Path, read: Callable[[], Value]) -> Value:
        stamp = file_version(path)
        with self._turn:
            if key not in self._read or self._read[key][0] != stamp:
                try:
                    self._read[key] = stamp, read()
                except (JetonError, OSError) as error:
                    if key not in self._read:
                        raise
                    logging.getLogger("jeton").warning("%s The server goes on as before.", error)
                    self._read[key] = stamp, self._read[key][1]
            value: Value = self._read[key][1]
        return value
