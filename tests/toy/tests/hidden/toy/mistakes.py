from jeton.grading.answers import Correct, Mistake

MISTAKES = [
    Mistake(
        "capitals_kept", ["split"], "Your code keeps capitals.", edits={"word.lower()": "word"}
    ),
    Mistake(
        "floor", ["n_chunks"], "Your code rounds down.", edits={"(n_tokens + size - 1)": "n_tokens"}
    ),
    Mistake(
        "words_counted",
        ["my_length"],
        "You counted words, not characters.",
        edits={"len(MY_TEXT)": "len(MY_TEXT.split())"},
    ),
]
CORRECT = [
    Correct(
        "with_map",
        cells={"split_answer": "def split(text):\n    return list(map(str.lower, text.split()))"},
    )
]
