"""Correct answers that are written, and draw their random numbers, unlike the solution."""

from jeton.grading.answers import Correct

BEGINNER = {
    "pair_scores_answer": """
def pair_scores(splits):
    piece_count = {}
    pair_count = {}
    for word in splits:
        for i in range(len(word)):
            piece_count[word[i]] = piece_count.get(word[i], 0) + splits[word]
            if i > 0:
                pair = (word[i - 1], word[i])
                pair_count[pair] = pair_count.get(pair, 0) + splits[word]
    result = {}
    for pair in pair_count:
        result[pair] = Fraction(pair_count[pair]) / piece_count[pair[0]] / piece_count[pair[1]]
    return result
""",
    "merge_pieces_answer": """
def merge_pieces(pieces, pair):
    pieces = list(pieces)
    i = 0
    while i < len(pieces) - 1:
        if pieces[i] == pair[0] and pieces[i + 1] == pair[1]:
            pieces[i] = pair[0] + pair[1][2:]
            del pieces[i + 1]
        i = i + 1
    return tuple(pieces)
""",
    "train_wordpiece_answer": """
def train_wordpiece(words, n_merges):
    corpus = [spell(w) for w in words]
    result = []
    for step in range(n_merges):
        splits = {}
        for w in corpus:
            splits[w] = corpus.count(w)
        scores = pair_scores(splits)
        if len(scores) == 0:
            return result
        highest = max(scores.values())
        best = sorted([p for p in scores if scores[p] == highest])[-1]
        result.append(best)
        corpus = [merge_pieces(w, best) for w in corpus]
    return result
""",
    "encode_wordpiece_answer": """
def encode_wordpiece(word, vocab):
    if len(word) >= 101:
        return [vocab["[UNK]"]]
    ids = []
    while word != "":
        best = ""
        for piece in vocab:
            if piece.startswith("##") == (len(ids) > 0):
                letters = piece[2:] if len(ids) > 0 else piece
                if word.startswith(letters) and len(letters) > len(best):
                    best = letters
                    best_id = vocab[piece]
        if best == "":
            return [vocab["[UNK]"]]
        ids.append(best_id)
        word = word[len(best):]
    return ids
""",
    "segmentations_answer": """
def segmentations(word, logp):
    if word == "":
        return [[]]
    result = []
    for i in range(len(word)):
        if word[i:] in logp:
            for start in segmentations(word[:i], logp):
                result.append(start + [word[i:]])
    return result
""",
    "viterbi_answer": """
def viterbi(word, logp):
    score = [0] + [None] * len(word)
    back = [0] * (len(word) + 1)
    for i in range(len(word)):
        for j in range(i + 1, len(word) + 1):
            if word[i:j] in logp:
                s = score[i] + logp[word[i:j]]
                if score[j] is None or s > score[j]:
                    score[j] = s
                    back[j] = i
    result = []
    j = len(word)
    while j > 0:
        result.insert(0, word[back[j]:j])
        j = back[j]
    return result
""",
    "unigram_loss_answer": """
def unigram_loss(counts, logp):
    loss = 0
    for word in counts:
        for piece in viterbi(word, logp):
            loss = loss - counts[word] * logp[piece]
    return loss
""",
    "prune_answer": """
def prune(counts, logp, n):
    costs = []
    for piece in logp:
        if len(piece) > 1:
            smaller = logp.copy()
            smaller.pop(piece)
            costs.append((unigram_loss(counts, smaller) - unigram_loss(counts, logp), piece))
    costs.sort()
    result = logp.copy()
    for cost, piece in costs[:n]:
        result.pop(piece)
    return result
""",
    "sample_unigram_answer": """
def sample_unigram(word, logp, alpha, rng):
    splits = segmentations(word, logp)
    rng.shuffle(splits)
    weights = []
    for split in splits:
        weights.append(math.exp(split_score(split, logp)) ** alpha)
    x = rng.uniform(0, sum(weights))
    for i in range(len(splits)):
        x = x - weights[i]
        if x < 0:
            return splits[i]
    return splits[-1]
""",
    "encode_dropout_answer": """
def encode_dropout(word, ranks, p, rng):
    data = word.encode("utf-8")
    tokens = [data[i:i + 1] for i in range(len(data))]
    while True:
        best = None
        for i in range(len(tokens) - 2, -1, -1):
            dropped = rng.randint(1, 1000) <= p * 1000
            if not dropped and (tokens[i], tokens[i + 1]) in ranks:
                if best is None or ranks[tokens[i], tokens[i + 1]] <= best_rank:
                    best = i
                    best_rank = ranks[tokens[i], tokens[i + 1]]
        if best is None:
            return tokens
        tokens = tokens[:best] + [tokens[best] + tokens[best + 1]] + tokens[best + 2:]
""",
    "bpe_total_answer": """
bpe_total = 0
for word in MY_WORDS:
    bpe_total = bpe_total + len(encode_dropout(" " + word, BPE_RANKS, 0, random.Random()))
""",
    "wordpiece_total_answer": """
all_ids = []
for word in MY_WORDS:
    all_ids = all_ids + encode_wordpiece(word, WORDPIECE_VOCAB)
wordpiece_total = len(all_ids)
""",
    "unigram_total_answer": """
unigram_total = 0
for word, times in Counter(MY_WORDS).items():
    unigram_total += times * len(viterbi("\\u2581" + word, UNIGRAM_SCORES))
""",
}

