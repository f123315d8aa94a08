"""A trained model: all that prediction needs. Opening one loads no JAX."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np

from fgt_jax import core
from fgt_jax.core.params import Params
from fgt_jax.decoders import Decoder, Decoding
from fgt_jax.features import Extractor
from fgt_jax.features.tables import WordTable
from fgt_jax.taxonomy import Taxonomy, pad

_CACHED_WEIGHTS, _CACHED_SCORES = 200_000, 60_000  # As many as stay in the processor's cache.

type AnyKernel = core.Kernel | core.Affinity | None


class Finder(NamedTuple):
    """What finds a model's mentions in raw text. Without a guide, every name is one of them."""

    tagger: Model  # Its mentions are tokens, and its types are their places in a name.
    guide: Model | None = None  # A broad typer, which tells what kind of thing a name is.
    wanted: Any = None  # [guide's types]: how much each speaks for a name being one of ours.
    names: WordTable | None = None  # Those that training marked. They need no tagger and no guide.


@dataclass(frozen=True)
class Model:
    """Weights and settings.

    Attributes:
        buckets: the hashed id behind each row of `params.features`, from row 1. Row 0 is zero, and
            serves every other id.
        stops: the types that have children, and at which some training label ended. Each has a
            nameless child, "none of these", whose row in `params.types` follows the real types'.
        config: the settings that trained it, for the record only.
        steps: if the feature rows are rounded to int8, the step of each column. It is part of `params.types`.
    """

    params: Params
    kernel: AnyKernel
    buckets: np.ndarray
    extractor: Extractor
    taxonomy: Taxonomy
    stops: tuple[str, ...]
    decoder: Decoder
    scale: float
    threshold: float
    config: dict[str, Any]
    finder: Finder | None = None
    steps: np.ndarray | None = None

    @property
    def trainable(self) -> Params:
        """`params` in float32, at the scale that they were trained at."""
        steps = np.float32(1) if self.steps is None else self.steps
        return Params(np.asarray(self.params.features) * steps, np.asarray(self.params.types) / steps)

    @property
    def decoding(self) -> Decoding:
        paths = column_paths(self.taxonomy, self.stops)
        return Decoding(paths, len(self.taxonomy.names), np.float32(self.scale), np.float32(self.threshold))

    def without_unused_rows(self) -> "Model":
        """The same predictions from a smaller table: rows of zeros go."""
        is_used = self.params.features.any(axis=1)
        is_used[:2] = True  # Orbax cannot store an empty array.
        kernel = self.kernel
        if isinstance(kernel, core.Kernel):
            old = np.asarray(kernel.neighbours)
            new = np.where((old >= 0) & is_used[old], is_used.cumsum()[old] - 1, -1)
            kernel = core.make_kernel(new, int(is_used.sum()), kernel.floor)
        params = self.params._replace(features=self.params.features[is_used])
        return replace(self, params=params, kernel=kernel, buckets=self.buckets[is_used[1:]])


def column_paths(taxonomy: Taxonomy, stops: tuple[str, ...]) -> np.ndarray:
    """`Taxonomy.paths`, followed by the path of each stop."""
    paths = [path[path >= 0].tolist() for path in taxonomy.paths]
    return pad(paths + [[*paths[taxonomy.index[name]], len(paths) + n] for n, name in enumerate(stops)])


def block_size(columns: int) -> int:
    """The mentions whose scores are decoded at once."""
    return max(_CACHED_SCORES // columns, 1)


def score_blocks(params: Params, rows: np.ndarray, values: np.ndarray) -> Iterator[np.ndarray]:
    """`core.score` in NumPy, a block of mentions at a time. A product for each rounds alike in any batch."""
    features, types = map(np.asarray, params)
    size, step = block_size(len(types)), max(_CACHED_WEIGHTS // (rows.shape[1] * features.shape[1]), 1)
    for start in range(0, len(rows), size):
        parts = (
            slice(at, min(at + step, start + size)) for at in range(start, min(start + size, len(rows)), step)
        )
        gathered = (
            (values[part], features.take(rows[part], 0).astype(np.float32, copy=False)) for part in parts
        )
        yield np.matvec(types, np.concatenate(list(starmap(np.vecmat, gathered))))


def row_table(buckets: np.ndarray, extractor: Extractor) -> np.ndarray:
    """The feature row of every hashed id."""
    rows = np.zeros(extractor.buckets + 1, np.int32)
    rows[buckets] = np.arange(1, len(buckets) + 1)
    return rows
