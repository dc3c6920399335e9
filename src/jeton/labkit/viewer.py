"""`labkit.merge_viewer`: show a student's BPE merges on some words, one step at a time.

The student's own functions split, count and merge. The HTML has no script and no style sheet, so
Jupyter keeps it whole in an untrusted notebook.
"""

from __future__ import annotations

import html
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from jeton.labkit import COLOURS, _chip, _display, _say, _spell
from jeton.labkit.notices import _BLUE, _GREEN, _RED, _box, _shell

_Symbols = tuple[Any, ...]
_PLAIN, _NEW = "#e3e3e3", COLOURS[0]
_RIVALS = 6  # How many pairs a step lists.


@dataclass
class _Step:
    """One merge, with the words before and after it."""

    number: int
    pair: _Symbols | None  # None where the student's merges stop too soon.
    before: list[_Symbols]
    after: list[_Symbols]
    counts: dict[_Symbols, Any]  # Before the merge.


def merge_viewer(
    words: str | Iterable[str],
    merges: Iterable[Any] | Callable[[], Iterable[Any]],
    split: Callable[[str], Iterable[Any]],
    merge: Callable[[_Symbols, _Symbols], Iterable[Any]],
    count: Callable[[dict[_Symbols, int]], Mapping[_Symbols, Any]] | None = None,
    corpus: Iterable[str] | None = None,
    expected: Iterable[Any] | None = None,
) -> None:
    """Step through your merges on a word, a sentence or a list of words. Click a step to open it.

    `merges` is a list of pairs, or a function without arguments that returns one. The work is done
    by your own functions: `split(word)`, `merge(symbols, pair)` and `count({symbols: frequency})`.
    Pairs are counted in `corpus`, a list of words, or else in `words`.

    With `expected`, the merges of a worked example, it shows where yours first depart from them.
    """
    if type(_shell()).__module__.startswith("jeton."):
        return  # The grader reads no display.
    words = words.split() if isinstance(words, str) else list(words)
    learned = merges() if callable(merges) else merges
    if learned is None:
        raise TypeError(
            _say("A function gives None if it has no `return`. `print` is not `return`.")
        )
    pairs = [tuple(pair) for pair in learned]
    model = [] if expected is None else [tuple(pair) for pair in expected]
    departure = None if expected is None else _departure(pairs, model)
    followed = [tuple(split(w)) for w in (words if expected is None else dict.fromkeys(words))]
    table = Counter(tuple(split(word)) for word in (words if corpus is None else corpus))
    played = pairs if departure is None else [*pairs, None][:departure]
    steps = list(_replay(followed, table, played, merge, count, every=expected is not None))

    wanted = model[departure - 1] if departure and departure <= len(model) else None
    if departure:
        colour, verdict = _RED, _verdict(steps[-1], wanted)
    elif expected is not None:
        colour, verdict = _GREEN, _say("✓ Your merges are those of the worked example.")
    else:
        colour, verdict = (
            _BLUE,
            _say("Merges that change this text: {used} of {all}.", used=len(steps), all=len(pairs)),
        )
    hint = _say("Click a step to see the pairs that it chose from.") if count and steps else ""
    opened = departure or (steps[0].number if steps else 0)
    rows = "".join(
        _step_markup(step, step.number == opened, wanted if step.number == departure else None)
        for step in steps
    )
    _display(
        f'{_box(colour, f"{verdict} {hint}")}<div style="font-family:monospace;line-height:1.7">'
        f'<div style="padding:3px 0">{_words_markup(followed, followed)}</div>{rows}</div>',
        "\n".join([verdict, _words_text(followed), *map(_step_text, steps)]),
    )


def _departure(pairs: list[_Symbols], model: list[_Symbols]) -> int | None:
    """Return the number of the first step at which two lists of merges differ, or None."""
    steps = range(1, max(len(pairs), len(model)) + 1)
    return next((n for n in steps if pairs[n - 1 : n] != model[n - 1 : n]), None)


