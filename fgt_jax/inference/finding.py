"""Finding mentions: tag each token, join the tags into names, and keep those of the model's own kinds."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

import numpy as np

from fgt_jax.corpus import Corpus, Record, in_batches
from fgt_jax.corpus.records import text_of, token_starts
from fgt_jax.features.tokens import Tokens
from fgt_jax.inference.known_names import is_known, match_names
from fgt_jax.inference.passages import passages
from fgt_jax.inference.scorer import Scorer
from fgt_jax.model import Finder

TAGS = ("begin", "end", "inside", "outside", "single")  # In the order of a taxonomy.
_REACH = 12
_BATCH_CHARACTERS = 60_000  # The features of this many stay in the processor's cache.


class MentionFinder:
    def __init__(self, finder: Finder) -> None:
        self._finder, self._tagger = finder, Scorer(finder.tagger)
        self._guide = finder.guide and Scorer(finder.guide)

    def __call__(self, records: Sequence[Record]) -> None:
        """Write "mentions" on each record."""
        for record in records:
            record["mentions"] = []
        for batch in in_batches(_passages(records), _BATCH_CHARACTERS):
            corpus = self.find(Corpus.from_texts(each["text"] for each in batch))
            shifts = np.array([each["offset"] for each in batch]) - corpus.record_starts[:-1]
            starts, ends = (
                np.array([corpus.mention_starts, corpus.mention_ends]) + shifts[corpus.mention_records]
            )
            for number, start, end in np.column_stack([corpus.mention_records, starts, ends]).tolist():
                batch[number]["found"].append({"start": start, "end": end})
        for record in records:
            if "tokens" in record:
                record["mentions"] = list(_by_token(record))

    def find(self, corpus: Corpus) -> Corpus:
        """The same text with the mentions that are found in it."""
        tokens = Tokens(corpus)
        tags = self._tagger.probabilities(corpus.with_mentions(*tokens.offsets))
        tagged = join_tags(tags, tokens.record_bounds)
        if not self._finder.names:
            return _marked(corpus, tokens, tagged)
        known, is_noun = match_names(tokens, self._finder.names)
        spans = _apart(known, tagged)
        spans = spans[:, self.is_ours(_marked(corpus, tokens, spans))]
        # "Bayer Aspirin" holds aspirin, whatever the whole may be. "Lincoln Memorial" holds no person.
        return _marked(corpus, tokens, _apart(spans, known[:, is_noun]))

    def is_ours(self, corpus: Corpus) -> np.ndarray:
        """Whether each mention is of a kind that the model has a type for."""
        if not (self._guide and self._finder.names and len(corpus.mention_starts)):
            return np.ones(len(corpus.mention_starts), bool)
        return is_known(Tokens(corpus), self._finder.names) | (
            self._guide.shares(corpus) @ self._finder.wanted > 1
        )


def join_tags(tags: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """`[2, names]` token ranges: the likeliest sound tagging, from `[tokens, TAGS]` probabilities.

    This is Viterbi with a state for each gap, which lies inside a name or not. All gaps are updated at once,
    and each hears from `_REACH` tokens on each side. No name crosses one of `bounds`.
    """
    begin, end, inside, outside, single = np.log(np.ascontiguousarray(tags.T) + np.float32(1e-20))
    apart, walls = np.maximum(outside, single), np.zeros(len(tags) + 1, np.float32)
    walls[bounds] = -np.inf
    left, right = walls.copy(), walls.copy()  # What each side gains if the gap is inside a name.
    for _ in range(min(_REACH, len(tags))):
        left[1:] = np.maximum(begin, left[:-1] + inside) - np.maximum(apart, left[:-1] + end) + walls[1:]
        right[:-1] = np.maximum(end, right[1:] + inside) - np.maximum(apart, right[1:] + begin) + walls[:-1]
    edges = np.flatnonzero(left + right <= 0)
    return np.array([edges[:-1], edges[1:]])[:, (np.diff(edges) > 1) | (single > outside)[edges[:-1]]]


def _apart(*lists: np.ndarray) -> np.ndarray:
    """Of two spans that overlap the earlier stays, or else the longer."""
    spans = np.hstack(lists)
    spans = spans[:, np.lexsort((-spans[1], spans[0]))]
    return spans[:, spans[0] >= np.append(0, np.maximum.accumulate(spans[1]))[:-1]]


def _marked(corpus: Corpus, tokens: Tokens, spans: np.ndarray) -> Corpus:
    return corpus.with_mentions(tokens.offsets[0, spans[0]], tokens.offsets[1, spans[1] - 1])


def _passages(records: Sequence[Record]) -> Iterator[Record]:
    for record in records:
        for offset, text in passages(text_of(record)):
            yield {"text": text, "offset": offset, "found": record["mentions"]}


def _by_token(record: Record) -> Iterator[Record]:
    """Its mentions, whose offsets count characters, widened to whole tokens."""
    starts, taken = token_starts(record["tokens"]), 0
    for mention in record["mentions"]:
        start = max(bisect_right(starts, mention["start"]) - 1, taken)
        if start < (taken := bisect_right(starts, mention["end"] - 1)):
            yield {"start": start, "end": taken}
