"""WARP with the exact rank (Weston et al. 2011; Yogatama et al. 2015, section 2).

`positives` lists a mention's distinct gold types, padded with -1. Every other type is a negative,
unless `where` is false for it: such a type takes no part at all.
"""

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Float, Int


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
    rank = margin_rank(scores, positives, where=where)
    weight = rank_weight(rank, hinges.shape[1])
    if divide_by_rank:
        weight /= jnp.maximum(rank, 1)
    return (weight * hinges.sum(axis=1)).sum()


def _hinges(scores: ArrayLike, positives: ArrayLike, where: ArrayLike | None) -> Array:
    """`[positives, types]`: `max(0, 1 - s_t + s_u)` for each positive t and negative u."""
    scores, positives = jnp.asarray(scores), jnp.asarray(positives)
    is_positive, is_negative = sides(scores, positives, where)
    is_positive = (positives >= 0) & is_positive[positives]
    # The difference comes first so that huge scores do not swallow the margin.
    shortfall = 1 + (scores[None] - scores[positives][:, None])
    return jnp.where(is_positive[:, None] & is_negative[None], jax.nn.relu(shortfall), 0)


def sides(scores: ArrayLike, positives: ArrayLike, where: ArrayLike | None) -> tuple[Array, Array]:
    """Whether each type is positive, and whether it is negative."""
    is_gold = (jnp.asarray(positives)[:, None] == jnp.arange(jnp.size(scores))[None]).any(axis=0)
    where = jnp.ones_like(is_gold) if where is None else jnp.asarray(where)
    return is_gold & where, ~is_gold & where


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
