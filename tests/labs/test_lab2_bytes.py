"""Lab 2's solution against answers that we did not write."""

import json
import unicodedata

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

END = "<|endoftext|>"
AWKWARD = [
    END,
    "<|",
    "'s",
    "'",
    "’",
    " ",
    "  ",
    "\n",
    "\r\n",
    "\u00a0",
    "é",
    "e\u0301",
    "3,14",
    "🥐",
]


@pytest.fixture(scope="module")
def lab(solution):
    return solution("lab2_bytes", variant=0)


def test_the_trainer_gives_the_merges_of_cs336(lab, shared):
    def read(name):
        return shared(f"corpora/cs336/{name}").read_text(encoding="utf-8")

    lines = read("train-bpe-reference-merges.txt").splitlines()
    tokens = set(json.loads(read("train-bpe-reference-vocab.json"))) - {END}

    vocab, merges = lab.train_bytes(read("corpus.en"), 499)

    assert len(merges) == 243
    assert merges == [tuple(map(lab.unspell, line.split(" "))) for line in lines]
    assert set(vocab) == set(map(lab.unspell, tokens))


@pytest.mark.parametrize("book", ["verne_tour_du_monde.txt", "carroll_alice_en.txt"])
def test_the_encoder_gives_the_ids_of_gpt2_on_a_book(lab, shared, book):
    text = shared(f"corpora/{book}").read_text(encoding="utf-8")
    assert lab.gpt2_ids(text, lab.GPT2_FILE) == lab.gpt2.encode(text)


@given(parts=st.lists(st.sampled_from(AWKWARD) | st.text("abeht .", max_size=5), max_size=12))
@example(parts=["ÃÂ" * 70, " " + "-" * 70])
def test_an_excerpt_of_gpt2_changes_no_id(lab, parts):
    text = "".join(parts)
    assert lab.gpt2_ids(text, lab.gpt2_excerpt(text)) == lab.gpt2.encode(text)


@given(text=st.text())
@example(text="L’e\u0301té \0\ufeff\ufffd\U0010ffff 👩‍👩‍👧\r\n")
def test_any_text_comes_back(lab, text):
    assert lab.decode(lab.encode(text, lab.my_vocab, lab.my_ranks), lab.my_vocab) == text


@given(text=st.text() | st.lists(st.sampled_from(AWKWARD)).map("".join))
def test_the_french_pattern_drops_nothing(lab, text):
    assert "".join(lab.split_french(text)) == text


def test_reported_values_differ_between_variants(solution):
    labs = [solution("lab2_bytes", variant=number) for number in range(8)]
    names = ["n_tokens_nfd", "n_unknown", "bytes_per_token"]
    assert len({tuple(lab[name] for name in names) for lab in labs}) == 8
    for name in names:
        assert len({round(lab[name], 3) for lab in labs}) >= 6, name


@pytest.mark.parametrize("number", range(8))
def test_what_the_lesson_says_holds_in_every_variant(solution, number):
    lab = solution("lab2_bytes", variant=number)
    shown = [left + right for left, right in lab.my_merges[:25] + lab.my_merges[-15:]]
    dose = lab.char_tokenizer.encode("prendre une dose de trois µg")

    assert len(lab.my_merges) == lab.steps[-1]
    assert {"é".encode(), "’".encode(), b"\xe2\x80"} <= set(shown)
    assert lab.char_tokenizer.decode(dose) == "prendre une dose de trois <unk>g"
    assert lab.char_tokenizer.encode("€$🥐") == [0, 0, 0]
    assert len(lab.encode("θάλασσα", lab.my_vocab, lab.my_ranks)) == 14


def test_the_tale_is_long_french_in_nfc(lab):
    tale = lab.labkit.text("imprimerie.txt")
    assert sum(word[0].isalpha() for word in tale.split()) >= 2500
    assert all(mark in tale for mark in ["œ", "’", "É", "2,85"])
    assert unicodedata.is_normalized("NFC", tale + lab.labkit.text("annonces.txt"))
