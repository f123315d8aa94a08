"""The part of the method that runs on NumPy as on JAX: `xp` is either one. `core` documents it.

A sentence is typed in less time than JAX takes to load. With NumPy, the scores may have leading axes.
"""

from typing import Any, NamedTuple

import numpy as np


class Params(NamedTuple):
    """The paper's A and B, transposed: one row a feature, and one row a type."""

    features: Any  # [rows, dim]
    types: Any  # [types, dim]


def parents_of(xp: Any, paths: Any) -> Any:
    """Each type's parent, or -1."""
    depths = (paths >= 0).sum(axis=1)
    return xp.where(depths > 1, paths[xp.arange(len(paths)), depths - 2], -1)


def path_scores(xp: Any, scores: Any, paths: Any) -> tuple[Any, Any]:
    """The mean score along each type's path, weighted by depth, and whether the type is a leaf.

    As a mean, it lets paths of different lengths compare, whatever constant is added to all scores.
    """
    on_path = paths >= 0
    is_leaf = _add_at(xp.zeros(len(paths), int), paths, on_path) == 1
    weights = (on_path * xp.arange(1, paths.shape[1] + 1)[None]).astype(xp.float32)
    return (scores[..., paths] * weights).sum(axis=-1) / weights.sum(axis=1), is_leaf


def type_probabilities(xp: Any, scores: Any, paths: Any) -> Any:
    means, is_leaf = path_scores(xp, scores, paths)
    means = xp.where(is_leaf, means, -xp.inf)
    odds = xp.exp(means - means.max(axis=-1, keepdims=True))
    leaves = odds / odds.sum(axis=-1, keepdims=True)
    return xp.minimum(_add_at(xp.zeros_like(leaves), paths, leaves[..., None] * (paths >= 0)), 1)


def best_path(xp: Any, probabilities: Any, paths: Any, threshold: Any) -> Any:
    levels = (paths >= 0).sum(axis=1) - 1
    best = _argmax(xp, xp.where(levels == 0, probabilities, -1))
    is_sure, answer = True, [best]
    for level in range(1, paths.shape[1]):
        children = xp.where((levels == level) & (paths[:, level - 1] == best), probabilities, -xp.inf)
        best, is_sure = _argmax(xp, children), is_sure & (children.max(axis=-1, keepdims=True) > threshold)
        answer.append(xp.where(is_sure, best, -1))
    return xp.concat(answer, axis=-1)


def _argmax(xp: Any, values: Any) -> Any:
    """As two plain reductions, which XLA vectorizes on a CPU: three times as fast."""
    places, is_best = (
        xp.arange(values.shape[-1], dtype=xp.float32),
        values == values.max(axis=-1, keepdims=True),
    )
    return xp.where(is_best, places, len(places) - 1).min(axis=-1, keepdims=True).astype(int)


def _add_at(totals: Any, places: Any, values: Any) -> Any:
    if not isinstance(totals, np.ndarray):
        return totals.at[places].add(values)
    np.add.at(totals, (..., places), values)
    return totals
