"""The trainer that recounts every pair before each merge: the yardstick for merges and speed."""

from collections import Counter
from itertools import pairwise


def train_naive(words, n_merges):
    """Learn BPE merges by the lab's rules, keeping each distinct word once with its frequency."""
    table = {(*word, "</w>"): frequency for word, frequency in Counter(words).items()}
    merges = []
    while len(merges) < n_merges:
        counts = {}
        for symbols, frequency in table.items():
            for pair in pairwise(symbols):
                counts[pair] = counts.get(pair, 0) + frequency
        count, best = max(zip(counts.values(), counts, strict=True), default=(0, None))
        if count < 2:
            break
        merges.append(best)
        table = {join(symbols, *best): frequency for symbols, frequency in table.items()}
    return merges


def join(symbols, left, right):
    """Merge `left` and `right` wherever they meet, left to right."""
    if left not in symbols:
        return symbols
    joined = []
    for symbol in symbols:
        if symbol == right and joined and joined[-1] == left:
            joined[-1] += right
        else:
            joined.append(symbol)
    return tuple(joined)
