"""Whether an encoder is the student's own.

Cut-down vocabularies defeat a ready-made tokenizer, but not a library model built from the very
vocabulary that is passed in. So a check that has passed profiles one more call.
"""

import re

from jeton.grading.checks import agree, fail, functions_run

# Only encoding counts: to ask a tokenizer for its `unk_token`, say, is no offence.
LIBRARY = re.compile(
    r"-packages/(tokenizers|transformers)/\S+ (tokenize|encode)$"
    r"|<method '(tokenize|encode\w*)' of 'tokenizers\."
)


def refuse_library(student, name, *arguments):
    """Fail if the function `name` has `tokenizers` or `transformers` encode anything.

    Give it arguments that the check has already tried, so that the call itself cannot fail.
    """
    if any(map(LIBRARY.search, functions_run(getattr(student, name), *arguments))):
        fail("{call} has the library do the encoding.", mistake="library_encoder")


def agree_unaided(student, reference, name, cases):
    """Expect the reference's results from the function `name`, without the library's help."""
    agree(getattr(student, name), getattr(reference, name), cases, shrink=0)
    refuse_library(student, name, *cases[0])
