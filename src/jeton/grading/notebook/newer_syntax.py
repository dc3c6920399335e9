"""Code that a newer Python reads and the grader's does not.

libcst knows the newest grammar. Its parser is native code that deep nesting can crash, so only a
process that grades one submission may call this.
"""

import ast
import re
from dataclasses import replace

from jeton.grading.notebook.cells import MAGIC_LINE, Cell

_LONGEST = 50_000
_HIDDEN_MAGIC = re.compile(r"pass  #magic:(.*)")


def for_this_python(cell: Cell) -> Cell:
    """Return the cell with its f-strings rewritten if that lets it run, or marked as too new."""
    if not cell.code or cell.python or len(cell.source) > _LONGEST:
        return cell
    from jeton.grading.notebook.f_strings import without_f_strings  # libcst takes 0.3 s to load.

    source = MAGIC_LINE.sub(lambda line: f"{line[1]}pass  #magic:{line[0].lstrip()}", cell.source)
    if (rewritten := without_f_strings(source)) is None:
        return cell
    try:
        ast.parse(rewritten)
    except (SyntaxError, ValueError):
        return replace(cell, too_new=True)
    return replace(cell, rewritten=_HIDDEN_MAGIC.sub(r"\1", rewritten))
