"""Getting hold of the notebook as the student sees it, and never of an earlier save."""

from __future__ import annotations

import json
import os
import re
import secrets
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from jeton.labkit import HERE, _say, settings
from jeton.release.kit.notices import _AMBER, _box, _shell, _Stop

_SAVE_SECONDS = 30
# It presses Ctrl+S in JupyterLab and Notebook, once: not when the notebook is opened again.
_PRESS_SAVE = """
if (localStorage.getItem("labkit-save") !== "MARK") {
  localStorage.setItem("labkit-save", "MARK");
  const mac = /Mac|iP/.test(navigator.platform);
  const keys = {key: "s", keyCode: 83, ctrlKey: !mac, metaKey: mac, bubbles: true};
  const place = document.querySelector(".jp-mod-current .jp-Notebook, .jp-Notebook");
  setTimeout(() => place?.dispatchEvent(new KeyboardEvent("keydown", keys)), 50);
}"""


class _Panel:
    """One output, which each `show` replaces. Outside a notebook, only what is final is printed."""

    def __init__(self) -> None:
        self.live = hasattr(_shell(), "kernel")
        self._handle: Any = None

    def show(self, markup: str, plain: str, final: bool = True) -> None:
        content = {"text/html": markup, "text/plain": plain}
        if not self.live:
            print(plain + "\n" if final else "", end="")
        elif self._handle:
            self._handle.update(content, raw=True)
        else:
            from IPython.display import display

            self._handle = display(content, raw=True, display_id=True)

    def tell(self, colour: str, message: str, final: bool = True) -> None:
        self.show(_box(colour, message), message, final)


def _places() -> tuple[list[Path], list[Path]]:
    """The files that the editor says this notebook is, and the others that it may be."""
    names = getattr(_shell(), "user_ns", {})
    told = [names.get("__vsc_ipynb_file__"), os.environ.get("JPY_SESSION_NAME")]
    own = [Path(name) for name in told if name and Path(name).is_file()]
    return own, [path for folder in (Path.cwd(), HERE) for path in sorted(folder.glob("*.ipynb"))]


def _stamps() -> dict[Path, int]:
    stamps = {}
    for path in (path for paths in _places() for path in paths):
        with suppress(OSError):
            stamps[path] = path.stat().st_mtime_ns
    return stamps


def _freshly_saved(panel: _Panel) -> tuple[Any, Path]:
    """Wait for a save. The kernel cannot see what was typed and not run, so nothing less is sure.

    A mark in this cell's output tells which file the save went to.
    """
    before, mark = _stamps(), secrets.token_hex(8)
    message = _say("Save first: press Ctrl+S (⌘S on a Mac). Waiting for the save…")
    script = f"<script>{_PRESS_SAVE.replace('MARK', mark)}</script>"
    panel.show(_box(_AMBER, message) + script, message, final=False)
    end = time.monotonic() + _SAVE_SECONDS
    while time.monotonic() < end:
        for path, stamp in _stamps().items():
            if stamp != before.get(path):
                with suppress(OSError, ValueError):  # It may be half written.
                    content = path.read_bytes()
                    if mark.encode() in content or path in _places()[0]:
                        return json.loads(content), path
        time.sleep(0.03)
    raise _Stop(
        _say(
            "Nothing was sent: save first. Run this cell again, then press Ctrl+S while it waits. "
            "You can also upload the notebook on your personal page."
        )
    )


def _as_seen(panel: _Panel) -> tuple[Any, Path]:
    """The notebook, and the folder where its modules are."""
    if "google.colab" in sys.modules:  # It has no file, and gives the page's own content.
        ask: Callable[..., Any] = __import__(
            "google.colab._message"
        ).colab._message.blocking_request
        if not (reply := ask("get_ipynb", timeout_sec=_SAVE_SECONDS)):
            raise _Stop(_say("Colab did not give the notebook. Run this cell again."))
        return reply["ipynb"], Path.cwd()
    if panel.live:
        notebook, path = _freshly_saved(panel)
        return notebook, path.parent
    name = f"{settings()['lab']}.ipynb"
    path = next((p for p in (Path.cwd() / name, HERE / name) if p.is_file()), HERE / name)
    try:
        return json.loads(path.read_bytes()), path.parent
    except (OSError, ValueError):
        raise _Stop(_say("`{file}` is missing, or is not a notebook.", file=path)) from None


def _parcel(panel: _Panel) -> bytes:
    """The cells without their outputs, which count for nothing, and the student's own modules."""
    notebook, folder = _as_seen(panel)
    sources = []
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
            sources.append("".join(cell["source"]))
    modules: dict[str, str] = {}
    for source in sources:
        lines = re.findall(r"(?m)^[ \t]*(?:from +(\w+)|import +([\w., ]+))", source)
        for name in re.findall(r"\w+", " ".join(map(" ".join, lines))):
            path = folder / f"{name}.py"
            if name != "labkit" and path.name not in modules and path.is_file():
                modules[path.name] = path.read_text(encoding="utf-8-sig", errors="replace")
                sources.append(modules[path.name])
    metadata = notebook.setdefault("metadata", {})
    metadata.pop("widgets", None)
    metadata.get("jeton", {}).pop("modules", None)
    if modules:
        metadata.setdefault("jeton", {})["modules"] = modules
    return json.dumps(notebook, indent=1).encode()
