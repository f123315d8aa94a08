"""A model on the device. Mentions go through it in blocks of a fixed size, so little is compiled."""

import jax
import numpy as np

from fgt_jax import core
from fgt_jax.applying import score_batch
from fgt_jax.compiling import exact_jit
from fgt_jax.decoders import Decoder, Decoding, answer
from fgt_jax.model import AnyKernel, Model, block_size

_SMALL, _LARGE = 8, 496


class Compiled:
    def __init__(self, model: Model, rows: np.ndarray) -> None:
        self._arrays, self._decoder = jax.device_put((model.params, model.kernel, rows)), model.decoder

    def __call__(self, wanted: str, decoding: Decoding, ids: np.ndarray, values: np.ndarray) -> np.ndarray:
        """As `Scorer._run`."""
        size = _LARGE if jax.default_backend() != "cpu" else min(_LARGE, 8 * block_size(len(decoding.paths)))
        size = _SMALL if wanted == "paths" and len(ids) <= 6 * _SMALL else size
        arguments = *self._arrays, jax.device_put(decoding)
        blocks = [
            _COMPILED[size > _SMALL](*arguments, *block, wanted, self._decoder)
            for block in zip(_in_blocks(ids.T, size), _in_blocks(values.T, size), strict=True)
        ]
        return np.concatenate(blocks)[: len(ids)]

    def slopes(self, ids: np.ndarray, values: np.ndarray, types: np.ndarray) -> np.ndarray:
        """As `Scorer.slopes`."""
        return np.asarray(_slopes(*self._arrays, ids, values, types))


@exact_jit
def _slopes(
    params: core.Params,
    kernel: AnyKernel,
    rows: jax.Array,
    ids: jax.Array,
    values: jax.Array,
    types: jax.Array,
) -> jax.Array:
    def total(values: jax.Array) -> jax.Array:
        return score_batch(params, kernel, rows[ids], values)[np.arange(len(types)), types].sum()

    return jax.grad(total)(values)


def _run(
    params: core.Params,
    kernel: AnyKernel,
    rows: jax.Array,
    decoding: Decoding,
    ids: jax.Array,
    values: jax.Array,
    wanted: str,
    decoder: Decoder,
) -> jax.Array:
    scores = score_batch(params, kernel, rows[ids].T, values.T)
    return jax.vmap(lambda each: answer(wanted, each, decoding, decoder))(scores)


_COMPILED = [exact_jit(_run, threads=threads, static_argnums=(6, 7)) for threads in (False, True)]


def _in_blocks(array: np.ndarray, size: int) -> np.ndarray:
    """`[slots, mentions]` as `[blocks, slots, size]`, padded with zeros."""
    blocks = np.zeros((-(-array.shape[1] // size), len(array), size), array.dtype)
    for number, block in enumerate(blocks):
        part = array[:, number * size : (number + 1) * size]
        block[:, : part.shape[1]] = part
    return blocks
