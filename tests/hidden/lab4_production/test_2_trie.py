"""Part 2: the trie. The walk is given the reference's trie, not the student's."""

from jeton.grading.checks import agree, check

VOCAB = {"a": 5, "an": 3, "ancre": 8, "n": 0, "œ": 1, "œuf": 2, "œufs frais": 7}


@check("build_trie", points=0.5, hint='One node a character, and the id under the key "".')
def test_tokens_that_share_a_start(student, reference):
    vocabs = [{"a": 4}, {"ou": 7, "or": 0}, {"œil": 3, "une": 1, "œuf": 2}]
    agree(student.build_trie, reference.build_trie, [(vocab,) for vocab in vocabs], shrink=0)


@check("build_trie", points=0.5, hint="A node can end one token and lead on to another.")
def test_tokens_inside_tokens(student, reference):
    vocabs = [{"a": 1, "an": 2}, {"an": 2, "a": 1}, dict(reversed(VOCAB.items()))]
    agree(student.build_trie, reference.build_trie, [(vocab,) for vocab in vocabs], shrink=0)


def expect_matches(student, reference, cases):
    small, large = reference.build_trie({"a": 5, "an": 3}), reference.build_trie(VOCAB)
    cases = [(trie, text, start) for trie in (small, large) for text, start in cases]
    agree(student.longest_match, reference.longest_match, cases)


@check("longest_match", points=0.5, hint="Return the longest token's id and its end in the text.")
def test_longest_token(student, reference):
    cases = [("a", 0), ("an", 0), ("ans", 0), ("van", 1), ("van", 0), ("an", 2), ("un", 1)]
    expect_matches(student, reference, [*cases, ("une ancre", 4), ("axn", 0)])


@check("longest_match", points=0.5, hint="When the walk ends, answer with the last token passed.")
def test_walks_that_go_too_far(student, reference):
    trie = reference.build_trie({"cœur": 1, "c": 6, "sel": 2})
    cases = [(trie, "cœ", 0), (trie, "cœlacanthe", 0), (trie, "sec", 0), (trie, "se", 0)]
    agree(student.longest_match, reference.longest_match, cases)
