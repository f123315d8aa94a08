"""From scores to paths of the type tree.

`paths[t]` lists type t's ancestors from the top down, then t, padded with -1 (`Taxonomy.paths`).
A decoder's answer is padded alike, and always includes its ancestors.
"""

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Int

from fgt_jax import portable


def decode_top_k(
    scores: Float[ArrayLike, " types"], paths: Int[ArrayLike, "types depth"], threshold: ArrayLike
) -> Int[Array, " depth"]:
    """The decoder of Yogatama et al. 2015, which returns no type when no score is above δ.

    Go through the k best types, k being the tree's depth. Keep each that scores above δ and lies
    on one path with those already kept.
    """
    paths = jnp.asarray(paths)
    depth = paths.shape[1]
    kept = jnp.full(depth, -1, paths.dtype)
    for score, candidate in zip(*jax.lax.top_k(scores, depth), strict=True):
        path = paths[candidate]
        agrees = ((path == kept) | (path < 0) | (kept < 0)).all()
        kept = jnp.where(agrees & (score > threshold), jnp.maximum(kept, path), kept)
    return kept


def type_probabilities(
    scores: Float[ArrayLike, " types"], paths: Int[ArrayLike, "types depth"]
) -> Float[Array, " types"]:
    """A softmax over the leaves, summed up the tree: no child is above its parent.

    A leaf counts by the mean score along its path, weighted by depth.
    """
    return portable.type_probabilities(jnp, jnp.asarray(scores), jnp.asarray(paths))


def decode_best_path(
    probabilities: Float[ArrayLike, " types"], paths: Int[ArrayLike, "types depth"], threshold: ArrayLike
) -> Int[Array, " depth"]:
    """Follow the likeliest child down the tree while its probability is above δ.

    The top level is always kept, so there is always a type.
    """
    return portable.best_path(jnp, jnp.asarray(probabilities), jnp.asarray(paths), threshold)


def own_probabilities(
    scores: Float[ArrayLike, " types"], paths: Int[ArrayLike, "types depth"]
) -> Float[Array, " types"]:
    """For types that do not exclude each other: the sigmoid of the lowest score on each one's path."""
    paths = jnp.asarray(paths)
    return jax.nn.sigmoid(jnp.where(paths >= 0, jnp.asarray(scores)[paths], jnp.inf).min(axis=1))


def decode_several_paths(
    probabilities: Float[ArrayLike, " types"],
    paths: Int[ArrayLike, "types depth"],
    threshold: ArrayLike,
    *,
    most: int = 64,
) -> Int[Array, " most"]:
    """The likeliest top-level type, then every other whose probability is above δ, likeliest first."""
    probabilities, is_top = jnp.asarray(probabilities), (jnp.asarray(paths) >= 0).sum(axis=1) == 1
    first = jnp.where(is_top, probabilities, -1).argmax()
    best, types = jax.lax.top_k(probabilities.at[first].set(jnp.inf), min(most, len(probabilities)))
    return jnp.where(best > threshold, types, -1)
