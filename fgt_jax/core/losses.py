"""WARP with the exact rank (Weston et al. 2011; Yogatama et al. 2015, section 2), and the baselines' losses.

`positives` lists a mention's distinct gold types, padded with -1. Every other type is a negative,
unless `where` is false for it: such a type takes no part at all.
"""

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from fgt_jax.core.decoding import type_probabilities
from fgt_jax.portable import path_scores

_FAR_BELOW = -1e30  # -inf would make a softmax over nothing NaN.


def margin_rank(
    scores: Float[ArrayLike, " types"],
    positives: Int[ArrayLike, " positives"],
    *,
    where: Bool[ArrayLike, " types"] | None = None,
) -> Int[Array, " positives"]:
    """For each positive t, how many negatives u come within the margin: `Σ_u [1 + s_u > s_t]`."""
    return (_hinges(scores, positives, where) > 0).sum(axis=1)


def rank_weight(rank: Int[ArrayLike, "*shape"], max_rank: int) -> Float[Array, "*shape"]:
    """`R(k) = 1 + 1/2 + ... + 1/k`, which favours precision at the top of the ranking."""
    return jnp.cumulative_sum(1 / jnp.arange(1, max_rank + 1), include_initial=True)[rank]


def warp_loss(
    scores: Float[ArrayLike, " types"],
    positives: Int[ArrayLike, " positives"],
    *,
    where: Bool[ArrayLike, " types"] | None = None,
    divide_by_rank: bool = False,
) -> Float[Array, ""]:
    """`Σ_t Σ_u R(rank_t) max(0, 1 - s_t + s_u)`, over positives t and negatives u.

    This sum is the form of Yogatama et al. Its gradient grows with the number of violations, so it
    needs an adaptive optimizer or a small step. `divide_by_rank` averages over each positive's
    violators instead, which is what Weston et al. estimate by sampling.
    """
    hinges = _hinges(scores, positives, where)
    rank = (hinges > 0).sum(axis=1)
    weight = rank_weight(rank, hinges.shape[1])
    if divide_by_rank:
        weight /= jnp.maximum(rank, 1)
    return (weight * hinges.sum(axis=1)).sum()


def sampled_warp_loss(
    positive_scores: Float[ArrayLike, " positives"],
    drawn_scores: Float[ArrayLike, " draws"],
    weights: Float[ArrayLike, " draws"],
    *,
    where: Bool[ArrayLike, " positives"] | None = None,
) -> Float[Array, ""]:
    """`warp_loss` with `divide_by_rank`, from drawn negatives that each stand for `weights` of them.

    The rank is estimated as `Σ_u w_u [1 + s_u > s_t]`, and R is continued between whole numbers.
    """
    weights = jnp.asarray(weights)[None]
    hinges = jax.nn.relu(1 + (jnp.asarray(drawn_scores)[None] - jnp.asarray(positive_scores)[:, None]))
    rank = (weights * (hinges > 0)).sum(axis=1)
    harmonic = jax.scipy.special.digamma(rank + 1) + jnp.euler_gamma
    losses = harmonic / jnp.maximum(rank, 1e-9) * (weights * hinges).sum(axis=1)
    return losses.sum(where=where)


def threshold_loss(
    positive_scores: Float[ArrayLike, " positives"],
    drawn_scores: Float[ArrayLike, " draws"],
    weights: Float[ArrayLike, " draws"],
    *,
    where: Bool[ArrayLike, " positives"] | None = None,
) -> Float[Array, ""]:
    """Added to WARP, it makes 0 the line between a mention's types and the rest, however many they are.

    As in calibrated label ranking (Fürnkranz et al. 2008), the line is one more label. Each positive must
    be half a margin above it, and it is ranked as far above the negatives.
    """
    above = jax.nn.relu(0.5 - jnp.asarray(positive_scores)).sum(where=where)
    return above + sampled_warp_loss(jnp.full(1, 0.5), drawn_scores, weights)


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
    means, is_leaf = path_scores(jnp, jnp.asarray(scores), paths)
    counts = is_leaf if where is None else is_leaf & where
    logs = jax.nn.log_softmax(jnp.where(counts, means, _FAR_BELOW))
    is_below = (paths[None] == positives[:, None, None]).any(axis=2) & counts[None]
    totals = jax.nn.logsumexp(jnp.where(is_below, logs[None], _FAR_BELOW), axis=1)
    return -jnp.where(gold_paths(positives, paths)[1] & is_below.any(axis=1), totals, 0).sum()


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
    scores, positives = jnp.asarray(scores), jnp.asarray(positives)
    gold, is_end = gold_paths(positives, paths)
    means = (scores[gold] * (gold >= 0)).sum(axis=1) / jnp.maximum((gold >= 0).sum(axis=1), 1)
    best, types = gold[jnp.where(is_end, means, -jnp.inf).argmax()], jnp.arange(len(scores))[None]
    return (best[:, None] == types).any(axis=0) | (positives[:, None] != types).all(axis=0)


def gold_paths(positives: Array, paths: ArrayLike) -> tuple[Array, Array]:
    """The path of each positive, and whether it ends there: whether no other positive lies below."""
    gold = jnp.where(positives[:, None] >= 0, jnp.asarray(paths)[positives], -1)
    return gold, ((gold[None] == positives[:, None, None]).sum(axis=(1, 2)) == 1) & (positives >= 0)


def sides(scores: ArrayLike, positives: ArrayLike, where: ArrayLike | None) -> tuple[Array, Array]:
    """Whether each type is positive, and whether it is negative."""
    is_gold = (jnp.asarray(positives)[:, None] == jnp.arange(jnp.size(scores))[None]).any(axis=0)
    where = jnp.ones_like(is_gold) if where is None else jnp.asarray(where)
    return is_gold & where, ~is_gold & where


def _hinges(scores: ArrayLike, positives: ArrayLike, where: ArrayLike | None) -> Array:
    scores, positives = jnp.asarray(scores), jnp.asarray(positives)
    is_positive, is_negative = sides(scores, positives, where)
    is_positive = (positives >= 0) & is_positive[positives]
    # The difference comes first so that huge scores do not swallow the margin.
    shortfall = 1 + (scores[None] - scores[positives][:, None])
    return jnp.where(is_positive[:, None] & is_negative[None], jax.nn.relu(shortfall), 0)
