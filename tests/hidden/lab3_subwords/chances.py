"""Exact distributions of the random functions, right and mistaken, and how draws are judged.

Draws fit a distribution when no set of outcomes is off by more than MARGIN. By Hoeffding's
inequality, a correct function with k outcomes misses with a chance below
2**k * exp(-2 * DRAWS * MARGIN**2), whatever it does with its generator.
"""

import math
from collections import Counter

from jeton.grading.checks import StudentFailure, imported, shaped

DRAWS = 600
MARGIN = 0.14


def generator(student, seed=1):
    """A seeded generator. The global one is seeded too, so that any work always grades the same."""
    module = imported(student, "random")
    module.seed(7)
    return module.Random(seed)


def draw(student, function, arguments, rng, shape, n):
    """The results of `n` calls, as tuples."""
    function = getattr(student, function)
    return [tuple(shaped(function(*arguments, rng), shape)) for _ in range(n)]


def observed(student, function, arguments, rng, shape):
    """The share of each result in DRAWS calls, which the student's process makes in one go."""
    draw(student, function, arguments, rng, shape, 1)
    call = imported(student, "functools").partial(getattr(student, function), *arguments)
    try:
        results = shaped(imported(student, "builtins").map(call, [rng] * DRAWS), list[shape])
    except StudentFailure:  # One call at a time, so that feedback shows the call that fails.
        results = draw(student, function, arguments, rng, shape, DRAWS)
    return shares(Counter(map(tuple, results)))


def shares(weights):
    total = sum(weights.values())
    return {outcome: weight / total for outcome, weight in weights.items()}


def distance(one, other):
    """The total variation distance: the largest gap on any set of outcomes."""
    return sum(abs(one.get(key, 0) - other.get(key, 0)) for key in one.keys() | other.keys()) / 2


def fits(seen, distributions):
    return all(distance(a, b) <= MARGIN for a, b in zip(seen, distributions, strict=True))


def split_chances(splits, logp, alpha, mistake=None):
    """The chance of each of a word's splits under `sample_unigram`."""
    score = {tuple(split): sum(logp[piece] for piece in split) for split in splits}
    if mistake == "always_the_best":
        return {max(score, key=score.get): 1}
    if mistake == "scores_as_weights":
        return shares({split: -s for split, s in score.items()})
    if mistake == "piece_by_piece":
        return {split: _piece_by_piece(split, logp, alpha) for split in score}
    alpha = {"alpha_ignored": 1, "uniform_splits": 0}.get(mistake, alpha)
    return shares({split: math.exp(alpha * s) for split, s in score.items()})


def _piece_by_piece(split, logp, alpha):
    chance = 1
    for i, piece in enumerate(split):
        rest = "".join(split[i:])
        firsts = {first: math.exp(alpha * s) for first, s in logp.items() if rest.startswith(first)}
        chance *= shares(firsts)[piece]
    return chance


def dropout_chances(word, ranks, p, mistake=None):
    """The chance of each result of `encode_dropout`."""
    results = Counter()

    def walk(tokens, banned, chance):
        """`banned` holds the dropped pairs, each with the offset at which it starts."""
        pairs = list(zip(tokens, tokens[1:], strict=False))
        for _, i in sorted((ranks[pair], i) for i, pair in enumerate(pairs) if pair in ranks):
            place = (len(b"".join(tokens[:i])), pairs[i])
            if place in banned:
                continue
            walk((*tokens[:i], b"".join(pairs[i]), *tokens[i + 2 :]), banned, chance * (1 - p))
            chance *= p
            if mistake == "stops_at_first_drop":
                break
            if mistake == "dropped_for_good":
                banned |= {place}
        results[tokens] += chance

    walk(tuple(bytes([byte]) for byte in word.encode()), frozenset(), 1)
    return dict(results)


def by_length(distribution):
    """A distribution of splits, as one of their numbers of tokens."""
    lengths = Counter()
    for split, chance in distribution.items():
        lengths[len(split)] += chance
    return dict(lengths)
