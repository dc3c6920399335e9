"""Lab 1's trainer and encoder follow the notebook's rules on any words."""

from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

END = "</w>"
corpora = st.lists(st.text("aabé’œ", min_size=1, max_size=7), max_size=25)
any_word = st.text(st.characters(categories=["L", "N"]) | st.sampled_from("abw’-"), min_size=1)


@pytest.fixture(scope="module")
def lab(solution):
    return solution("lab1_bpe", variant=0)


@pytest.fixture(scope="module")
def book(lab, shared):
    return lab.split_words(shared("corpora/voltaire_candide.txt").read_text(encoding="utf-8"))


def replay(lab, words, merges, n_merges):
    """Check each merge against the rules, with none of the lab's code but its encoder."""
    rows = Counter("  ".join(["", *word, END, ""]) for word in words)
    for step in range(n_merges):
        counts = Counter()
        for row, times in rows.items():
            for pair in pairwise(row.split()):
                counts[pair] += times
        top, best = max(((n, pair) for pair, n in counts.items()), default=(0, None))
        if top < 2:
            assert len(merges) == step
            break
        assert merges[step] == best
        apart, joined = f" {best[0]}  {best[1]} ", f" {best[0]}{best[1]} "
        rows = {row.replace(apart, joined): times for row, times in rows.items()}
    assert len(merges) <= n_merges
    encode, _ = lab.make_bpe(merges)
    assert [encode(word) for word in dict.fromkeys(words)] == [row.split() for row in rows]


@given(words=corpora, n_merges=st.integers(0, 30))
def test_training_follows_the_rules_and_encoding_repeats_it(lab, words, n_merges):
    replay(lab, words, lab.train_bpe(words, n_merges), n_merges)


@given(words=corpora, n_merges=st.integers(0, 15))
def test_merges_depend_neither_on_word_order_nor_on_later_merges(lab, words, n_merges):
    assert lab.train_bpe(words, n_merges) == lab.train_bpe(sorted(words), 30)[:n_merges]


@given(words=corpora, text=st.lists(any_word, max_size=5))
def test_any_words_come_back(lab, words, text):
    encode, decode = lab.make_bpe(lab.train_bpe(words, 20))
    assert decode([token for word in text + words for token in encode(word)]) == " ".join(
        text + words
    )


@settings(max_examples=10)
@given(start=st.integers(0, 30_000), length=st.integers(50, 400))
def test_passages_of_a_book_follow_the_rules(lab, book, start, length):
    words = book[start : start + length]
    replay(lab, words, lab.train_bpe(words, 40), 40)


def test_a_whole_book_follows_the_rules_and_comes_back(lab, book):
    merges = lab.train_bpe(book, 25)
    replay(lab, book, merges, 25)
    encode, decode = lab.make_bpe(merges)
    tokens = {word: encode(word) for word in set(book)}
    assert decode([token for word in book for token in tokens[word]]) == " ".join(book)


def test_words_keep_ligatures_and_both_apostrophes(lab):
    text = "L’ŒUF d'E\u0301lise, -- peut-être 3,14_x !"
    assert lab.split_words(text) == ["l’œuf", "d'élise", "peut-être", "3", "14", "x"]
