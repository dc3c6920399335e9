"""The changes of `jeton audit` that alter no stated behaviour, by question, with the reason."""

EQUIVALENT = {
    "by_hand": {
        (
            'paper = [" ".join([*w, END]) for w, times in tiny_corpus.items() for _'
            " in range(times + 1)]"
        ): ("The same three merges are reported."),
        (
            'paper = [" ".join([*w, END]) for w, times in tiny_corpus.items() for _'
            " in range(times - 1)]"
        ): ("The same three merges are reported."),
    },
    "merge_pair": {
        "no return tuple(symbols)": "It is only a shortcut.",
    },
    "train_bpe": {
        "highest = max(tally.values(), default=1)": "It is below 2 all the same.",
        "highest = max(tally.values(), default=-1)": "It is below 2 all the same.",
        "continue": "The rounds that are left find the same count.",
    },
    "new_corpus": {
        "enough = my_merges if my_symbol not in map(''.join, my_merges) "
        "else train_bpe(my_words, 120)": "In the supplied texts, both lists hold `my_symbol`.",
        **{
            'enough = my_merges if my_symbol in map("".join, my_merges) else '
            f"train_bpe(my_words, {size})": "The same rank is reported."
            for size in (119, 121)
        },
        "shared_merges = [merge for merge in my_merges if merge in lesson_merges[:19]]": (
            "The same merges are reported."
        ),
    },
    "real_budget": {
        (
            'real_token_count = len(main_tokenizer.encode(" ".join(document), '
            "add_special_tokens=True))"
        ): ("A main tokenizer that adds no special token gives the same count."),
    },
}