SEASONED = {
    "encode_wordpiece_answer": """
def encode_wordpiece(word, vocab):
    # The library gives the name of the unknown token, and does none of the work.
    unknown, ids, prefix = [vocab[labkit.tokenizer(BERT).unk_token]], [], ""
    if len(word) > 100:
        return unknown
    while word:
        size = next((n for n in range(len(word), 0, -1) if prefix + word[:n] in vocab), None)
        if size is None:
            return unknown
        ids, word, prefix = [*ids, vocab[prefix + word[:size]]], word[size:], "##"
    return ids
""",
    "segmentations_answer": """
def segmentations(word, logp):
    ways = [[()]]
    for j in range(1, len(word) + 1):
        ways.append([(*way, word[i:j]) for i in range(j) if word[i:j] in logp for way in ways[i]])
    return [list(way) for way in ways[-1]]
""",
    "viterbi_answer": """
from functools import cache

def viterbi(word, logp):
    @cache
    def solve(j):
        if j == 0:
            return 0, ()
        options = []
        for i in range(j):
            if word[i:j] in logp:
                score, split = solve(i)
                options.append((score + logp[word[i:j]], (*split, word[i:j])))
        return max(options, key=lambda option: (option[0], len(option[1][-1])))

    return list(solve(len(word))[1])
""",
    "sample_unigram_answer": """
def sample_unigram(word, logp, alpha, rng):
    # Forward filtering, backward sampling: no split is ever listed.
    def endings(j):
        starts = [i for i in range(j) if word[i:j] in logp]
        return {i: mass[i] * math.exp(alpha * logp[word[i:j]]) for i in starts}

    mass = [1.0]
    for j in range(1, len(word) + 1):
        mass.append(sum(endings(j).values()))
    split, j = [], len(word)
    while j:
        starts = endings(j)
        [i] = rng.choices(list(starts), starts.values())
        split, j = [word[i:j], *split], i
    return split
""",
    "encode_dropout_answer": """
def encode_dropout(word, ranks, p, rng):
    # Draw in order of rank, and only until one position survives.
    tokens = [byte.to_bytes(1, "big") for byte in word.encode()]
    while True:
        pairs = zip(tokens, tokens[1:])
        queue = sorted((ranks[pair], i) for i, pair in enumerate(pairs) if pair in ranks)
        i = next((i for _, i in queue if 1 - rng.random() > p), None)
        if i is None:
            return tokens
        tokens[i] += tokens.pop(i + 1)
""",
}

CORRECT = [Correct("beginner", cells=BEGINNER), Correct("seasoned", cells=SEASONED)]
