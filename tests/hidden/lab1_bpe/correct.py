"""Correct answers to lab 1 in other styles than the solution's."""

from jeton.grading.answers import Correct

NAIVE = {
    "word_tokens_answer": """
def word_tokens(words, vocabulary):
    result = []
    for word in words:
        if word in vocabulary:
            result.append(word)
        else:
            result.append("<unk>")
    return result
""",
    "char_tokens_answer": """
def char_tokens(word):
    return list(word) + ["</w>"]
""",
    "count_pairs_answer": """
def count_pairs(corpus):
    counts = {}
    for word in corpus:
        for i in range(len(word) - 1):
            pair = (word[i], word[i + 1])
            if pair not in counts:
                counts[pair] = 0
            counts[pair] += corpus[word]
    return counts
""",
    "merge_pair_answer": """
def merge_pair(symbols, pair):
    result = []
    i = 0
    n = len(symbols)
    while i < n:
        if symbols[i] == pair[0] and i + 1 < n and symbols[i + 1] == pair[1]:
            result.append(pair[0] + pair[1])
            i += 2
        else:
            result.append(symbols[i])
            i += 1
    return result
""",
    "train_bpe_answer": """
def train_bpe(words, n_merges):
    text = [char_tokens(word) for word in words]
    merges = []
    while len(merges) < n_merges:
        counts = {}
        for word in text:
            for i in range(len(word) - 1):
                pair = (word[i], word[i + 1])
                counts[pair] = counts.get(pair, 0) + 1
        best = None
        for pair in counts:
            if best is None or counts[pair] > counts[best]:
                best = pair
            elif counts[pair] == counts[best] and pair > best:
                best = pair
        if best is None or counts[best] == 1:
            break
        merges.append(best)
        text = [merge_pair(word, best) for word in text]
    return merges
""",
    "make_bpe_answer": """
def make_bpe(merges):
    def encode(word):
        symbols = char_tokens(word)
        for pair in merges:
            if pair[0] in symbols:
                symbols = merge_pair(symbols, pair)
        return symbols

    def decode(tokens):
        text = ""
        for token in tokens:
            text = text + token.replace("</w>", " ")
        return text.strip()

    return encode, decode
""",
    "count_tokens_answer": """
def count_tokens(words, encode):
    total = 0
    for word in words:
        total = total + len(encode(word))
    return total
""",
    "n_chunks_answer": """
def n_chunks(n_tokens, size):
    if n_tokens % size == 0:
        return n_tokens // size
    return n_tokens // size + 1
""",
    "estimate_chunks_answer": """
def estimate_chunks(n_words, tokens_per_word, size):
    return n_chunks(n_words * tokens_per_word, size)
""",
}

LIBRARIES = {
    "count_pairs_answer": """
from collections import defaultdict
from itertools import pairwise

def count_pairs(corpus):
    counts = defaultdict(int)
    for word, frequency in corpus.items():
        for pair in pairwise(word):
            counts[pair] += frequency
    return counts
""",
    "merge_pair_answer": r"""
def merge_pair(symbols, pair):
    if pair[0] not in symbols:
        return symbols
    pattern = r"(?<!\S)" + re.escape(" ".join(pair)) + r"(?!\S)"
    return tuple(re.sub(pattern, lambda _: "".join(pair), " ".join(symbols)).split())
""",
    "train_bpe_answer": """
def train_bpe(words, n_merges):
    corpus = Counter(map(char_tokens, words))
    merges = []
    while len(merges) < n_merges and (counts := count_pairs(corpus)):
        count, pair = max(zip(counts.values(), counts))
        if count == 1:
            break
        merges.append(list(pair))
        corpus = {merge_pair(word, pair): n for word, n in corpus.items()}
    return merges
""",
    "make_bpe_answer": """
class Bpe:
    def __init__(self, merges):
        self.merges = [tuple(merge) for merge in merges]

    def encode(self, word):
        symbols = char_tokens(word)
        for merge in self.merges:
            symbols = merge_pair(symbols, merge)
        return symbols

    def decode(self, tokens):
        return " ".join("".join(tokens).split(END)[:-1])

def make_bpe(merges):
    bpe = Bpe(merges)
    return bpe.encode, bpe.decode
""",
    "count_tokens_answer": """
import numpy as np

def count_tokens(words, encode):
    return np.sum([n * len(encode(word)) for word, n in Counter(words).items()])
""",
    "n_chunks_answer": """
def n_chunks(n_tokens, size):
    return np.ceil(n_tokens / size)
""",
    "estimate_chunks_answer": """
def estimate_chunks(n_words, tokens_per_word, size):
    return math.ceil(tokens_per_word / size * n_words)
""",
}

OTHER_REPORTS = {
    "by_hand_answer": """
rows = [(list(word) + [END], times) for word, times in tiny_corpus.items()]
hand_merges = []
for step in range(3):
    ticks = Counter()
    for row, times in rows:
        for i in range(len(row) - 1):
            ticks[row[i], row[i + 1]] += times
    a, b = sorted(ticks, key=lambda pair: (ticks[pair], pair))[-1]
    hand_merges.append([a, b])
    for row, times in rows:
        for i in range(len(row)):
            if row[i : i + 2] == [a, b]:
                row[i : i + 2] = [a + b]
""",
    "new_corpus_answer": """
my_merges = train_bpe(my_words, 30)[:18]
shared_merges = sorted(set(my_merges) & set(lesson_merges[:18]), key=my_merges.index)
le_rank = [a + b for a, b in train_bpe(my_words, 120)].index(my_symbol) + 1
""",
    "numbers_answer": """
def report(measure):
    return {n: {s: measure(t, s) for s in number_texts} for n, t in real_tokenizers.items()}

number_pieces = report(lambda t, s: t.tokenize(s))
number_counts = report(lambda t, s: len(t(s, add_special_tokens=False)["input_ids"]))
number_decoded = report(lambda t, s: t.decode(t.encode(s), skip_special_tokens=True))
""",
    "estimates_real_answer": "real_estimate = math.ceil(1000 * real_rate / chunk_size)",
    "estimates_answer": "bpe_estimate = math.ceil(1000 * bpe_rate / chunk_size)",
    "word_budget_answer": """
word_token_count = 1000
word_chunks = len(range(0, 1000, chunk_size))
unknown_count = sum(word not in word_vocabulary for word in document)
""",
    "bpe_budget_answer": """
all_tokens = [token for word in document for token in encode_60(word)]
bpe_token_count = len(all_tokens)
bpe_chunks = len([all_tokens[i : i + chunk_size] for i in range(0, len(all_tokens), chunk_size)])
""",
    "real_budget_answer": """
real_token_count = len(main_tokenizer.tokenize(" ".join(document)))
real_chunks = math.ceil(real_token_count / chunk_size)
""",
}

CORRECT = [
    Correct("naive", cells=NAIVE),
    Correct("with_libraries", cells=LIBRARIES),
    Correct("other_reports", cells=OTHER_REPORTS),
]
