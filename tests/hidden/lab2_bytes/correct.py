"""Right answers, written in other ways than the solution."""

from jeton.grading.answers import Correct

BEGINNER = {
    "normalize_answer": r"""
def normalize(text):
    text = text.replace("’", "'")
    text = text.replace("\u00a0", " ")
    text = text.replace("\u202f", " ")
    return unicodedata.normalize("NFC", text)
""",
    "n_tokens_nfd_answer": """
n_tokens_nfd = 0
for one in gpt2.encode(unicodedata.normalize("NFD", NOTICES)):
    n_tokens_nfd = n_tokens_nfd + 1
""",
    "split_french_answer": r"""
def split_french(text):
    pattern = r" ?\p{L}+'| ?\p{L}+’| ?\p{L}+| ?\p{N}+,\p{N}+| ?\p{N}+"
    pattern = pattern + r"| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
    return regex.findall(pattern, text)
""",
    "join_pair_answer": """
def join_pair(symbols, pair):
    new = ()
    k = 0
    while k < len(symbols):
        if k + 1 < len(symbols) and symbols[k] == pair[0] and symbols[k + 1] == pair[1]:
            new = new + (pair[0] + pair[1],)
            k = k + 2
        else:
            new = new + (symbols[k],)
            k = k + 1
    return new
""",
    "learn_merges_answer": """
def learn_merges(pieces, n_merges):
    words = []
    for piece in pieces:
        for repeat in range(pieces[piece]):
            words.append(piece)
    merges = []
    for step in range(n_merges):
        counts = {}
        for word in words:
            for k in range(len(word) - 1):
                if (word[k], word[k + 1]) not in counts:
                    counts[(word[k], word[k + 1])] = 0
                counts[(word[k], word[k + 1])] += 1
        table = sorted([(counts[pair], pair) for pair in counts])
        if len(table) == 0 or table[-1][0] == 1:
            return merges
        merges.append(table[-1][1])
        for k in range(len(words)):
            words[k] = join_pair(words[k], table[-1][1])
    return merges
""",
    "apply_merges_answer": """
def apply_merges(symbols, ranks):
    for pair in ranks:
        symbols = join_pair(symbols, pair)
    return symbols
""",
    "CharTokenizer_answer": """
class CharTokenizer:
    def __init__(self, corpus, vocab_size):
        self.vocab = {"<unk>": 0}
        for character in sorted(corpus):
            if character not in self.vocab:
                self.vocab[character] = len(self.vocab)
        if len(self.vocab) > vocab_size:
            raise ValueError("too small")
        pieces = {}
        for piece in pretokenize(corpus):
            pieces[tuple(piece)] = pieces.get(tuple(piece), 0) + 1
        self.merges = learn_merges(pieces, vocab_size - len(self.vocab))
        for a, b in self.merges:
            self.vocab[a + b] = len(self.vocab)

    def encode(self, text):
        ids = []
        for piece in pretokenize(text):
            for token in apply_merges(tuple(piece), ranks_of(self.merges)):
                if token in self.vocab:
                    ids.append(self.vocab[token])
                else:
                    ids.append(0)
        return ids

    def decode(self, ids):
        text = ""
        for number in ids:
            text = text + list(self.vocab)[number]
        return text
""",
    "n_unknown_answer": "n_unknown = len([c for c in NOTICES if c not in CORPUS])",
    "train_bytes_answer": """
def train_bytes(text, vocab_size):
    if vocab_size <= 255:
        raise ValueError("too small")
    pieces = {}
    for piece in pretokenize(text):
        pieces[byte_symbols(piece)] = pieces.get(byte_symbols(piece), 0) + 1
    vocab = {}
    for number in range(256):
        vocab[bytes([number])] = number
    merges = learn_merges(pieces, vocab_size - len(vocab))
    for pair in merges:
        vocab[pair[0] + pair[1]] = len(vocab)
    return vocab, merges
""",
    "encode_answer": """
def encode(text, vocab, ranks):
    ids = []
    for piece in pretokenize(text):
        for token in apply_merges(byte_symbols(piece), ranks):
            ids = ids + [vocab[token]]
    return ids
""",
    "decode_answer": """
def decode(ids, vocab):
    data = b""
    for number in ids:
        for token in vocab:
            if vocab[token] == number:
                data = data + token
    return data.decode(errors="replace")
""",
    "bytes_per_token_answer": """
ids = encode(NOTICES, my_vocab, my_ranks)
bytes_per_token = round(len(byte_symbols(NOTICES)) / len(ids), 3)
""",
    "cut_tokens_answer": """
def cut_tokens(tokens):
    positions = []
    for k in range(len(tokens)):
        try:
            b"".join(tokens[: k + 1]).decode()
        except UnicodeDecodeError:
            positions.append(k)
    return positions
""",
    "encode_special_answer": """
def encode_special(text, vocab, ranks, specials):
    ids = []
    stretch = ""
    while text != "":
        best = ""
        for special in specials:
            if text.startswith(special) and len(special) > len(best):
                best = special
        if best == "":
            stretch = stretch + text[0]
            text = text[1:]
        else:
            ids = ids + encode(stretch, vocab, ranks) + [specials[best]]
            stretch = ""
            text = text[len(best) :]
    return ids + encode(stretch, vocab, ranks)
""",
    "embed_answer": """
def embed(ids, table):
    rows = np.zeros((len(ids), table.shape[1]))
    for k in range(len(ids)):
        if ids[k] not in range(table.shape[0]):
            raise ValueError("no such row")
        rows[k] = table[ids[k]]
    return rows
""",
    "unspell_answer": """
def unspell(spelling):
    letters = {}
    code = 256
    for b in range(256):
        if 33 <= b <= 126 or 161 <= b <= 172 or 174 <= b <= 255:
            letters[chr(b)] = b
        else:
            letters[chr(code)] = b
            code = code + 1
    return bytes([letters[c] for c in spelling])
""",
    "gpt2_ids_answer": """
def gpt2_ids(text, model):
    vocab = {}
    for spelling in model["vocab"]:
        vocab[unspell(spelling)] = model["vocab"][spelling]
    merges = []
    for line in model["merges"]:
        a, b = line.split()
        merges.append((unspell(a), unspell(b)))
    specials = {"<|endoftext|>": vocab[b"<|endoftext|>"]}
    return encode_special(text, vocab, ranks_of(merges), specials)
""",
}

