"""Whether an encoder is the student's own.

Cut-down vocabularies defeat a ready-made tokenizer, but not a library model built from the very
vocabulary that is passed in. So a check that has passed profiles one more call.
"""

import re

from jeton.grading.checks import agree, fail, imported, shaped

# Evaluated in the student's process. It gives the file, line and name of each function that ran.
CALLS = "(profile.runcall(encoder, *arguments), profile.create_stats(), list(profile.stats))[-1]"
# Only encoding counts: to ask a tokenizer for its `unk_token`, say, is no offence.
LIBRARY = re.compile(
    r"-packages/(tokenizers|transformers)/\S+ (tokenize|encode)$"
    r"|<method '(tokenize|encode\w*)' of 'tokenizers\."
)


def refuse_library(student, name, *arguments):
    """Fail if the function `name` has `tokenizers` or `transformers` encode anything.

    Give it arguments that the check has already tried, so that the call itself cannot fail.
    """
    encoder, profile = getattr(student, name), imported(student, "cProfile").Profile()
    names = {"profile": profile, "encoder": encoder, "arguments": arguments}
    calls = shaped(imported(student, "builtins").eval(CALLS, names), list[tuple[str, int, str]])
    if any(LIBRARY.search(f"{file} {function}") for file, _, function in calls):
        encoder(*arguments)  # Feedback shows the last call.
        fail("{call} has the library do the encoding.", mistake="library_encoder")


def agree_unaided(student, reference, name, cases):
    """Expect the reference's results from the function `name`, without the library's help."""
    agree(getattr(student, name), getattr(reference, name), cases)
    refuse_library(student, name, *cases[0])
