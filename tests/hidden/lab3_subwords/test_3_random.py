"""Part 3: sampling and dropout. No check depends on how a function uses its generator."""

from jeton.grading.checks import check, expect, fail

from .chances import (
    by_length,
    distance,
    draw,
    dropout_chances,
    fits,
    generator,
    observed,
    split_chances,
)
from .inputs import ranked, scores
from .library import refuse_library

SAMPLING_CASES = [
    ("mer", scores("mer", me=-3, er=-3.25, mer=-9), 1.0),
    ("marée", scores("marée", ma=-1, rée=-12, mar=-4, ée=-2), 0.25),
    ("oui", scores("oui", ou=-30, ui=-3, oui=-1), 0.0),
]
SAMPLING_MISTAKES = [
    "always_the_best",
    "alpha_ignored",
    "uniform_splits",
    "scores_as_weights",
    "piece_by_piece",
]

# The last item says what is tallied: the splits themselves, or only their lengths.
DROPOUT_CASES = [
    ("mer", ranked("e r", "m e", "m er"), 0.4, dict),
    ("hahahahahaha", ranked("h a"), 0.7, by_length),
]
DROPOUT_MISTAKES = ["stops_at_first_drop", "dropped_for_good"]


def judge(function, rng, cases, seen, right, mistaken):
    """Fail unless the draws fit `right`, naming a mistake whose distributions they all fit."""
    if fits(seen, right):
        return
    mistake = next((name for name, chances in mistaken.items() if fits(seen, chances)), None)
    case, got, want = max(zip(cases, seen, right, strict=True), key=lambda c: distance(*c[1:]))
    outcome = max(sorted({*got, *want}), key=lambda o: abs(got.get(o, 0) - want.get(o, 0)))
    function(*case[:3], rng)  # Feedback shows the last call.
    values = {
        "got": round(100 * got.get(outcome, 0)),
        "want": round(100 * want.get(outcome, 0)),
    }
    if isinstance(outcome, int):
        fail(
            "{call} gave {n} tokens {got} times in 100; expected about {want} times.",
            n=outcome,
            mistake=mistake,
            **values,
        )
    fail(
        "{call} gave {split} {got} times in 100; expected about {want} times.",
        split=list(outcome),
        mistake=mistake,
        **values,
    )


def repeatable_draws(student, function, arguments, shape):
    """Forty draws, once they are known to vary and to depend on the generator alone."""
    one, other = generator(student, 5), generator(student, 5)
    draws = draw(student, function, arguments, one, shape, 40)
    if draws != draw(student, function, arguments, other, shape, 40):
        fail(
            "{call} gave different results with two generators of the same seed.",
            mistake=f"global_random_in_{function}",
        )
    if len(set(draws)) == 1:
        fail("{call} gave {split} forty times in a row.", split=list(draws[0]))
    return draws


@check(
    "sample_unigram",
    points=0.5,
    hint="Return one whole split, drawn from rng and nothing else.",
    uses=["segmentations"],
)
def test_samples_spell_the_word(student):
    logp = scores("▁marée", ma=-10, ar=-10, ré=-10, ée=-10)
    for split in repeatable_draws(student, "sample_unigram", ("▁marée", logp, 0.5), list[str]):
        if "".join(split) != "▁marée" or not set(split) <= set(logp):
            fail(
                "{split} does not spell {word} with the given pieces.",
                split=list(split),
                word="▁marée",
            )


@check(
    "sample_unigram",
    points=1,
    hint="A split's chance is proportional to exp(alpha × the sum of its pieces' scores).",
    uses=["segmentations"],
)
def test_splits_come_as_often_as_they_should(student, reference):
    rng = generator(student)
    seen = [observed(student, "sample_unigram", case, rng, list[str]) for case in SAMPLING_CASES]
    models = [(reference.segmentations(word, logp), logp, a) for word, logp, a in SAMPLING_CASES]
    right = [split_chances(*model) for model in models]
    mistaken = {m: [split_chances(*model, m) for model in models] for m in SAMPLING_MISTAKES}
    judge(student.sample_unigram, rng, SAMPLING_CASES, seen, right, mistaken)


@check(
    "encode_dropout",
    points=0.5,
    hint="With p = 0 nothing is dropped: merge the lowest rank first, the leftmost in a tie.",
)
def test_no_dropout_is_plain_bpe(student):
    rng = generator(student)
    inverted = student.encode_dropout("ou", ranked("o u"), 1.0, rng) == [b"ou"]
    known = {"p_keeps": [b"o", b"u"]} if inverted else {}
    expect(student.encode_dropout("ou", ranked("o u"), 0.0, rng), [b"ou"], known=known)
    leftmost = student.encode_dropout("mer", ranked("m e", "e r"), 0.0, rng) == [b"me", b"r"]
    known = {"leftmost_merge": [b"me", b"r"]} if leftmost else {}
    expect(
        student.encode_dropout("mer", ranked("e r", "m e"), 0.0, rng), [b"m", b"er"], known=known
    )
    backwards = dict(reversed(ranked("m e", "e r").items()))
    for word, ranks, want in [
        ("mer", backwards, [b"me", b"r"]),
        ("ooo", ranked("o o"), [b"oo", b"o"]),
        ("bonbons", ranked("o n", "b on", "n s", "bon bon"), [b"bonbon", b"s"]),
        ("", ranked("o u"), []),
    ]:
        expect(student.encode_dropout(word, ranks, 0.0, rng), want)
    refuse_library(student, "encode_dropout", "ou", ranked("o u"), 0.0, rng)


@check("encode_dropout", points=0.25, hint="With p = 1 every token is a single UTF-8 byte.")
def test_full_dropout_gives_bytes(student):
    rng = generator(student)
    for word, ranks in [("œuf", {}), (" où€🌊", ranked("o u") | {(b"\xc3", b"\xb9"): 1})]:
        expect(
            student.encode_dropout(word, ranks, 1.0, rng),
            [bytes([byte]) for byte in word.encode()],
            known={"characters_for_bytes": [c.encode() for c in word]} if not ranks else {},
        )
    refuse_library(student, "encode_dropout", word, ranks, 1.0, rng)


@check(
    "encode_dropout",
    points=0.25,
    hint="The tokens must spell the word, and every draw must come from rng.",
)
def test_every_sample_decodes_back(student):
    word, ranks = " bonbons dorés", ranked("o n", "b on", "o r", "d or", "bon s")
    for tokens in repeatable_draws(student, "encode_dropout", (word, ranks, 0.5), list[bytes]):
        if b"".join(tokens) != word.encode():
            fail("{split} does not spell {word}.", split=list(tokens), word=word)
    refuse_library(student, "encode_dropout", word, ranks, 0.5, generator(student))


@check(
    "encode_dropout",
    points=1,
    hint="In each round, draw afresh for every position, and merge one survivor.",
)
def test_merges_are_dropped_as_often_as_they_should(student):
    rng = generator(student)
    seen = [
        tally(observed(student, "encode_dropout", case, rng, list[bytes]))
        for *case, tally in DROPOUT_CASES
    ]

    def chances(mistake=None):
        return [tally(dropout_chances(*case, mistake)) for *case, tally in DROPOUT_CASES]

    judge(
        student.encode_dropout,
        rng,
        DROPOUT_CASES,
        seen,
        chances(),
        {m: chances(m) for m in DROPOUT_MISTAKES},
    )
    refuse_library(student, "encode_dropout", *DROPOUT_CASES[0][:3], rng)