# Numpy numbers, one occurrence merged at a time, recursion and one-hot vectors.
TERSE = {
    "learn_merges_answer": """
from itertools import pairwise

def learn_merges(pieces, n_merges):
    counts = Counter()
    for piece, n in pieces.items():
        for pair in pairwise(piece):
            counts[pair] += n
    n, best = max(((n, pair) for pair, n in counts.items()), default=(0, None))
    if n < 2 or not n_merges:
        return []
    joined = {join_pair(piece, best): n for piece, n in pieces.items()}
    return [best, *learn_merges(joined, n_merges - 1)]
""",
    "apply_merges_answer": """
def apply_merges(symbols, ranks):
    parts = list(symbols)
    while found := [(ranks[p], i) for i, p in enumerate(zip(parts, parts[1:])) if p in ranks]:
        _, i = min(found)
        parts[i : i + 2] = [parts[i] + parts[i + 1]]
    return tuple(parts)
""",
    "n_unknown_answer": "n_unknown = np.sum(np.array(char_tokenizer.encode(NOTICES)) == 0)",
    "cut_tokens_answer": """
from itertools import accumulate

def cut_tokens(tokens):
    borders = set(accumulate(len(c.encode()) for c in b"".join(tokens).decode()))
    return [i for i, end in enumerate(accumulate(map(len, tokens))) if end not in borders]
""",
    "embed_answer": """
def embed(ids, table):
    if not set(ids) <= set(range(len(table))):
        raise ValueError(ids)
    return np.eye(len(table))[ids] @ table
""",
}

CORRECT = [Correct("beginner", cells=BEGINNER), Correct("terse", cells=TERSE)]