def _replay(
    words: list[_Symbols],
    table: Mapping[_Symbols, int],
    pairs: Sequence[_Symbols | None],
    merge: Callable[[_Symbols, _Symbols], Iterable[Any]],
    count: Callable[[dict[_Symbols, int]], Mapping[_Symbols, Any]] | None,
    every: bool,
) -> Iterator[_Step]:
    """Apply the merges in turn. Yield the steps that change `words`, or `every` step."""
    for place, pair in enumerate(pairs, 1):
        after = [tuple(merge(word, pair)) for word in words] if pair else words
        if every or after != words:
            yield _Step(place, pair, words, after, dict(count(dict(table))) if count else {})
        if pair and count:
            merged: Counter[_Symbols] = Counter()
            for word, frequency in table.items():
                merged[tuple(merge(word, pair))] += frequency
            table = merged
        words = after


def _verdict(step: _Step, wanted: _Symbols | None) -> str:
    """Return the message for a step where the worked example merges `wanted` instead."""
    values = {"step": step.number, "yours": _pair_text(step.pair), "wanted": _pair_text(wanted)}
    if step.pair is None:
        return _say("✗ Step {step}: you stop, and the worked example merges `{wanted}`.", **values)
    if wanted is None:
        return _say("✗ Step {step}: you merge `{yours}`, and the worked example stops.", **values)
    verdict = _say(
        "✗ Step {step}: you merge `{yours}`, and the worked example merges `{wanted}`.", **values
    )
    if wanted not in step.counts:
        return verdict
    yours, theirs = step.counts.get(step.pair, 0), step.counts[wanted]
    if yours == theirs:
        cause = _say("By your own counts they tie: reread the rule on ties.")
    elif yours < theirs:
        cause = _say("By your own counts, your pair is not the best: see how your trainer chooses.")
    else:
        cause = _say("Your own counts favour your pair: compare them with the worked example's.")
    return f"{verdict} {cause}"


def _pair_text(pair: _Symbols | None) -> str:
    return " + ".join(map(_spell, pair)) if pair else "–"


def _words_text(words: list[_Symbols]) -> str:
    return "  ".join("|".join(map(_spell, word)) for word in words)


def _step_text(step: _Step) -> str:
    count = f" ({step.counts.get(step.pair, 0)})" if step.counts and step.pair else ""
    return f"{step.number}. {_pair_text(step.pair)}{count} → {_words_text(step.after)}"


def _words_markup(words: list[_Symbols], before: list[_Symbols]) -> str:
    """Return words as HTML, highlighting each symbol that was not there `before`."""
    return " ".join(
        '<span style="display:inline-block;margin-right:8px">'
        + "".join(_chip(_spell(symbol), _PLAIN if symbol in old else _NEW) for symbol in word)
        + "</span>"
        for word, old in zip(words, before, strict=True)
    )


def _step_markup(step: _Step, opened: bool, wanted: _Symbols | None) -> str:
    """Return one step as HTML. It opens to show the counts of pairs, if there are any."""
    count = f" ({step.counts.get(step.pair, 0)})" if step.counts and step.pair else ""
    title = html.escape(f"{step.number}. {_pair_text(step.pair)}{count}")
    line = (
        f'<b style="display:inline-block;min-width:200px;margin-right:8px">{title}</b>'
        f"{_words_markup(step.after, step.before)}"
    )
    style = 'style="border-top:1px solid #888888;padding:3px 0"'
    if not step.counts:
        return f"<div {style}>{line}</div>"
    return (
        f"<details {style}{' open' if opened else ''}>"
        f'<summary style="cursor:pointer">{line}</summary>{_counts_markup(step, wanted)}</details>'
    )


def _counts_markup(step: _Step, wanted: _Symbols | None) -> str:
    """Return bars for the commonest pairs. Ties keep the order of the student's counts."""
    ranked = [pair for pair, _ in Counter(step.counts).most_common(_RIVALS)]
    marks = {wanted: (_GREEN, _say("← worked example")), step.pair: (_BLUE, _say("← your merge"))}
    top, lines = max(step.counts.values()), []
    for pair in dict.fromkeys([*ranked, *filter(None, marks)]):
        colour, mark = marks.get(pair, ("#888888", ""))
        value = step.counts.get(pair, 0)
        width = max(1, round(160 * value / top)) if top > 0 else 1
        lines.append(
            '<div style="margin-left:32px"><span style="display:inline-block;min-width:180px">'
            f'{html.escape(_pair_text(pair))}</span><span style="display:inline-block;height:10px;'
            f'width:{width}px;background-color:{colour}"></span> '
            f"{html.escape(f'{value} {mark}')}</div>"
        )
    return "".join(lines)
