"""Keeping the text that will judge a model out of what it learns from."""

from collections.abc import Iterable

import numpy as np

from fgt_jax.corpus import Corpus, Record, in_batches
from fgt_jax.features.hashing import SliceHasher
from fgt_jax.features.tokens import Tokens

_RUN = 12  # Two texts that share this many tokens in a row are taken for one.


class Overlap:
    def __init__(self, banned: Iterable[Record]) -> None:
        self._runs = np.concatenate(
            [np.zeros(0, np.uint64), *(_runs(each)[0] for each in in_batches(banned))]
        )

    def others(self, records: list[Record]) -> list[Record]:
        """The records that share no text with the banned ones."""
        runs, owners = _runs(records)
        shared = set(owners[np.isin(runs, self._runs)].tolist())
        return [record for number, record in enumerate(records) if number not in shared]


def _runs(records: list[Record]) -> tuple[np.ndarray, np.ndarray]:
    """The hash of each run of tokens, or of a whole record that is shorter, and the record that it is in."""
    tokens = Tokens(Corpus.from_records({**record, "mentions": []} for record in records))
    starts, bounds = np.arange(tokens.record_bounds[-1]), tokens.record_bounds
    owners = bounds.searchsorted(starts, "right") - 1
    stops = np.minimum(starts + _RUN, bounds[owners + 1])
    is_run = (stops - starts == _RUN) | (starts == bounds[owners])
    hashed, starts, stops = SliceHasher(tokens.word), starts[is_run], stops[is_run]
    middles = (starts + stops) // 2  # Among millions of runs, 32 bits would match by chance.
    return hashed(starts, middles).astype(np.uint64) << 32 | hashed(middles, stops), owners[is_run]
