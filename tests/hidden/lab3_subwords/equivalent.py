"""The changes of `jeton audit` that alter no stated behaviour, by question, with the reason."""

EQUIVALENT = {
    "pair_scores": {
        "alone[piece] -= occurrences": "The two signs cancel.",
    },
    "encode_wordpiece": {
        "for end in range(len(word) + 1, start, -1):": "A slice stops at the end of the word.",
        "for end in range(len(word), start - 1, -1):": "No piece is empty.",
    },
    "segmentations": {
        "heads = [word[:size] for size in range(0, len(word) + 1) if word[:size] in logp]": (
            "No piece is empty."
        ),
    },
    "viterbi": {
        "top, cut = -math.inf, 1": "Each character is a piece, so `cut` is always set.",
        "top, cut = -math.inf, -1": "Each character is a piece, so `cut` is always set.",
        "for start in range(end + 1):": "No piece is empty.",
    },
    "sample_unigram": {
        "return rng.choices(options, weights)[-1]": "The list has one item.",
    },
    "encode_dropout": {
        "if pair in ranks and rng.random() > p": "A draw is as good as never exactly `p`.",
    },
}
