"""The baselines' losses, and learning from a teacher or from partial labels.

The arguments are as in `warp.py`.
"""

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from fgt_jax.core.decoding import are_ends, path_scores, type_probabilities
from fgt_jax.core.warp import sides

_FAR_BELOW = -1e30  # -inf would make a softmax over nothing NaN.


def softmax_loss(
    scores: Float[ArrayLike, " types"],
    positives: Int[ArrayLike, " positives"],
    *,
    where: Bool[ArrayLike, " types"] | None = None,
) -> Float[Array, ""]:
    """FLAT: `-Σ_t log softmax(s)_t`, over positives t. A type competes even with its own parent."""
    is_positive, is_negative = sides(scores, positives, where)
    logs = jax.nn.log_softmax(jnp.where(is_positive | is_negative, jnp.asarray(scores), _FAR_BELOW))
    return -jnp.where(is_positive, logs, 0).sum()


def logistic_loss(
    scores: Float[ArrayLike, " types"],
    positives: Int[ArrayLike, " positives"],
    *,
    where: Bool[ArrayLike, " types"] | None = None,
) -> Float[Array, ""]:
    """BINARY: `-Σ_t log σ(s_t) - Σ_u log σ(-s_u)`, over positives t and negatives u."""
    is_positive, is_negative = sides(scores, positives, where)
    losses = jax.nn.softplus(jnp.where(is_positive, -1, 1) * jnp.asarray(scores))
    return jnp.where(is_positive | is_negative, losses, 0).sum()


def maxent_loss(
    scores: Float[ArrayLike, " types"],
    positives: Int[ArrayLike, " positives"],
    paths: Int[ArrayLike, "types depth"],
    *,
    where: Bool[ArrayLike, " types"] | None = None,
) -> Float[Array, ""]:
    """MaxEnt: `-Σ_t log p_t`, over the deepest positives t, with p of `type_probabilities`."""
    positives, paths = jnp.asarray(positives), jnp.asarray(paths)
    means, is_leaf = path_scores(jnp.asarray(scores), paths)
    counts = is_leaf if where is None else is_leaf & where
    logs = jax.nn.log_softmax(jnp.where(counts, means, _FAR_BELOW))
    is_below = (paths[None] == positives[:, None, None]).any(axis=2) & counts[None]
    totals = jax.nn.logsumexp(jnp.where(is_below, logs[None], _FAR_BELOW), axis=1)
    return -jnp.where(are_ends(positives, paths) & is_below.any(axis=1), totals, 0).sum()


def teacher_loss(
    scores: Float[ArrayLike, " types"],
    taught: Int[ArrayLike, " shares"],
    shares: Float[ArrayLike, " shares"],
    paths: Int[ArrayLike, "types depth"],
) -> Float[Array, ""]:
    """Distillation (Hinton et al. 2015): `-Σ_t q_t log p_t`, where a teacher gives type t the share q_t."""
    return -(shares * jnp.log(type_probabilities(scores, paths)[taught] + 1e-30)).sum()


def best_candidate(
    scores: Float[ArrayLike, " types"],
    positives: Int[ArrayLike, " positives"],
    paths: Int[ArrayLike, "types depth"],
) -> Bool[Array, " types"]:
    """A `where` for partial labels: of several gold paths, only the one whose types score best on average.

    The others are neither positive nor negative. `positives` must include their ancestors.
    """
    scores, positives, paths = jnp.asarray(scores), jnp.asarray(positives), jnp.asarray(paths)
    gold, is_end = jnp.where(positives[:, None] >= 0, paths[positives], -1), are_ends(positives, paths)
    means = (scores[gold] * (gold >= 0)).sum(axis=1) / jnp.maximum((gold >= 0).sum(axis=1), 1)
    best, types = gold[jnp.where(is_end, means, -jnp.inf).argmax()], jnp.arange(len(scores))[None]
    return (best[:, None] == types).any(axis=0) | (positives[:, None] != types).all(axis=0)
