"""Show the student a coloured message in their notebook, or stop a cell without a traceback."""

import html
import re
import sys
from typing import Any

from jeton.labkit import _display

_GREEN, _AMBER, _RED, _BLUE = "#2e9e4f", "#d99100", "#e0483e", "#3d8bdb"


class _Stop(Exception):
    """Ends a cell. Jupyter shows these lines in place of a traceback."""

    def _render_traceback_(self) -> list[str]:
        return str(self).split("\n")


def _shell() -> Any:
    """Return the running IPython shell, or None."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def _box(colour: str, message: str) -> str:
    """Return a message as HTML, with a coloured bar at its left. Backticks mark code."""
    markup = re.sub("`([^`]+)`", r"<code>\1</code>", html.escape(message))
    return f'<div style="border-left:4px solid {colour};padding:2px 10px">{markup}</div>'


def _notice(colour: str, message: str) -> None:
    """Display a message under the cell."""
    _display(_box(colour, message), message)
