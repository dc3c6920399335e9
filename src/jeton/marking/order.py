"""An order for written answers in which similar ones follow each other."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

_WORDS = 1000


def similar_first(texts: Sequence[str]) -> list[str]:
    """A chain from each text to the nearest that is left, by the cosine of their weighted words.

    >>> similar_first(["red fox", "blue sea", "red fox cub", "deep blue sea"])
    ['red fox', 'red fox cub', 'blue sea', 'deep blue sea']
    """
    bags = [sorted(set(re.findall(r"\w+", text.casefold()))) for text in texts]
    counts = Counter(word for bag in bags for word in bag)
    columns = {word: place for place, (word, _) in enumerate(counts.most_common(_WORDS))}
    vectors = np.zeros((len(texts), len(columns)), dtype=np.float32)
    for place, bag in enumerate(bags):
        vectors[place, [columns[word] for word in bag if word in columns]] = 1
    vectors *= np.log((1 + len(texts)) / np.array([counts[word] for word in columns]))
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    likeness = vectors @ vectors.T
    used = np.zeros(len(texts), dtype=np.float32)
    chain, place = [], 0
    for _ in texts:
        chain.append(texts[place])
        used[place] = -np.inf
        place = int(np.argmax(likeness[place] + used))
    return chain
