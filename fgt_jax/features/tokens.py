"""The tokens that features see, found and hashed for a whole corpus at once.

A token is a run of letters and digits, or one other visible character. Since spacing round
punctuation does not matter, raw text and a tagger's tokens of the same sentence look alike.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from fgt_jax.corpus.columnar import Corpus, code_points
from fgt_jax.features import characters
from fgt_jax.features.hashing import SliceHasher, join, scramble
from fgt_jax.features.parsing import Parse, parse
from fgt_jax.features.tables import WordTable

NO_TOKEN = -1  # Indexes the empty token that ends each token array.
FOLDS = 5

# `[slots, mentions]` hashes, and which of them are filled (`None` for all) or else their values.
Slots = tuple[np.ndarray, np.ndarray | None]


def dense(vectors: np.ndarray) -> Slots:
    """A slot for each number of `[mentions, size]` vectors."""
    return np.broadcast_to(np.arange(vectors.shape[1], dtype=np.uint32)[:, None], vectors.T.shape), vectors.T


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
        tables: what the model knows about words.
        folds: in training, each mention's fold, from 1. It sees only what was fitted to the others' labels.
    """

    def __init__(
        self,
        corpus: Corpus,
        parser: str = "",
        tables: Mapping[str, WordTable] | None = None,
        folds: np.ndarray | None = None,
    ) -> None:
        self._corpus, self.parser, self.tables, self.folds = corpus, parser, tables or {}, folds
        chars, kinds = characters.classify(corpus.points)
        spans = np.array([corpus.mention_starts, corpus.mention_ends])
        records = corpus.record_starts
        silent = np.flatnonzero(kinds == characters.SILENT)
        if len(silent):
            chars, kinds = np.delete(chars, silent), np.delete(kinds, silent)
            spans, records = spans - silent.searchsorted(spans), records - silent.searchsorted(records)

        start, end = _split(chars, kinds, spans, records)
        self.start, self.end = np.append(start, 0), np.append(end, 0)
        self._chars, self._silent = chars, silent
        self.hash_characters = SliceHasher(chars)
        self.word = scramble(self.hash_characters(self.start, self.end))

        initial = np.append(kinds.take(start), np.uint8(characters.SYMBOL))
        is_symbol = initial == characters.SYMBOL
        self.is_capital, self.is_lower = initial == characters.UPPER, initial == characters.LOWER
        later = kinds & characters.ALPHANUMERIC
        later[start] = 0
        pattern = initial.astype(np.uint32) << 8 | np.bitwise_or.reduceat(
            later, np.append(start, len(later) - 1)
        )
        self.shape = np.where(is_symbol, self.word, scramble(pattern))
        self.is_content = ~is_symbol & (_STOP_WORDS.take(self.word & (len(_STOP_WORDS) - 1)) != self.word)

        self.first, self.stop = start.searchsorted(spans)
        self.records, self.record_bounds = corpus.mention_records, start.searchsorted(records)
        self.record_first, self.record_stop = (
            self.record_bounds[self.records],
            self.record_bounds[self.records + 1],
        )

    def spell(self, token: int) -> str:
        """The token without case or accents."""
        return "".join(map(chr, self._chars[self.start[token] : self.end[token]]))

    @cached_property
    def strings(self) -> list[str]:
        """Each token as it is written."""
        text = np.delete(self._corpus.points, self._silent).tobytes().decode("utf-32-le", "surrogatepass")
        return [text[start:end] for start, end in zip(self.start.tolist(), self.end.tolist(), strict=True)]

    @cached_property
    def offsets(self) -> np.ndarray:
        """`[2, tokens]`: where each starts and ends in the corpus, which has its accents too."""
        edges = np.array([self.start[:-1], self.end[:-1]])
        return edges + (self._silent - np.arange(len(self._silent))).searchsorted(edges, "right")

    @property
    def fold(self) -> np.ndarray:
        """`folds`, or 0 for each mention."""
        return np.zeros(len(self.first), np.uint32) if self.folds is None else self.folds

    @cached_property
    def parse(self) -> Parse:
        return parse(self._corpus, self.parser)

    @cached_property
    def parsed(self) -> np.ndarray:
        """The word of `parse` that each token starts in."""
        return np.append(self.parse.start.searchsorted(self.offsets[0], "right") - 1, NO_TOKEN)

    @cached_property
    def parent(self) -> np.ndarray:
        """The token that each depends on."""
        parents = self.parse.parent.take(self.parsed)
        places = self.parsed[:-1].searchsorted(parents)
        return np.where(self.parsed.take(places) == parents, places, NO_TOKEN)

    @cached_property
    def tagged(self) -> np.ndarray:
        """`word`, tied to its tag if there is a parser."""
        return join(self.word, self.parse.tag.take(self.parsed)) if self.parser else self.word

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
    def around(self) -> np.ndarray:
        """`[6, mentions]`: `before`, then `after`."""
        return np.concatenate([self.before, self.after])

    @cached_property
    def inside(self) -> np.ndarray:
        """`[6, mentions]`: the mention's tokens; of a longer one, the first three and the last three."""
        slots = np.arange(6)[:, None]
        tokens = self.first + slots + (slots >= 3) * np.maximum(self.stop - self.first - 6, 0)
        return np.where(tokens < self.stop, tokens, NO_TOKEN)

    @cached_property
    def head(self) -> np.ndarray:
        """`[1, mentions]`: the last content word `inside`, or failing that the last token.

        With a parser, a content word that depends on nothing in the mention comes before both.
        """
        is_content = self.is_content.take(self.inside)
        choices = [is_content]
        if self.parser:
            parents = self.parent.take(self.inside)
            choices.append(is_content & ((parents < self.first) | (parents >= self.stop)))
        head = self.inside.max(axis=0)
        for fits in choices:
            last = np.where(fits, self.inside, NO_TOKEN).max(axis=0)
            head = np.where(last != NO_TOKEN, last, head)
        return head[None]

    @cached_property
    def content_words(self) -> np.ndarray:
        """`word` for the content tokens alone, then the empty token."""
        return np.append(self.word[self.is_content], self.word[NO_TOKEN])

    @cached_property
    def content_bounds(self) -> np.ndarray:
        """`[4, mentions]`: where in `content_words` the record starts, the mention starts, and each ends."""
        count_before = self.is_content.cumsum() - self.is_content
        return count_before.take([self.record_first, self.first, self.stop, self.record_stop])

    def nearest_content(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """`[count, mentions]` words and which exist: half a side, or more on one where the other runs out."""
        lowest, left, right, highest = self.content_bounds
        on_left = np.minimum(left - lowest, np.maximum(count // 2, count - (highest - right)))
        steps = np.arange(count)[:, None] - on_left
        places = np.where(steps < 0, left, right) + steps
        return self.content_words.take(places, mode="clip"), places < highest


def hash_words(words: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of each word's first token: its hash, whether it is capitalised, and whether it is the only one."""
    lengths = np.fromiter(map(len, words), np.intp, len(words))
    ends, points = (lengths + 1).cumsum() - 1, code_points(" ".join([*words, ""]))
    tokens = Tokens(Corpus(points, np.array([0, len(points)]), 0 * ends, ends - lengths, ends))
    return tokens.word[tokens.first], tokens.is_capital[tokens.first], tokens.stop - tokens.first == 1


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
