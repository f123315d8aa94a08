"""From scores to paths of the type tree.

`paths[t]` lists type t's ancestors from the top down, then t, padded with -1 (`Taxonomy.paths`).
A decoder's answer is padded alike, and always includes its ancestors.
NumPy inputs stay in NumPy, and may have leading axes in place of `vmap`.
"""

from typing import Any

import jaxtyping as jt
import numpy as np

ByType = jt.Float[Any, "*mentions types"]
Paths = jt.Int[Any, "types depth"]


def decode_top_k(scores: ByType, paths: Paths, threshold: Any) -> jt.Int[Any, "*mentions depth"]:
    """The decoder of Yogatama et al. 2015, which returns no type when no score is above δ.

    Go through the k best types, k being the tree's depth. Keep each that scores above δ and lies
    on one path with those already kept.
    """
    xp, scores, paths = _arrays(scores, paths, threshold)
    kept = xp.full((*scores.shape[:-1], paths.shape[1]), -1, paths.dtype)
    for _ in range(paths.shape[1]):
        best, score = _best(xp, scores)
        path = paths[best[..., 0]]
        agrees = ((path == kept) | (path < 0) | (kept < 0)).all(axis=-1, keepdims=True)
        kept = xp.where(agrees & (score > threshold), xp.maximum(kept, path), kept)
        scores = xp.where(xp.arange(len(paths)) == best, -xp.inf, scores)
    return kept


def type_probabilities(scores: ByType, paths: Paths) -> ByType:
    """A softmax over the leaves, summed up the tree: no child is above its parent.

    A leaf counts by the mean score along its path, weighted by depth.
    """
    xp, scores, paths = _arrays(scores, paths)
    means, is_leaf = path_scores(scores, paths)
    leaves = softmax(xp.where(is_leaf, means, -xp.inf))
    return xp.minimum(_sum_up(xp, leaves, paths), 1)


def decode_best_path(probabilities: ByType, paths: Paths, threshold: Any) -> jt.Int[Any, "*mentions depth"]:
    """Follow the likeliest child down the tree while its probability is above δ.

    The top level is always kept, so there is always a type.
    """
    xp, probabilities, paths = _arrays(probabilities, paths, threshold)
    levels = (paths >= 0).sum(axis=1) - 1
    best, _ = _best(xp, xp.where(levels == 0, probabilities, -1))
    is_sure, answer = True, [best]
    for level in range(1, paths.shape[1]):
        is_child = (levels == level) & (paths[:, level - 1] == best)
        best, probability = _best(xp, xp.where(is_child, probabilities, -xp.inf))
        is_sure &= probability > threshold
        answer.append(xp.where(is_sure, best, -1))
    return xp.concat(answer, axis=-1)


def own_probabilities(scores: ByType, paths: Paths) -> ByType:
    """For types that do not exclude each other: the sigmoid of the lowest score on each one's path."""
    xp, scores, paths = _arrays(scores, paths)
    lowest = xp.where(paths >= 0, scores[..., paths], xp.inf).min(axis=-1)
    return 1 / (1 + xp.exp(xp.minimum(-lowest, 80)))  # More would overflow.


def decode_several_paths(
    probabilities: ByType, paths: Paths, threshold: Any, *, most: int = 64
) -> jt.Int[Any, "*mentions most"]:
    """The likeliest top-level type, then every other whose probability is above δ, likeliest first."""
    xp, probabilities, paths = _arrays(probabilities, paths, threshold)
    first, _ = _best(xp, xp.where((paths >= 0).sum(axis=1) == 1, probabilities, -1))
    best, types = _top(
        xp, xp.where(xp.arange(len(paths)) == first, xp.inf, probabilities), min(most, len(paths))
    )
    return xp.where(best > threshold, types, -1)


def path_scores(scores: Any, paths: Any) -> tuple[Any, Any]:
    """The mean score along each type's path, weighted by depth, and whether the type is a leaf.

    As a mean, it lets paths of different lengths compare, whatever constant is added to all scores.
    """
    xp, scores, paths = _arrays(scores, paths)
    weights = ((paths >= 0) * xp.arange(1, paths.shape[1] + 1)[None]).astype(xp.float32)
    means = (scores[..., paths] * weights).sum(axis=-1) / weights.sum(axis=1)
    return means, _sum_up(xp, xp.ones(len(paths), int), paths) == 1


def parents_of(paths: Any) -> Any:
    """Each type's parent, or -1."""
    xp, depths = namespace(paths), (paths >= 0).sum(axis=1)
    return xp.where(depths > 1, paths[xp.arange(len(paths)), depths - 2], -1)


def on_path(upper: Any, lower: Any, paths: Any) -> Any:
    """`[upper, lower]`: whether the upper type is the lower one or its ancestor. Both are padded with -1."""
    is_step = (upper[..., :, None, None] == paths[lower][..., None, :, :]).any(axis=-1)
    return is_step & (upper >= 0)[..., :, None] & (lower >= 0)[..., None, :]


def are_ends(types: Any, paths: Any) -> Any:
    """Whether each of these distinct types has none of the others below it."""
    return on_path(types, types, paths).sum(axis=-1) == 1


def softmax(scores: Any) -> Any:
    odds = namespace(scores).exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def namespace(*arrays: Any) -> Any:
    """`jax.numpy` if any of the arrays is JAX's, and otherwise NumPy."""
    others = (
        each for each in arrays if not isinstance(each, np.ndarray | np.generic | int | float | list | tuple)
    )
    return next((each.__array_namespace__() for each in others), np)


def _arrays(scores: Any, paths: Any, threshold: Any = 0) -> tuple[Any, Any, Any]:
    xp = namespace(scores, paths, threshold)
    return xp, xp.asarray(scores), xp.asarray(paths)


def _best(xp: Any, values: Any) -> tuple[Any, Any]:
    """`argmax` and `max`. Two plain reductions are three times as fast, since XLA vectorizes them."""
    places, most = xp.arange(values.shape[-1], dtype=xp.float32), values.max(axis=-1, keepdims=True)
    return xp.where(values == most, places, len(places) - 1).min(axis=-1, keepdims=True).astype(int), most


def _top(xp: Any, values: Any, count: int) -> tuple[Any, Any]:
    if xp is not np:
        import jax

        return jax.lax.top_k(values, count)
    places = np.sort(np.argpartition(-values, count - 1)[..., :count])
    places = np.take_along_axis(places, np.argsort(-np.take_along_axis(values, places), stable=True))
    return np.take_along_axis(values, places), places


def _sum_up(xp: Any, values: Any, paths: Any) -> Any:
    """Each type's value, plus those of all the types below it."""
    if xp is not np:
        return xp.zeros_like(values).at[paths].add(values[:, None] * (paths >= 0))
    rows = values.reshape(-1, len(paths)).T  # `add.at` is quick only with flat indices.
    totals, count = np.zeros(values.size, values.dtype), rows.shape[1]
    places = np.maximum(paths.reshape(-1, 1), 0) * np.intp(count) + np.arange(count)
    np.add.at(totals, places.ravel(), (rows[:, None] * (paths >= 0)[:, :, None]).ravel())
    return totals.reshape(rows.shape).T.reshape(values.shape)
