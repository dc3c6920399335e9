"""One mistake costs once: what follows from a student's own functions, if these do real work."""

from contextlib import suppress

from jeton.grading.checks import StudentFailure, expect, imported, same, shaped

END = "</w>"
MERGES = list[tuple[str, str]]


def attempt(function, *args):
    """What the student's code leads to, or None if it fails on the way."""
    with suppress(StudentFailure):
        return function(*args)
    return None


def expect_reported(student, name, right, own=None, known=None):
    """The variable `name` is `right`, or it is what `own()` gives. Returns its value.

    `known` lists, for each mistake, the values that it can give.
    """
    got = getattr(student, name)
    if same(got, right):
        return got
    follows = attempt(own) if own else None
    if follows is None or not same(got, follows):
        seen = {m: got for m, values in (known or {}).items() if any(same(got, v) for v in values)}
        expect(got, right, about=name, known=seen)
    return got


def are_learned_from(merges, words, n):
    """Whether these are about `n` merges, mostly distinct, of pieces that the words do contain."""
    texts = "".join(word + END for word in words), "".join(words)
    return (
        abs(len(merges) - n) <= 1
        and 2 * len(set(merges)) > n
        and all(a and b and any(a + b in text for text in texts) for a, b in merges)
    )


def own_merges(student, words, n):
    """The merges of the student's trainer, unless it does not learn from what it is given."""
    merges = shaped(student.train_bpe(words, n), MERGES)
    other = ["νόμος", "δρόμος", "τόμος", "νόμος"]
    learns = are_learned_from(shaped(student.train_bpe(other, 2), MERGES), other, 2)
    return merges if learns and are_learned_from(merges, words, n) else None


def own_token_count(student, lesson_words, document):
    """The student's own BPE-60 count, if their tokenizer merges and loses no text.

    Their `count_tokens` may be wrong too, provided that its result depends on the encoder.
    """
    merges = own_merges(student, lesson_words, 60)
    if merges is None:
        return None
    encode = shaped(student.make_bpe(merges), tuple[object, object])[0]
    words = sorted(set(document))
    encoded = shaped(imported(student, "builtins").map(encode, words), list[list[str]])
    if ["".join(tokens).removesuffix(END) for tokens in encoded] != words:
        return None
    if sum(map(len, encoded)) >= sum(map(len, words)):
        return None
    count = shaped(student.count_tokens(document, encode), int)
    unmerged = shaped(student.make_bpe([]), tuple[object, object])[0]
    return count if 0 < count < shaped(student.count_tokens(document, unmerged), int) else None


def own_chunks(function, right, *args):
    """What the student's function gives, if it is off by no more than a rounding."""
    chunks = shaped(function(*args), float)
    return chunks if abs(chunks - right) <= 1 else None
