from jeton.grading.checks import agree, check, expect


@check("split", points=1, hint="Any run of white space parts two words.")
def test_white_space(student, reference):
    agree(student.split, reference.split, [("a  b",), ("a\nb c ",), ("",)])


@check("split", points=1, hint="Mind the capitals.")
def test_lower_case(student):
    assert student.split("Le Chat") == ["le", "chat"]


@check("count", points=2, uses=["split"])
def test_different_words(student):
    expect(student.count("chat"), 1)
    expect(student.count("Le chat le chien"), 3)


@check("n_chunks", points=1)
def test_partly_filled_chunk(student):
    expect(student.n_chunks(7, 3), 3)


@check("n_chunks", points=1)
def test_exact_multiple(student):
    expect(student.n_chunks(6, 3), 2)


@check("my_length", points=2)
def test_reported_length(student, reference):
    words = len(reference.MY_TEXT.split())
    expect(student.my_length, reference.my_length, known={"words_counted": words})
