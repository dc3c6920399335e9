"""Other answers than the solution's: a lab's known mistakes and its correct rewrites."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Correct:
    """A differently written answer that must keep every point.

    It is written as changes to the solution. `cells` maps the id of an answer cell to new code.
    `edits` maps text that occurs exactly once in the answer cells to its replacement.
    """

    name: str
    cells: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    edits: Mapping[str, str] = field(default_factory=dict, kw_only=True)


@dataclass(frozen=True)
class Mistake:
    """A plausible wrong answer, written with `cells` and `edits` as in `Correct`.

    `costs` names the questions that may lose points. A student who makes it is shown `hint`.
    """

    name: str
    costs: Sequence[str]
    hint: str
    cells: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    edits: Mapping[str, str] = field(default_factory=dict, kw_only=True)
