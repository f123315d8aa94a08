"""The finder's feature group. Its "mention" is one token, which may begin, continue or end a name."""

from collections.abc import Iterable

import numpy as np

from fgt_jax.features.hashing import join, scramble
from fgt_jax.features.tables import WordTable
from fgt_jax.features.tokens import Slots, Tokens, hash_words

_FEWEST_USES, _MANY_USES = 3, 30
_CAPITAL_SHARES = (0.05, 0.3, 0.7, 0.95)
_COMMA, _HYPHEN, _STOP = hash_words([",", "-", "."])[0]

# A feature a string, over five tokens of which the middle one is judged. A token counts by its
# (w)ord, its (s)hape, its (l)ook, which adds how it is usually cased, its (o)utline, or not at all.
_PATTERNS = (
    *("..l..", "..w..", ".wl..", "..lw.", "w.s..", "..s.w", ".ww..", "..ww.", ".sw..", "..ws."),
    *(".sws.", ".ooo.", "ooo..", "..ooo", ".lll.", "sssss", "wws..", "..sww", ".wws.", ".sww."),
)


def tagging(tokens: Tokens) -> Slots:
    """Patterns over the first token and two on each side, then its last two and three letters."""
    is_blind = _is_blind(tokens)
    word, start, end = tokens.word + is_blind, tokens.start, tokens.end
    is_tight = np.zeros(len(word), bool)  # As in "Jean-Paul". Round other symbols, tokenizers differ.
    is_tight[1:-1] = (start[1:-1] == end[:-2]) & (end[1:-1] == start[2:])
    is_tight &= (tokens.word == _HYPHEN) | (tokens.word == _STOP)
    is_letters = tokens.is_capital | tokens.is_lower
    shape = np.where(is_letters, tokens.shape * ~is_blind + (end - start == 1), tokens.shape + is_tight)
    look = scramble(join(shape, tokens.tables["casing"](tokens.word)))
    outline = np.where(tokens.is_content, look, scramble(join(word, shape)))

    places = np.concatenate([tokens.before[1::-1], tokens.first[None], tokens.after[:2]])
    views = {key: each.take(places) for key, each in zip("wslo", (word, shape, look, outline), strict=True)}
    found = [join(*(views[key][n] for n, key in enumerate(each) if key != ".")) for each in _PATTERNS]
    start, end = start.take(tokens.first), end.take(tokens.first)
    found += [join(views["l"][2], tokens.hash_characters(np.maximum(end - n, start), end)) for n in (2, 3)]
    return join(np.array(found), np.arange(len(found), dtype=np.uint32)[:, None]), None


def fit_casing(batches: Iterable[Tokens]) -> WordTable:
    """How often each word has a capital where it opens no sentence, and whether it is common."""
    words, capitals = [], []
    for tokens in batches:
        is_letters = tokens.is_capital | tokens.is_lower
        counts = is_letters & np.roll(is_letters | (tokens.word == _COMMA), 1) & ~_is_blind(tokens)
        counts[tokens.record_bounds] = False
        words.append(tokens.word[counts])
        capitals.append(tokens.is_capital[counts])
    hashes, numbers, uses = np.unique(np.concatenate(words), return_inverse=True, return_counts=True)
    shares = np.bincount(numbers, np.concatenate(capitals)) / uses
    codes = 2 * np.digitize(shares, _CAPITAL_SHARES) + (uses >= _MANY_USES) + 1
    return WordTable.of(hashes[uses >= _FEWEST_USES], codes[uses >= _FEWEST_USES].astype(np.uint8))


def _is_blind(tokens: Tokens) -> np.ndarray:
    """Whether capitals tell nothing in each token's record: it has none but "I", or is like a headline."""
    kinds = tokens.is_capital & (tokens.end - tokens.start > 1), tokens.is_lower & tokens.is_content
    totals = np.cumulative_sum(np.array(kinds), axis=1, include_initial=True)
    capitals, lowers = np.diff(totals[:, tokens.record_bounds])
    is_blind = (capitals == 0) | ((capitals >= 4) & (10 * lowers <= capitals))
    return np.append(is_blind.repeat(np.diff(tokens.record_bounds)), False)
