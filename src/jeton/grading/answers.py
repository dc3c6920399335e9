"""Other answers than the solution's: a lab's known mistakes and its correct rewrites."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Correct:
    """A differently written answer that must keep every point.

    `cells` replaces whole answer cells, by id. `edits` replaces text that occurs exactly once in
    the answer cells.
    """

    name: str
    cells: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    edits: Mapping[str, str] = field(default_factory=dict, kw_only=True)


@dataclass(frozen=True)
class Mistake:
    """A plausible wrong answer: its code, the questions that it may cost, and what to tell."""

    name: str
    costs: Sequence[str]
    hint: str
    cells: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    edits: Mapping[str, str] = field(default_factory=dict, kw_only=True)
