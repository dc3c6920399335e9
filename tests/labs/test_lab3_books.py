"""Lab 3's encoders give the real models' ids over whole books."""

from collections import Counter

import pytest
from tokenizers import Tokenizer

VERNE, CANDIDE, AVARE = "verne_tour_du_monde", "voltaire_candide", "moliere_avare"


def words_of(library, text):
    """The words that the library hands to its model."""
    normal = library.normalizer.normalize_str(text)
    return [word for word, _ in library.pre_tokenizer.pre_tokenize_str(normal)]


def test_wordpiece_gives_berts_ids(solution, shared):
    lab = solution("lab3_subwords")
    library = Tokenizer.from_file(str(lab.labkit.tokenizer_folder(lab.BERT) / "tokenizer.json"))
    vocab, text = library.get_vocab(), shared(f"corpora/{VERNE}.txt").read_text(encoding="utf-8")
    text += " tempête🌊 l’été " + "a" * 100 + " " + "a" * 101
    words = words_of(library, text)
    ids = {word: lab.encode_wordpiece(word, vocab) for word in set(words)}
    want = library.encode(text, add_special_tokens=False).ids
    assert len(want) > 100_000
    assert [i for word in words for i in ids[word]] == want


def tied(word, logp):
    """Whether several splits of the word share the best score."""
    best = [(0.0, 1)]
    for end in range(1, len(word) + 1):
        ways = Counter()
        for start, (score, n) in enumerate(best):
            if word[start:end] in logp:
                ways[score + logp[word[start:end]]] += n
        best.append(max(ways.items()))
    return best[-1][1] > 1


def test_viterbi_gives_xlmrs_ids(solution, shared):
    """Every id agrees, exact ties included.

    A tie comes from the same pieces in another order, in a run of dots or dashes: `.` `...`
    against `...` `.`. The scores are 32-bit floats, so their 64-bit sums are exact in any order,
    and the library too keeps the longest last piece.
    """
    lab = solution("lab3_subwords")
    library = lab.labkit.tokenizer(lab.XLMR).backend_tokenizer
    logp = dict(lab.labkit.tokenizer_json(lab.XLMR)["model"]["vocab"])
    ties = {}
    for book in [CANDIDE, AVARE]:
        text = shared(f"corpora/{book}.txt").read_text(encoding="utf-8")
        words = words_of(library, text)
        ids = {w: [library.token_to_id(p) for p in lab.viterbi(w, logp)] for w in set(words)}
        want = library.encode(text, add_special_tokens=False).ids
        assert [i for word in words for i in ids[word]] == want
        tied_words = {word for word in ids if tied(word, logp)}
        assert all("...." in word or "-----" in word for word in tied_words)
        ties[book] = sum(word in tied_words for word in words)
    assert ties == {CANDIDE: 2, AVARE: 4}


@pytest.mark.parametrize("model", ["BERT", "XLMR"])
def test_the_excerpts_serve_every_passage(solution, model):
    lab = solution("lab3_subwords")
    library = lab.labkit.tokenizer(getattr(lab, model))
    for word in set(lab.NEWS_WORDS):
        if model == "BERT":
            got = library.convert_ids_to_tokens(lab.encode_wordpiece(word, lab.BERT_VOCAB))
        else:
            got = lab.viterbi("▁" + word, lab.XLMR_SCORES)
        assert got == library.tokenize(word)
