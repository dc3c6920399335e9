"""Telling the student something, without a traceback."""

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
    """The running IPython shell, or None."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def _box(colour: str, message: str) -> str:
    """The text takes the theme's colour. Backticks mark code."""
    markup = re.sub("`([^`]+)`", r"<code>\1</code>", html.escape(message))
    return f'<div style="border-left:4px solid {colour};padding:2px 10px">{markup}</div>'


def _notice(colour: str, message: str) -> None:
    _display(_box(colour, message), message)
