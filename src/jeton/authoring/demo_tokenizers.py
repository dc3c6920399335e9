"""Train small stand-in tokenizers, for a demo that cannot reach the Hugging Face hub.

Each has the algorithm and file layout of the real one, but a vocabulary learned from the course's
texts. All come from the library's BPE trainer, since its other trainers differ from run to run.
"""

import json
import math
import string
from collections import Counter
from pathlib import Path

from tokenizers import (
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)

from jeton.authoring.pins import STAND_IN_MARK
from jeton.course.files import write_file

_SPACE = "▁"
_END = "<|endoftext|>"


def write_stand_in(name: str, texts: list[str], folder: Path) -> None:
    """Train the stand-in for the hub's tokenizer `name`, and save it in `folder`."""
    family = name.casefold()
    if "xlm" in family:
        tokenizer = _unigram(texts)
        roles = {"unk_token": "<unk>", "bos_token": "<s>", "eos_token": "</s>"}
    elif "bert" in family:
        tokenizer = _wordpiece(texts)
        roles = {"unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]"}
    else:
        tokenizer, roles = _byte_level(texts, "gpt2" not in family), {"eos_token": _END}
    content = json.loads(tokenizer.to_str())
    if "merges" in (model := content["model"]):  # Students read this file: lay it out as GPT-2's.
        model["merges"] = [" ".join(pair) for pair in model["merges"]]
        model["vocab"][_END] = tokenizer.token_to_id(_END)
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", **roles}
    write_file(folder / "tokenizer.json", json.dumps(content, ensure_ascii=False))
    write_file(folder / "tokenizer_config.json", json.dumps(settings))
    write_file(folder / STAND_IN_MARK, f"Trained by `jeton demo`. This is not {name}.\n")


def _train(tokenizer: Tokenizer, texts: list[str], size: int, alphabet: list[str]) -> None:
    trainer = trainers.BpeTrainer(
        vocab_size=size, min_frequency=2, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(texts, trainer)


def _byte_level(texts: list[str], single_digits: bool) -> Tokenizer:
    """Return a tokenizer like GPT-2's: 256 bytes, a token for each merge, then end of text."""
    tokenizer = Tokenizer(models.BPE())
    digits = [pre_tokenizers.Digits(individual_digits=True)] if single_digits else []
    spelling = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([*digits, spelling]) if digits else spelling
    tokenizer.decoder = decoders.ByteLevel()
    _train(tokenizer, texts, 4000 if single_digits else 3000, pre_tokenizers.ByteLevel.alphabet())
    tokenizer.add_special_tokens([_END])
    return tokenizer


def _pieces(texts: list[str]) -> dict[str, int]:
    """Return BPE pieces of words, each with its count plus one. A `▁` marks a word's start."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.normalizer = normalizers.NFKC()
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    words = [word for text in texts for word in text.split()]
    _train(tokenizer, words, 4000, list(string.ascii_letters + string.digits + string.punctuation))
    counts = Counter(token for word in words for token in tokenizer.encode(word).tokens)
    return {piece: counts[piece] + 1 for piece in sorted(tokenizer.get_vocab())}


def _unigram(texts: list[str]) -> Tokenizer:
    """Return a tokenizer like XLM-R's: scored pieces, between `<s>` and `</s>`."""
    special, pieces = ["<s>", "<pad>", "</s>", "<unk>"], _pieces(texts)
    total = sum(pieces.values())
    scores = [(piece, math.log(count / total)) for piece, count in pieces.items()]
    tokenizer = Tokenizer(models.Unigram([(token, 0.0) for token in special] + scores, 3, False))
    tokenizer.normalizer = normalizers.NFKC()
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    )
    tokenizer.decoder = decoders.Metaspace()
    return _add_special_tokens(tokenizer, special, "<s>", "</s>")


def _wordpiece(texts: list[str]) -> Tokenizer:
    """Return a tokenizer like BERT's: `##` continues a word, between `[CLS]` and `[SEP]`."""
    special, pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"], _pieces(texts).keys() - {_SPACE}
    spelled = {p[1:] if p.startswith(_SPACE) else f"##{p}" for p in pieces}
    tokens = special + sorted(spelled | {piece for piece in pieces if len(piece) == 1})
    vocab = {token: number for number, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.WordPiece(vocab, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()
    return _add_special_tokens(tokenizer, special, "[CLS]", "[SEP]")


def _add_special_tokens(
    tokenizer: Tokenizer, special: list[str], first: str, last: str
) -> Tokenizer:
    """Add the special tokens, and put `first` and `last` around each encoded text."""
    tokenizer.add_special_tokens(special)
    tokenizer.post_processor = processors.TemplateProcessing(
        single=f"{first} $A {last}",
        special_tokens=[(token, special.index(token)) for token in (first, last)],
    )
    return tokenizer
