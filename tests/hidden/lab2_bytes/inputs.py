"""Small inputs for the checks."""

import random

WORDS = ["marée", " mare", " amer", " armée", " rame", " ramée", " été", " étale", " râle"]
ENGINE = ["join_pair", "learn_merges", "apply_merges"]


def as_bytes(text):
    return tuple(bytes([value]) for value in text.encode())


def pieces(**counts):
    """`pieces(ab=2)` is `{("a", "b"): 2}`."""
    return {tuple(word): count for word, count in counts.items()}


def ranks(*merges):
    """`ranks("a b")` is `{("a", "b"): 0}`."""
    return {tuple(merge.split()): rank for rank, merge in enumerate(merges)}


def shuffled(tokens):
    """A vocabulary whose ids have gaps and follow no order."""
    return dict(zip(tokens, random.Random(2).sample(range(999), len(tokens)), strict=True))


def tables(text, *merges):
    """The vocabulary and ranks of a byte-level tokenizer that is just large enough for `text`."""
    tokens = sorted(set(as_bytes(text))) + [left + right for left, right in merges]
    return shuffled(tokens), {merge: rank for rank, merge in enumerate(merges)}
