"""The changes of `jeton audit` that alter no stated behaviour, by question, with the reason."""

EQUIVALENT = {
    "learn_merges": {
        "top = max(totals.values(), default=1)": "It is below 2 all the same.",
        "top = max(totals.values(), default=-1)": "It is below 2 all the same.",
        (
            "rows = [(join_pair(s, winner) if winner[1] in s else s, weight) for s, weight in rows]"
        ): ("Either symbol serves the shortcut."),
        (
            "rows = [(join_pair(s, winner) if winner[-1] in s else s, weight) for "
            "s, weight in rows]"
        ): ("Either symbol serves the shortcut."),
    },
    "cut_tokens": {
        "return [i for i, following in enumerate(tokens[1:]) if 0x80 <= following[0] <= 192]": (
            "UTF-8 has no byte 192."
        ),
    },
}
