"""Scoring a state on dev data, and choosing the threshold δ and the scale of its probabilities there."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import jax
import numpy as np
from ml_collections import ConfigDict

from fgt_jax import core
from fgt_jax.applying import score_batch
from fgt_jax.compiling import exact_jit
from fgt_jax.core.decoding import are_ends
from fgt_jax.decoders import MANY_COLUMNS, Decoder, Decoding, decode, top_k_evidence
from fgt_jax.model import AnyKernel, block_size, column_paths, score_blocks
from fgt_jax.training.devices import platform
from fgt_jax.training.step import Batch
from fgt_jax.training.targets import Columns

# For calibrated probabilities the best δ is half the F1 that is reached.
_DEFAULT_THRESHOLDS: dict[Decoder, float] = {"best_path": 0.4, "several_paths": 0.5, "top_k_softmax": 0.1}
_SCALES = 8 ** (np.arange(-6, 10) / 9)
_THRESHOLDS, _OWN_THRESHOLDS = 200, 20
_SCALE_SCORES, _FEW = 5_000_000, 2000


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
        self._values, self._is_end = dev.values, are_ends(dev.positives, paths)

    def use_encoder(self, encoder: Any) -> None:
        """Judge with its vectors, from now on."""
        self._values, vectors = self._dev.values.copy(), encoder.encode(self._spans, encoder.weights)
        self._values[:, : vectors.shape[1]] *= vectors

    def __call__(self, params: core.Params, kernel: AnyKernel, *, calibrate: bool = False) -> Tuned:
        """The best loose micro F1, and its δ. `calibrate` first picks the scale with the best likelihood."""
        scale = self._best_scale(params, kernel) if calibrate else self._default.scale
        if callable(self._decoder):
            candidates, counts = self._by_trial(params, kernel)
        else:
            candidates, counts = self._by_limits(self._scores(params, kernel), scale)
        default = self._default.threshold
        f1 = core.scores_from_counts(counts[0], counts[1], self._gold_count).f1
        best = np.lexsort((np.abs(candidates - default), -f1))[0]
        return Tuned(float(f1[best]), scale, float(candidates[best]))

    def _by_limits(self, blocks: Iterable[np.ndarray], scale: float) -> tuple[np.ndarray, Any]:
        """Values of δ, and the types that are correct and predicted at each. One decoding serves all."""
        decoding, default = self._decoding._replace(scale=scale), np.float64(self._default.threshold)
        parts = [_paths_and_limits(scores, decoding, self._decoder) for scores in blocks]
        paths, limits = map(np.concatenate, zip(*parts, strict=True))
        sides = [np.sort(limits[each]) for each in self._judge(paths)]
        finite = np.append(sides[1][np.isfinite(sides[1])], default)
        candidates = np.append(default, np.linspace(finite.min() - 1e-3, finite.max(), _THRESHOLDS))
        return candidates, [len(kept) - kept.searchsorted(candidates, "right") for kept in sides]

    def _by_trial(self, params: core.Params, kernel: AnyKernel) -> tuple[np.ndarray, Any]:
        """The same for the user's own decoder, whose δ may be a probability or a score."""
        shares, depth = np.linspace(0, 1, _OWN_THRESHOLDS + 1), self._decoding.paths.shape[1]
        best = np.concatenate([np.sort(scores)[:, -depth:].copy() for scores in self._scores(params, kernel)])
        candidates = np.append(shares, np.quantile(best, shares) - 1e-3)
        tried = [self._decoding._replace(threshold=each) for each in candidates.tolist()]
        blocks = [
            [_decode(its, each, self._decoder)[0] for each in tried] for its in self._scores(params, kernel)
        ]
        found = np.concatenate(blocks, axis=1)
        return candidates, np.array([[each.sum() for each in self._judge(paths)] for paths in found]).T

    def _judge(self, paths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether each step of each path is correct, and whether it is there."""
        return (paths[:, :, None] == self._dev.positives[:, None, :]).any(axis=2) & (paths >= 0), paths >= 0

    def _scores(self, params: core.Params, kernel: AnyKernel, stride: int = 1) -> Iterator[np.ndarray]:
        """In blocks. Only a small set on a CPU does not repay compiling."""
        rows, values = self._dev.rows[::stride], self._values[::stride]
        if kernel is None and platform() == "cpu" and len(rows) < _FEW:
            return score_blocks(params, rows, values)
        size = 8 * block_size(len(params.types))
        parts = (slice(start, start + size) for start in range(0, len(rows), size))
        return (np.asarray(_score_batch(params, kernel, rows[part], values[part])) for part in parts)

    def _best_scale(self, params: core.Params, kernel: AnyKernel) -> float:
        """By the likelihood of the gold types, on an even sample of a large set."""
        stride = -(-len(self._dev.rows) * len(params.types) // _SCALE_SCORES)
        scores = np.concatenate(list(self._scores(params, kernel, stride)))
        positives, is_end = self._dev.positives[::stride], self._is_end[::stride]

        def likelihood(scale: float) -> float:
            chances = _decode(scores, self._decoding._replace(scale=scale), self._decoder)[1]
            gold = np.take_along_axis(chances, positives, axis=1)
            if self._decoder != "several_paths":  # Of several gold paths, any will do.
                return np.log((gold * is_end).sum(axis=1) + 1e-6).sum(dtype=float)
            odds = (gold + 1e-6) / (1 - gold + 1e-6)
            return np.log(1 - chances + 1e-6).sum(dtype=float) + np.log(odds).sum(
                dtype=float, where=positives >= 0
            )

        return max(self._scales.tolist(), key=likelihood)


def _paths_and_limits(scores: np.ndarray, decoding: Decoding, decoder: Decoder) -> tuple[Any, np.ndarray]:
    """Each mention's path, and the δ that removes each of its steps."""
    paths, probabilities = _decode(scores, decoding, decoder)
    if decoder in ("best_path", "several_paths"):
        limits = np.take_along_axis(probabilities, paths, axis=1)
        limits[:, 0] = np.inf
        return paths, limits
    # A type stays as long as it, or one below it, is a top-k type above δ.
    evidence, depth = top_k_evidence(scores, decoder), paths.shape[1]
    own = np.take_along_axis(evidence, paths, axis=1)
    own[(paths < 0) | (own < np.partition(evidence, -depth)[:, -depth, None])] = -np.inf
    return paths, np.maximum.accumulate(own[:, ::-1], axis=1)[:, ::-1]


_score_batch = exact_jit(score_batch)


_decode_each = exact_jit(
    lambda scores, decoding, decoder: jax.vmap(lambda each: decode(each, decoding, decoder))(scores),
    static_argnums=2,
)


def _decode(scores: np.ndarray, decoding: Decoding, decoder: Decoder) -> tuple[np.ndarray, np.ndarray]:
    needs_jax = callable(decoder) or len(decoding.paths) > MANY_COLUMNS
    paths, probabilities = (_decode_each if needs_jax else decode)(scores, decoding, decoder)
    return np.asarray(paths), np.asarray(probabilities)
