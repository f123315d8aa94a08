"""Records as columns: one string, and arrays of offsets into it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from fgt_jax.corpus.records import Record


@dataclass(frozen=True)
class Corpus:
    """Many records laid end to end. Tokens are joined by spaces, so all offsets count code points."""

    text: str
    record_starts: np.ndarray  # [records + 1]
    mention_records: np.ndarray  # [mentions]
    mention_starts: np.ndarray
    mention_ends: np.ndarray

    @classmethod
    def from_records(cls, records: Sequence[Record]) -> "Corpus":
        """Lay out records that `check_record` has passed and that have a `mentions` key."""
        units = [record["tokens"] if "tokens" in record else (record["text"],) for record in records]
        pieces = list(chain.from_iterable(units))
        piece_starts = _offsets(np.fromiter(map(len, pieces), np.intp, len(pieces)) + 1)
        first_piece = _offsets(np.fromiter(map(len, units), np.intp, len(units)))

        mentions = [record["mentions"] for record in records]
        owner = np.repeat(np.arange(len(records)), list(map(len, mentions)))
        starts = np.array([m["start"] for m in chain.from_iterable(mentions)], np.intp)
        ends = np.array([m["end"] for m in chain.from_iterable(mentions)], np.intp)
        by_token = np.array(["tokens" in record for record in records], bool)[owner]
        first = first_piece[owner]
        return cls(
            text=" ".join(pieces) + " ",
            record_starts=piece_starts[first_piece],
            mention_records=owner,
            mention_starts=piece_starts[first + starts * by_token] + np.where(by_token, 0, starts),
            mention_ends=piece_starts[first + ends * by_token] + np.where(by_token, -1, ends),
        )

    def mention_texts(self) -> list[str]:
        spans = zip(self.mention_starts.tolist(), self.mention_ends.tolist(), strict=True)
        return [self.text[start:end] for start, end in spans]


def _offsets(lengths: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], lengths.cumsum()])
