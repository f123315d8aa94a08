"""A model on the device. A corpus goes through it in blocks of a fixed size, so little is compiled."""

from functools import cached_property
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from fgt_jax import core
from fgt_jax.compiling import exact_jit
from fgt_jax.corpus import Corpus
from fgt_jax.inference.wishes import check_type
from fgt_jax.model import AnyKernel, Decoder, Decoding, Model, decode, row_table, score_batch

_SMALL, _LARGE = 8, 496
_RULED_OUT = -1e4


class Scorer:
    """Where `within` names a type, each mention is taken to be of it."""

    def __init__(self, model: Model) -> None:
        self.model = model

    def __reduce__(self) -> tuple[Any, ...]:
        return Scorer, (self.model,)  # Another process makes its own arrays.

    @cached_property
    def _arrays(self) -> tuple[Any, ...]:
        model = self.model
        rows = row_table(model.buckets, model.extractor)
        return jax.device_put((model.params, model.kernel, rows, model.decoding), may_alias=True)

    def scores(self, corpus: Corpus) -> np.ndarray:
        """`[mentions, types]`."""
        return self._run(_SCORES, _LARGE, corpus)[:, : len(self.model.taxonomy.names)]

    def probabilities(self, corpus: Corpus, within: str | None = None) -> np.ndarray:
        """`[mentions, types]`."""
        return self._run(_PROBABILITIES, _LARGE, corpus, within)[:, : len(self.model.taxonomy.names)]

    def shares(self, corpus: Corpus, within: str | None = None) -> np.ndarray:
        """`[mentions, types]`: the probability that the path ends at each type. A row sums to 1."""
        tree, found = self.model.taxonomy, self.probabilities(corpus, within).T.copy()
        for number, name in enumerate(tree.names):  # A type comes before its children, so it is still whole.
            if parent := tree.parents[name]:
                found[tree.index[parent]] -= found[number]
        return found.T.clip(0)

    def paths(self, corpus: Corpus, within: str | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Each mention's last type or -1, and the probabilities along its path."""
        size = _SMALL if len(corpus.mention_starts) <= 6 * _SMALL else _LARGE
        answers = self._run(_PATHS[size], size, corpus, within, self.model.decoder)
        return answers[:, 0].astype(int), answers[:, 1:]

    def _run(
        self, function: Any, size: int, corpus: Corpus, within: str | None = None, *more: Any
    ) -> np.ndarray:
        if not (count := len(corpus.mention_starts)):
            return np.zeros((0, len(self.model.params.types)), np.float32)
        *arrays, decoding = self._arrays
        if within:
            paths, wanted = self.model.decoding.paths, check_type(within, self.model.taxonomy)
            is_allowed = (paths == wanted).any(axis=1) | np.isin(np.arange(len(paths)), paths[wanted])
            decoding = decoding._replace(offsets=np.float32(_RULED_OUT) * ~is_allowed)
        ids, values = (_in_blocks(array.T, size) for array in self.model.extractor(corpus))
        blocks = [function(*arrays, decoding, *block, *more) for block in zip(ids, values, strict=True)]
        while size == _SMALL and not blocks[-1].is_ready():
            pass  # Going to sleep and waking takes longer than the work.
        return np.concatenate(blocks)[:count]


def _scores(
    params: core.Params, kernel: AnyKernel, rows: jax.Array, _: Decoding, ids: jax.Array, values: jax.Array
) -> jax.Array:
    return score_batch(params, kernel, rows[ids].T, values.T)


def _probabilities(
    params: core.Params, kernel: AnyKernel, rows: jax.Array, decoding: Decoding, *block: jax.Array
) -> jax.Array:
    scores = _scores(params, kernel, rows, decoding, *block)
    return jax.vmap(lambda each: decode(each, decoding, "best_path")[1])(scores)


def _paths(
    params: core.Params,
    kernel: AnyKernel,
    rows: jax.Array,
    decoding: Decoding,
    ids: jax.Array,
    values: jax.Array,
    decoder: Decoder,
) -> jax.Array:
    scores = _scores(params, kernel, rows, decoding, ids, values)
    paths, probabilities = jax.vmap(lambda each: decode(each, decoding, decoder))(scores)
    return jnp.column_stack([paths.max(axis=1), jnp.take_along_axis(probabilities, paths, axis=1)])


_SCORES, _PROBABILITIES = exact_jit(_scores), exact_jit(_probabilities)
_PATHS = {
    size: exact_jit(_paths, threads=size == _LARGE, static_argnames="decoder") for size in (_SMALL, _LARGE)
}


def _in_blocks(array: np.ndarray, size: int) -> np.ndarray:
    """`[slots, mentions]` as `[blocks, slots, size]`, padded with zeros."""
    blocks = np.zeros((-(-array.shape[1] // size), len(array), size), array.dtype)
    for number, block in enumerate(blocks):
        part = array[:, number * size : (number + 1) * size]
        block[:, : part.shape[1]] = part
    return blocks
