"""The ready models in lab 3's data are what the lab says they are.

After editing a text, run this file with JETON_REWRITE_DATA=1 to write them again.
"""

import json
import os
from collections import Counter
from pathlib import Path

import pytest
from tokenizers import Tokenizer, models, trainers

DATA = Path(__file__).parents[2] / "source" / "lab3_subwords" / "data"
SIZE = 600


def wordpiece(lab):
    words = lab.TALE_WORDS
    pieces = ["[UNK]", *sorted({piece for word in words for piece in lab.spell(word)})]
    merges = lab.train_wordpiece(words, SIZE - len(pieces))
    return pieces + [left + right.removeprefix("##") for left, right in merges]


def unigram(lab):
    return lab.train_unigram(Counter("▁" + word for word in lab.TALE_WORDS), SIZE)[-1]


def bpe(lab):
    """Trained by the library, with each byte written as the Latin-1 character of that number."""
    tokenizer = Tokenizer(models.BPE())
    trainer = trainers.BpeTrainer(
        vocab_size=SIZE, initial_alphabet=[chr(byte) for byte in range(256)], show_progress=False
    )
    words = [f" {word}".encode().decode("latin-1") for word in lab.TALE_WORDS]
    tokenizer.train_from_iterator(words, trainer)
    merges = json.loads(tokenizer.to_str())["model"]["merges"]
    return [[list(token.encode("latin-1")) for token in pair] for pair in merges]


def substrings(lab):
    words = {*lab.TALE_WORDS, *lab.NEWS_WORDS, *lab.SENTENCE.split(), "chantait", "marchand"}
    marked = ["▁" + word for word in words]
    return {w[i:j] for w in marked for i in range(len(w)) for j in range(i + 1, len(w) + 1)}


def bert_excerpt(lab):
    wanted = substrings(lab) | {"[UNK]"}
    vocab = lab.labkit.tokenizer_json(lab.BERT)["model"]["vocab"]
    return {piece: i for piece, i in vocab.items() if piece.removeprefix("##") in wanted}


def xlmr_excerpt(lab):
    wanted = substrings(lab)
    vocab = lab.labkit.tokenizer_json(lab.XLMR)["model"]["vocab"]
    return {piece: score for piece, score in vocab if piece in wanted}


@pytest.mark.parametrize("build", [wordpiece, unigram, bpe, bert_excerpt, xlmr_excerpt])
def test_a_ready_model_can_be_built_again(solution, build):
    built, path = build(solution("lab3_subwords")), DATA / f"{build.__name__}.json"
    if os.environ.get("JETON_REWRITE_DATA"):
        path.write_text(json.dumps(built, ensure_ascii=False) + "\n", encoding="utf-8")
    assert json.loads(path.read_text(encoding="utf-8")) == built


def test_the_three_small_tokenizers_have_the_same_size(solution):
    lab = solution("lab3_subwords")
    assert len(lab.WORDPIECE_VOCAB) == len(lab.TALE_SCORES) == 256 + len(lab.BPE_RANKS) == SIZE
