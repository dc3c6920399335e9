"""The three reports on numbers, each by tokenizer and then by string."""

from jeton.grading.checks import same, shaped

from .following import attempt

PIECES = dict[str, dict[str, list[str]]]


def each(report, function):
    """A report of the same shape, with `function(name, text, value)` for each value."""
    return {
        name: {text: function(name, text, value) for text, value in entry.items()}
        for name, entry in report.items()
    }


class Numbers:
    """The right reports, and what the usual slips make of them."""

    def __init__(self, reference):
        tokenizers = reference.real_tokenizers
        self.pieces, self.counts = reference.number_pieces, reference.number_counts
        self.decoded = reference.number_decoded
        added = {name: t.num_special_tokens_to_add() for name, t in tokenizers.items()}
        self.counts_with_specials = each(self.counts, lambda name, _, n: n + added[name])
        self.specials = {s for t in tokenizers.values() for s in t.all_special_tokens}

    def has_specials(self, student):
        """Whether the student's pieces are wrong only by holding special tokens."""
        got = attempt(lambda: shaped(student.number_pieces, PIECES)) or {}
        bare = each(got, lambda _, __, pieces: [p for p in pieces if p not in self.specials])
        return bare == self.pieces and got != self.pieces

    def own_pieces(self, student):
        """The student's pieces if they come from the tokenizers, however they are spelled."""
        got = attempt(lambda: shaped(student.number_pieces, dict[str, dict[str, list]])) or {}
        lengths = each(got, lambda _, __, pieces: len(pieces))
        real = lengths in (self.counts, self.counts_with_specials) or self.has_specials(student)
        return got if real else None

    def specials_were_charged(self, student):
        counts = attempt(lambda: student.number_counts)
        counted = not same(counts, self.counts) and same(counts, self.counts_with_specials)
        return counted or self.has_specials(student)

    def without_specials(self, text):
        for special in self.specials:
            text = text.replace(special, "")
        return text.strip()
