"""Scoring a state on dev data, and choosing the threshold δ and the scale of its probabilities there."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from fgt_jax import core
from fgt_jax.compiling import exact_jit
from fgt_jax.model import Decoding, decode, score_batch
from fgt_jax.training.step import Batch

# Where there is no dev data. For calibrated probabilities the best δ is half the F1 that is reached.
DEFAULT_SCALE = 4.0
DEFAULT_THRESHOLDS = {"best_path": 0.4, "top_k": 0.0}
_SCALES = np.geomspace(1, 8, 10)
_THRESHOLDS = 200
_BLOCK = 1024


class Tuned(NamedTuple):
    f1: float
    scale: float
    threshold: float


class Tuner:
    """`gold_count` counts the gold types in `dev`, with ancestors and types that the model lacks."""

    def __init__(self, dev: Batch, gold_count: int, paths: np.ndarray, types: int, decoder: str) -> None:
        self._dev, self._gold_count, self._decoder = dev, gold_count, decoder
        self._decoding = Decoding(paths, types, DEFAULT_SCALE, -np.inf)
        self._blocks = [
            jax.device_put(Batch(*(np.resize(column[start:], (_BLOCK, column.shape[1])) for column in dev)))
            for start in range(0, len(dev.rows), _BLOCK)
        ]

    def __call__(self, params: core.Params, kernel: core.Kernel | None, *, calibrate: bool = False) -> Tuned:
        """The best loose micro F1, and its δ. `calibrate` first picks the scale with the best likelihood."""
        scales = _SCALES.tolist() if calibrate else [DEFAULT_SCALE]
        results = {scale: self._run(params, kernel, scale) for scale in scales}
        scale = max(scales, key=lambda scale: results[scale][2].sum())
        paths, limits, _ = results[scale]

        is_correct = (paths[:, :, None] == self._dev.positives[:, None, :]).any(axis=2) & (paths >= 0)
        predicted, correct = np.sort(limits[paths >= 0]), np.sort(limits[is_correct])
        default = DEFAULT_THRESHOLDS[self._decoder]
        finite = np.append(predicted[np.isfinite(predicted)], np.float64(default))
        candidates = np.append(default, np.linspace(finite.min() - 1e-3, finite.max(), _THRESHOLDS))
        counts = (len(kept) - kept.searchsorted(candidates, side="right") for kept in (correct, predicted))
        f1 = core.scores_from_counts(next(counts), next(counts), self._gold_count).f1
        best = np.lexsort((np.abs(candidates - default), -f1))[0]
        return Tuned(float(f1[best]), scale, float(candidates[best]))

    def compile(self, params: core.Params) -> None:
        """Get ready for parameters of these shapes. Their values are not read."""
        _decode_fully.lower(params, None, self._decoding, self._blocks[0], self._decoder).compile()

    def _run(self, params: core.Params, kernel: core.Kernel | None, scale: float) -> list[np.ndarray]:
        decoding = self._decoding._replace(scale=scale)
        parts = [_decode_fully(params, kernel, decoding, block, self._decoder) for block in self._blocks]
        return [np.concatenate(part)[: len(self._dev.rows)] for part in zip(*parts, strict=True)]


@partial(exact_jit, static_argnames="decoder")
def _decode_fully(
    params: core.Params, kernel: core.Kernel | None, decoding: Decoding, batch: Batch, decoder: str
) -> tuple[jax.Array, jax.Array, jax.Array]:
    """Each mention's path at no threshold, the δ that removes each step, and the gold's log likelihood."""

    def one(scores: jax.Array, positives: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
        path, probabilities = decode(scores, decoding, decoder)
        if decoder == "top_k":  # A type stays as long as it, or one below it, is a top-k type above δ.
            is_top = (jax.lax.top_k(scores, len(path))[1][None] == path[:, None]).any(axis=1)
            limits = jax.lax.cummax(jnp.where(is_top, scores[path], -jnp.inf), reverse=True)
        else:
            limits = probabilities[path].at[0].set(jnp.inf)
        # A gold set may hold several paths. Any of their ends will do.
        gold_paths = decoding.paths[positives] * (positives >= 0)[:, None] - (positives < 0)[:, None]
        is_end = ((gold_paths[None] == positives[:, None, None]).sum(axis=(1, 2)) == 1) & (positives >= 0)
        return path, limits, jnp.log((probabilities[positives] * is_end).sum() + 1e-6)

    return jax.vmap(one)(score_batch(params, kernel, batch.rows, batch.values), batch.positives)
