"""Records as columns: one array of code points, and arrays of offsets into it."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from fgt_jax.corpus.records import Record

_END = "\0"  # Follows each token, and each text. Features see it as a space.


@dataclass(frozen=True)
class Corpus:
    """Many records laid end to end. Tokens are joined, so all offsets count code points."""

    points: np.ndarray
    record_starts: np.ndarray  # [records + 1]
    mention_records: np.ndarray  # [mentions]
    mention_starts: np.ndarray
    mention_ends: np.ndarray

    @classmethod
    def from_records(cls, records: Sequence[Record]) -> "Corpus":
        """Lay out records that `check_record` has passed."""
        units = [record["tokens"] or ("",) if "tokens" in record else (record["text"],) for record in records]
        first_piece = np.cumsum([0, *map(len, units)])
        # Finding the ends in an array is five times as quick as asking each token for its length.
        points = code_points(_END.join([*map(_END.join, units), ""]))
        piece_starts = np.append(0, np.flatnonzero(points == ord(_END)) + 1)
        if len(piece_starts) != first_piece[-1] + 1:  # The text itself holds the mark.
            piece_starts = np.cumsum([0, *(len(piece) + 1 for unit in units for piece in unit)])

        mentions = [mention for record in records for mention in record["mentions"]]
        owner = np.repeat(np.arange(len(records)), [len(record["mentions"]) for record in records])
        starts, ends = (np.fromiter(map(itemgetter(key), mentions), np.intp) for key in ("start", "end"))
        by_token = np.array(["tokens" in record for record in records], bool)[owner]
        first = first_piece[owner]
        return cls(
            points=points,
            record_starts=piece_starts[first_piece],
            mention_records=owner,
            mention_starts=piece_starts[first + starts * by_token] + np.where(by_token, 0, starts),
            mention_ends=piece_starts[first + ends * by_token] + np.where(by_token, -1, ends),
        )


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
