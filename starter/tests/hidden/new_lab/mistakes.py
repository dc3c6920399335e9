"""Optional: wrong answers that feedback should name, and other right ones. The gate tries each."""

from jeton.grading.answers import Correct, Mistake

MISTAKES = [
    Mistake(
        "capitals_kept",
        costs=["count_words"],
        hint="Your code keeps the capitals, so one word is counted as several.",
        edits={"word.lower()": "word"},
    ),
    Mistake(
        "all_words_counted",
        costs=["vocabulary"],
        hint="You counted every word. A repeated word enters the vocabulary only once.",
        edits={"len(count_words(my_words))": "len(my_words)"},
    ),
]

WITH_COUNTER = """
from collections import Counter

def count_words(words):
    return Counter(map(str.lower, words))
"""
CORRECT = [Correct("with_counter", cells={"count_words_answer": WITH_COUNTER})]
