"""The tokens that features see, found and hashed for a whole corpus at once.

A token is a run of letters and digits, or one other visible character. Since spacing round
punctuation does not matter, raw text and a tagger's tokens of the same sentence look alike.
"""

from functools import cached_property

import numpy as np

from fgt_jax.corpus.columnar import Corpus, code_points
from fgt_jax.features import characters
from fgt_jax.features.hashing import SliceHasher, scramble

NO_TOKEN = -1  # Indexes the empty token that ends each token array.


def _word_table(words: str) -> np.ndarray:
    """A table that holds each word's hash at `hash % size`, and is just large enough for no two to meet."""
    lengths = np.array([len(word) for word in words.split()])
    ends = (lengths + 1).cumsum() - 1
    hashes = scramble(SliceHasher(characters.classify(code_points(words))[0])(ends - lengths, ends))
    size = next(1 << bits for bits in range(32) if len(set((hashes % (1 << bits)).tolist())) == len(hashes))
    table = np.full(size, hashes[0])
    table[hashes % size] = hashes
    return table


_STOP_WORDS = _word_table(
    "a also an and are as at be been but by for from had has have he her his in is it its not of on or s "
    "she that the their they this to was were which who with"
)


class Tokens:
    """Token columns, and where each mention lies among them.

    Attributes:
        start, end: each token's character range, for `hash_characters`.
        word: its hash, without case or accents.
        shape: a code for its pattern of capitals and digits; a symbol is its own shape.
        is_content: false for symbols and English stop words.
        first, stop: each mention's token range.
        record_first, record_stop: the token range of each mention's record.
    """

    def __init__(self, corpus: Corpus) -> None:
        chars, kinds = characters.classify(corpus.points)
        spans = np.array([corpus.mention_starts, corpus.mention_ends])
        records = corpus.record_starts
        silent = np.flatnonzero(kinds == characters.SILENT)
        if len(silent):
            chars, kinds = np.delete(chars, silent), np.delete(kinds, silent)
            spans, records = spans - silent.searchsorted(spans), records - silent.searchsorted(records)

        start, end = _split(chars, kinds, spans, records)
        self.start, self.end = np.append(start, 0), np.append(end, 0)
        self.hash_characters = SliceHasher(chars)
        self.word = scramble(self.hash_characters(self.start, self.end))

        initial = np.append(kinds.take(start), np.uint8(characters.SYMBOL))
        is_symbol = initial == characters.SYMBOL
        later = kinds & characters.ALPHANUMERIC
        later[start] = 0
        pattern = initial.astype(np.uint32) << 8 | np.bitwise_or.reduceat(
            later, np.append(start, len(later) - 1)
        )
        self.shape = np.where(is_symbol, self.word, scramble(pattern))
        self.is_content = ~is_symbol & (_STOP_WORDS.take(self.word & (len(_STOP_WORDS) - 1)) != self.word)

        self.first, self.stop = start.searchsorted(spans)
        bounds = start.searchsorted(records)
        self.record_first, self.record_stop = (
            bounds[corpus.mention_records],
            bounds[corpus.mention_records + 1],
        )

    @cached_property
    def outline(self) -> np.ndarray:
        """Content words by their shape, the rest as they are: "Aa of the Aa"."""
        return np.where(self.is_content, self.shape, self.word)

    @cached_property
    def before(self) -> np.ndarray:
        """`[3, mentions]`: the tokens to the left, nearest first."""
        tokens = self.first - np.arange(1, 4)[:, None]
        return np.where(tokens >= self.record_first, tokens, NO_TOKEN)

    @cached_property
    def after(self) -> np.ndarray:
        """`[3, mentions]`: the tokens to the right, nearest first."""
        tokens = self.stop + np.arange(3)[:, None]
        return np.where(tokens < self.record_stop, tokens, NO_TOKEN)

    @cached_property
    def inside(self) -> np.ndarray:
        """`[6, mentions]`: the mention's tokens; of a longer one, the first three and the last three."""
        slots = np.arange(6)[:, None]
        tokens = self.first + slots + (slots >= 3) * np.maximum(self.stop - self.first - 6, 0)
        return np.where(tokens < self.stop, tokens, NO_TOKEN)

    @cached_property
    def head(self) -> np.ndarray:
        """`[1, mentions]`: the last content word `inside`, or failing that the last token."""
        last_content = np.where(self.is_content.take(self.inside), self.inside, NO_TOKEN).max(axis=0)
        return np.where(last_content != NO_TOKEN, last_content, self.inside.max(axis=0))[None]

    @cached_property
    def content_words(self) -> np.ndarray:
        """`word` for the content tokens alone, then the empty token."""
        return np.append(self.word[self.is_content], self.word[NO_TOKEN])

    @cached_property
    def content_bounds(self) -> np.ndarray:
        """`[4, mentions]`: where in `content_words` the record starts, the mention starts, and each ends."""
        count_before = self.is_content.cumsum() - self.is_content
        return count_before.take([self.record_first, self.first, self.stop, self.record_stop])


def _split(
    chars: np.ndarray, kinds: np.ndarray, spans: np.ndarray, records: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    in_word = (kinds & characters.ALPHANUMERIC) != 0
    cut = np.ones(len(chars) + 1, bool)
    cut[1:-1] = ~(in_word[:-1] & in_word[1:])
    cut[spans] = True
    # Treebank tokens have "do n't" for "don't".
    quotes = np.flatnonzero(chars[1:-1] == ord("'"))
    cut[quotes[(chars.take(quotes) == ord("n")) & (chars.take(quotes + 2) == ord("t"))]] = True
    visible = kinds != characters.SPACE
    start, end = np.flatnonzero(cut[:-1] & visible), np.flatnonzero(cut[1:] & visible) + 1

    # A run of one symbol counts once, which also makes `` and '' equal to ".
    initial = chars.take(start)
    keep = np.ones(len(start) + 1, bool)
    keep[1:-1] = (initial[1:] != initial[:-1]) | (kinds.take(start[1:]) != characters.SYMBOL)
    keep[start.searchsorted(np.append(spans, records))] = True
    return start[keep[:-1]], end[keep[:-1]]
