"""`student` is the notebook being graded, and `reference` is yours, on the same variant."""

from jeton.grading.checks import agree, check, expect


@check("count_words", points=1, hint="A word counts each time that it occurs.")
def test_repeats_are_counted(student, reference):
    cases = [([],), (["sea"],), (["sea", "gull", "sea", "sea"],)]
    agree(student.count_words, reference.count_words, cases, shrink=0)


@check("count_words", points=1, hint="Words that differ only by their capitals are one word.")
def test_capitals_are_ignored(student):
    expect(student.count_words(["Boat", "boat", "BOAT"]), {"boat": 3})


@check("vocabulary", points=1, hint="Count the different words of `my_words`.")
def test_size_of_the_vocabulary(student, reference):
    known = {"all_words_counted": len(reference.my_words)}
    expect(student.vocabulary_size, reference.vocabulary_size, known=known)
