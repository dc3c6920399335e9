"""Words and cut-down vocabularies that no visible cell shows."""

import random

WORDS = [
    *["mer", "Noël", "œufs", "cœur", "Épluchez", "maraîchère", "stationnement", "photographies"],
    *["microscopique", "températures", "marchandises", "tranquillement", "connaissait", "400"],
    *["coquillages", "bibliothèque", "parfaitement", "Honorine", "l’été", "18,5", "terminaisons"],
]


def cut_down(vocabulary, word):
    """The entries that can occur in a word, less a third of the long ones, in a new order.

    The library's tokenizer, which has them all, then gives other pieces.
    """
    rng = random.Random(word)
    parts = {word[i:j] for j in range(len(word) + 1) for i in range(j)}
    pieces = sorted(vocabulary.keys() & (parts | {"##" + part for part in parts}))
    rng.shuffle(pieces)
    return {
        piece: vocabulary[piece]
        for piece in pieces
        if len(piece.removeprefix("##")) == 1 or rng.random() > 1 / 3
    }


def numbered(*pieces):
    """A WordPiece vocabulary whose unknown token has an id that nobody would guess."""
    return {piece: 11 + i for i, piece in enumerate([*pieces, "[UNK]"])}


def scores(characters, **pieces):
    """A Unigram model with whole scores, so that ties are exact. Characters score -5."""
    return dict.fromkeys(characters, -5.0) | {piece: float(s) for piece, s in pieces.items()}


def ranked(*pairs):
    """BPE ranks from pairs written as "a b"."""
    return {tuple(pair.encode().split()): rank for rank, pair in enumerate(pairs)}
