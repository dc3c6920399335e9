"""Inline plots that are drawn once. A kernel draws each three times, for the same picture."""

import io
from typing import Any

from IPython.core.interactiveshell import InteractiveShell


def show_inline(shell: InteractiveShell) -> None:
    from matplotlib import pyplot
    from matplotlib.figure import Figure

    shell.enable_matplotlib("inline")
    pyplot.uninstall_repl_displayhook()  # It refreshes a window, and there is none.
    shell.display_formatter.formatters["image/png"].for_type(Figure, _png)  # type: ignore[union-attr]


def _png(figure: Any) -> bytes | None:
    """Return the figure, cropped to its content.

    Only a layout engine needs a trial drawing for that.
    """
    if not figure.axes and not figure.lines:
        return None
    crop = "tight" if figure.get_layout_engine() else figure.get_tightbbox().padded(0.1)
    content = io.BytesIO()
    figure.savefig(content, format="png", bbox_inches=crop, pil_kwargs={"compress_level": 1})
    return content.getvalue()
