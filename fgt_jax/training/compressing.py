"""Cutting a trained model down to a small file: fewer rows, fewer columns, and coarse integers."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from fgt_jax import core
from fgt_jax.corpus import Corpus
from fgt_jax.model import Model, row_table


def row_energies(model: Model, corpora: Iterable[Corpus]) -> np.ndarray:
    """`[rows]`: each feature's squared values, summed over these mentions."""
    rows, totals = row_table(model.buckets, model.extractor), np.zeros(len(model.params.features))
    for ids, values in map(model.extractor, corpora):
        totals += np.bincount(rows[ids].ravel(), values.ravel() ** 2, len(totals))
    return totals


def compress(model: Model, energies: np.ndarray, rows: int, dim: int, step: float) -> Model:
    """Keep the `rows` features and `dim` directions that move the scores most, rounded to `step` of a score.

    Most codes are then 0 or ±1, and the checkpoint's compression spends bits only on the others.
    """
    features, types = model.trainable
    types = types - types.mean(axis=0)  # What all types share changes no probability.
    _, sizes, turn = np.linalg.svd(types, full_matrices=False)
    sizes, turn = sizes[: len(types) - 1], turn[: len(types) - 1]
    effects = features @ (turn.T * sizes)  # Here a row's length is that of its change to the scores.
    worth = energies * np.vecdot(effects, effects)
    kept = np.sort(np.argsort(-worth[1:], kind="stable")[:rows] + 1)
    weighted = effects[kept] * np.sqrt(energies[kept, None], dtype=np.float32)
    directions = np.linalg.eigh(weighted.T @ weighted).eigenvectors[:, ::-1][:, :dim]
    effects, types = effects[np.append(0, kept)] @ directions, (types @ turn.T / sizes) @ directions
    steps = np.maximum(np.abs(effects).max(axis=0) / 127, np.float32(step))
    params = core.Params((effects / steps).round().astype(np.int8), (types * steps).astype(np.float32))
    scale = np.float32(sizes.mean())  # The types go back to about their size, for warm starts.
    small = replace(model, params=params, buckets=model.buckets[kept - 1], steps=steps / scale)
    small = replace(small, config=model.config | {"dim": len(steps)})
    return small.without_unused_rows()
