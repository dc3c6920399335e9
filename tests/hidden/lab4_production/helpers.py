"""Inputs for the checks, and small tokenizers that live in a notebook's process."""

import random
from contextlib import contextmanager, suppress

from jeton.grading.checks import StudentFailure, imported
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors


def compounds(seed, n_words, n_stems):
    """Distinct words made of two stems. No letter doubles and no stem repeats a pair."""
    rng = random.Random(seed)
    heads = ["".join(rng.sample("abcdeéfghijkl", 5)) for _ in range(n_stems)]
    tails = ["".join(rng.sample("mnoœpqrstuvxz", 5)) for _ in range(n_stems)]
    words = (heads[i % n_stems] + rng.choice(tails) for i in range(n_words))
    return list(dict.fromkeys(words))


def byte_tokenizer(template="$A", specials=(), prefix_space=False, merges=()):
    """The JSON of a byte-level tokenizer whose special tokens have the last ids."""
    tokens = sorted(pre_tokenizers.ByteLevel.alphabet()) + [left + right for left, right in merges]
    tokenizer = Tokenizer(models.BPE({token: i for i, token in enumerate(tokens)}, list(merges)))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=prefix_space)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(list(specials))
    if template != "$A":
        ids = [(token, tokenizer.token_to_id(token)) for token in specials]
        tokenizer.post_processor = processors.TemplateProcessing(template, special_tokens=ids)
    return tokenizer.to_str()


def backend(notebook, content):
    """A `tokenizers.Tokenizer` in the notebook's process."""
    return imported(notebook, "tokenizers").Tokenizer.from_str(content)


def wrapped(notebook, content):
    """A `transformers` tokenizer in the notebook's process."""
    wrapper = imported(notebook, "transformers").PreTrainedTokenizerFast
    return wrapper(tokenizer_object=backend(notebook, content))


def real(notebook, name):
    """One of the cohort's tokenizers, in the notebook's process."""
    return imported(notebook, "labkit").tokenizer(name)


@contextmanager
def without_library(student):
    """Take away the two methods through which `tokenizers` trains anything."""
    assign = imported(student, "builtins").setattr
    owner = imported(student, "tokenizers").Tokenizer
    methods = {name: getattr(owner, name) for name in ("train", "train_from_iterator")}
    for name in methods:
        assign(owner, name, None)
    try:
        yield
    finally:
        with suppress(StudentFailure):  # A process that was replaced has its methods again.
            for name, method in methods.items():
                assign(owner, name, method)
