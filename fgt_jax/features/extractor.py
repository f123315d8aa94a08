"""From a corpus to hashed feature ids and their values."""

import zlib
from dataclasses import dataclass

import numpy as np

from fgt_jax.corpus.columnar import Corpus
from fgt_jax.features.groups import GROUPS
from fgt_jax.features.hashing import scramble
from fgt_jax.features.tokens import Tokens


@dataclass(frozen=True)
class Extractor:
    """The feature settings of a model.

    Attributes:
        groups: each group's name and weight.
        buckets: features are hashed to ids below this.
        damping: a group with n features in a mention gives each the value `weight / n**damping`.
    """

    groups: dict[str, float]
    buckets: int
    damping: float

    def __call__(self, corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
        """`[mentions, slots]` ids and values. An empty slot has the id `buckets` and the value 0."""
        tokens = Tokens(corpus)
        salted, weighted = [], []
        for name, weight in sorted(self.groups.items()):
            hashes, filled = GROUPS[name](tokens)
            salted.append(hashes + np.uint32(zlib.crc32(name.encode())))
            if filled is None:
                weighted.append(np.full(hashes.shape, weight / len(hashes) ** self.damping, np.float32))
            else:
                count = np.maximum(filled.sum(axis=0, dtype=np.float32), 1)
                weighted.append(filled * (weight / count**self.damping))
        ids, values = scramble(np.concatenate(salted)), np.concatenate(weighted)
        ids -= ids // self.buckets * self.buckets  # NumPy vectorizes // and not %.
        return np.where(values != 0, ids.view(np.int32), self.buckets).T, values.T
