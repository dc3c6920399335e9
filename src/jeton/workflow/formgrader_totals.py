"""Keeping formgrader's totals off its pages and out of its API.

They count an unmarked answer as 0 and ignore lateness and policy, so they are not grades.
"""

import re
import sys
from typing import Any

_TOTAL = re.compile(r'("(?:average_)?(?:code_|written_|task_)?score": )-?[\d.e+-]+')
_HEADER = re.compile(r'(<th class="text-center)(">[\w. ]*Score</th>)')
_STYLE = '<style>th.score, td[class*="score"] { display: none; }</style></head>'


def hide_totals() -> None:
    """Filter every answer of the formgrader in this process, be it ours or JupyterLab's.

    nbgrader has no setting for this, and no other way into the one that JupyterLab loads.
    """
    if not (base := sys.modules.get("nbgrader.server_extensions.formgrader.base")):
        return

    def write(handler: Any, chunk: Any) -> None:
        if isinstance(chunk, str):
            chunk = _TOTAL.sub(r"\1null", chunk)
            if _HEADER.search(chunk):
                chunk = _HEADER.sub(r"\1 score\2", chunk).replace("</head>", _STYLE, 1)
        super(base.BaseHandler, handler).write(chunk)

    base.BaseHandler.write = write
