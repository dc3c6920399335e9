"""Lab 1's solution gives figures that were worked out elsewhere."""

import json

import pytest
from labs.qwen import build_qwen


@pytest.fixture(scope="module")
def lab(solution):
    return solution("lab1_bpe", variant=0)


@pytest.fixture(scope="module")
def figures(shared):
    return json.loads(shared("reference/lab1.json").read_bytes())


@pytest.fixture(scope="module")
def count(lab, figures):
    """Tokens of some words, under the first merges of the outside corpus."""
    merges = lab.train_bpe(figures["words"], 80)
    return lambda words, n: lab.count_tokens(words, lab.make_bpe(merges[:n])[0])


@pytest.fixture(scope="module")
def qwen(once):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(once("qwen", build_qwen))


def thousand(figures):
    return (figures["words"] * 4)[:1000]


def test_the_two_extremes(lab, figures):
    words = figures["words"]
    characters = [symbol for word in words for symbol in lab.char_tokens(word)[:-1]]
    assert len(set(lab.word_tokens(words, set(words)))) == figures["distinct_words"]
    assert (len(characters), len(set(characters))) == (figures["characters"], figures["alphabet"])


def test_merges(lab, figures):
    words = figures["words"]
    assert list(map(list, lab.train_bpe(words, 60))) == figures["first_60_merges"]
    assert len(lab.train_bpe(words, 1000)) == figures["merges_until_no_pair_occurs_twice"]


def test_encoded_words(lab, figures):
    encode, decode = lab.make_bpe(figures["first_60_merges"])
    for word, tokens in figures["encoded_with_60"].items():
        assert (encode(word), decode(tokens)) == (tokens, word)


def test_token_counts(figures, count):
    curve = figures["tokens_by_merges"]
    assert {n: count(figures["words"], int(n)) for n in curve} == curve
    assert sum(count(w, 60) for w in figures["phrases"]["words"]) == figures["phrases"]["bpe_60"]


def test_chunks(lab, figures, count, qwen):
    words = figures["words"]
    tokens = {
        "words": len(words),
        "bpe_20": count(words, 20),
        "bpe_80": count(words, 80),
        "qwen3.5": len(qwen.encode(" ".join(words), add_special_tokens=False)),
    }
    assert {name: lab.n_chunks(n, 128) for name, n in tokens.items()} == figures["chunks_of_128"]


def test_a_thousand_words(lab, figures, count, qwen):
    bpe = count(thousand(figures), 60)
    real = len(qwen.encode(" ".join(thousand(figures)), add_special_tokens=False))
    expected = figures["first_1000_words_of_corpus_repeated"]
    assert expected == {
        "bpe_60_tokens": bpe,
        "bpe_60_chunks_of_256": lab.n_chunks(bpe, 256),
        "qwen3.5_tokens": real,
        "qwen3.5_chunks_of_256": lab.n_chunks(real, 256),
    }
    rate = count(figures["words"], 60) / len(figures["words"])
    assert lab.estimate_chunks(1000, rate, 256) == expected["bpe_60_chunks_of_256"]


def test_qwen(figures, qwen):
    def ids(text):
        return qwen.encode(text, add_special_tokens=False)

    assert figures["qwen3.5"] == {
        "vocab_size": qwen.vocab_size,
        "corpus_tokens": len(ids(" ".join(figures["words"]))),
        "ids": {text: ids(text) for text in figures["qwen3.5"]["ids"]},
    }
    phrases = figures["phrases"]
    assert sum(len(ids(" ".join(words))) for words in phrases["words"]) == phrases["qwen3.5"]


def test_pieces_of_pi(lab, figures):
    pieces = {name: [entry["3.14"], entry["3,14"]] for name, entry in lab.number_pieces.items()}
    assert pieces == figures["pieces_of_3.14_and_3,14"]
