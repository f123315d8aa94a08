"""Scoring a state on dev data, and choosing the threshold δ and the scale of its probabilities there."""

import math
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from ml_collections import ConfigDict

from fgt_jax import core
from fgt_jax.applying import block_size, score_batch
from fgt_jax.compiling import exact_jit
from fgt_jax.core.losses import gold_paths
from fgt_jax.core.warp import sides
from fgt_jax.decoders import Decoder, Decoding, decode, top_k_evidence
from fgt_jax.model import AnyKernel, column_paths
from fgt_jax.training.step import Batch
from fgt_jax.training.targets import Columns

# For calibrated probabilities the best δ is half the F1 that is reached.
_DEFAULT_THRESHOLDS: dict[Decoder, float] = {"best_path": 0.4, "several_paths": 0.5, "top_k_softmax": 0.1}
_SCALES = 8 ** (np.arange(-6, 10) / 9)
_THRESHOLDS, _OWN_THRESHOLDS = 200, 20
_BLOCK, _SCALE_BLOCKS = 1024, 12


class Tuned(NamedTuple):
    f1: float
    scale: float
    threshold: float


def untuned(config: ConfigDict) -> Tuned:
    """What serves where there is no dev data. Log odds need no scale, and a margin's scores do."""
    return Tuned(
        math.nan,
        1.0 if config.loss in ("softmax", "logistic", "maxent") else 4.0,
        _DEFAULT_THRESHOLDS.get(config.decoder, 0.0),
    )


class Tuner:
    """`gold_count` counts the gold types in `dev`, with ancestors and types that the model lacks."""

    def __init__(
        self, dev: Batch, gold_count: int, spans: np.ndarray | None, columns: Columns, config: ConfigDict
    ) -> None:
        self._dev, self._gold_count, self._spans = dev, gold_count, spans
        self._decoder, self._default = config.decoder, untuned(config)
        paths, types = column_paths(columns.taxonomy, columns.stops), len(columns.taxonomy.names)
        self._scales = _SCALES[_SCALES >= 1] if config.loss == "warp" else _SCALES
        self._decoding = Decoding(paths, types, self._default.scale, -np.inf)
        self._size = block_size(_BLOCK, len(paths))
        self._blocks = _in_blocks(dev, self._size)

    def use_encoder(self, encoder: Any) -> None:
        """Judge with its vectors, from now on."""
        values, vectors = self._dev.values.copy(), encoder.encode(self._spans, encoder.weights)
        values[:, : vectors.shape[1]] *= vectors
        self._blocks = _in_blocks(self._dev._replace(values=values), self._size)

    def __call__(self, params: core.Params, kernel: AnyKernel, *, calibrate: bool = False) -> Tuned:
        """The best loose micro F1, and its δ. `calibrate` first picks the scale with the best likelihood."""
        scale, stride = self._default.scale, -(-len(self._blocks) // _SCALE_BLOCKS)
        if calibrate:
            tried = {each: self._run(params, kernel, stride, scale=each) for each in self._scales.tolist()}
            scale = max(tried, key=lambda each: tried[each][2].sum())
        paths, limits, _ = self._run(params, kernel, scale=scale)

        default = self._default.threshold
        if callable(
            self._decoder
        ):  # Nothing is known of it, so each δ is tried: as a probability or a score.
            shares = np.linspace(0, 1, _OWN_THRESHOLDS + 1)
            candidates = np.append(shares, np.quantile(limits, shares) - 1e-3)
            found = [self._run(params, kernel, threshold=each)[0] for each in candidates.tolist()]
            counts = np.array([[each.sum() for each in self._judge(paths)] for paths in found]).T
        else:
            correct, predicted = (np.sort(limits[each]) for each in self._judge(paths))
            finite = np.append(predicted[np.isfinite(predicted)], np.float64(default))
            candidates = np.append(default, np.linspace(finite.min() - 1e-3, finite.max(), _THRESHOLDS))
            counts = np.array(
                [len(kept) - kept.searchsorted(candidates, "right") for kept in (correct, predicted)]
            )
        f1 = core.scores_from_counts(counts[0], counts[1], self._gold_count).f1
        best = np.lexsort((np.abs(candidates - default), -f1))[0]
        return Tuned(float(f1[best]), scale, float(candidates[best]))

    def compile(self, params: core.Params) -> None:
        """Get ready for parameters of these shapes. Their values are not read."""
        _decode_fully.lower(params, None, self._decoding, self._blocks[0], self._decoder).compile()

    def _judge(self, paths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether each step of each path is correct, and whether it is there."""
        return (paths[:, :, None] == self._dev.positives[:, None, :]).any(axis=2) & (paths >= 0), paths >= 0

    def _run(
        self, params: core.Params, kernel: AnyKernel, stride: int = 1, **changes: float
    ) -> list[np.ndarray]:
        decoding = jax.device_put(self._decoding._replace(**changes))
        parts = [
            _decode_fully(params, kernel, decoding, block, self._decoder) for block in self._blocks[::stride]
        ]
        return [np.concatenate(part)[: len(self._dev.rows)] for part in zip(*parts, strict=True)]


def _in_blocks(dev: Batch, size: int) -> list[Batch]:
    return [
        jax.device_put(
            Batch(*(np.resize(column[start : start + size], (size, column.shape[1])) for column in dev))
        )
        for start in range(0, len(dev.rows), size)
    ]


@partial(exact_jit, static_argnames="decoder")
def _decode_fully(
    params: core.Params, kernel: AnyKernel, decoding: Decoding, batch: Batch, decoder: Decoder
) -> tuple[jax.Array, jax.Array, jax.Array]:
    """Each mention's path, the δ that removes each step, and the gold's log likelihood."""

    def one(scores: jax.Array, positives: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
        path, probabilities = decode(scores, decoding, decoder)
        if decoder in ("best_path", "several_paths"):
            limits = probabilities[path].at[0].set(jnp.inf)
        elif callable(decoder):  # Only the range in which δ is sought.
            limits = jax.lax.top_k(scores, len(path))[0]
        else:  # A type stays as long as it, or one below it, is a top-k type above δ.
            best, types = jax.lax.top_k(top_k_evidence(scores, decoder), len(path))
            own = jnp.where(types[None] == path[:, None], best[None], -jnp.inf).max(axis=1)
            limits = jax.lax.cummax(own, reverse=True)
        if decoder == "several_paths":
            is_gold = sides(scores, positives, None)[0]
            return path, limits, jnp.log(jnp.where(is_gold, probabilities, 1 - probabilities) + 1e-6).sum()
        is_end = gold_paths(positives, decoding.paths)[1]  # Of several gold paths, any will do.
        return path, limits, jnp.log((probabilities[positives] * is_end).sum() + 1e-6)

    return jax.vmap(one)(score_batch(params, kernel, batch.rows, batch.values), batch.positives)
