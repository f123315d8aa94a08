"""WARP's sampled rank, for a large type set: a step that scores a few types, and not all of them.

A batch shares some negatives, drawn evenly. Each positive also draws a few of its siblings, since those are
what it is mistaken for, and an even draw would seldom find them.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from ml_collections import ConfigDict

from fgt_jax import core
from fgt_jax.core.decoding import parents_of
from fgt_jax.errors import FgtError
from fgt_jax.training.devices import platform
from fgt_jax.training.optimizer import SparseRows
from fgt_jax.training.step import Batch, TrainState, descend, feature_gradient, gather, own_share
from fgt_jax.training.windows import roll

_MANY_COLUMNS, _NEGATIVES, _SIBLINGS = 1000, 256, 4


def default_negatives(config: ConfigDict, columns: int, has_unknown: bool) -> int:
    """`config.negatives`, where -1 samples if that is quicker. An accelerator scores every type at once."""
    has_kernel = config.kernel.neighbours and config.kernel.in_training
    can_sample = config.loss == "warp" and config.divide_by_rank and config.scorer == "embedding"
    can_sample = can_sample and not (has_kernel or has_unknown or config.encoder.learning_rate)
    if config.negatives > 0 and not can_sample:
        raise FgtError(
            "config.negatives needs the default loss and scorer, no kernel in training, no tuned encoder, "
            "and sources that all know the same types. Leave it out."
        )
    wins = can_sample and columns > _MANY_COLUMNS and platform() == "cpu"
    return config.negatives if config.negatives >= 0 else _NEGATIVES * wins


def make_sampled_step(
    paths: np.ndarray, config: ConfigDict, has_candidates: bool, optimizer: optax.GradientTransformation
) -> Callable[..., tuple[TrainState, jax.Array]]:
    """The step takes a random number for each mention after its batch."""
    negatives, parents = config.negatives, parents_of(paths)
    order = np.argsort(parents, kind="stable")
    low, high = parents[order].searchsorted(parents), parents[order].searchsorted(parents, "right")
    by_parent, firsts, sizes = map(jnp.asarray, (order, low, high - low))

    def loss(own: jax.Array, shared: jax.Array, columns: jax.Array, drawn: jax.Array) -> Any:
        positives, siblings = jnp.split(columns, [len(columns) // (1 + _SIBLINGS)])
        scores, others = jnp.split(own, [len(positives)])
        is_positive = positives >= 0
        if has_candidates and config.candidates == "best":
            places = jnp.where(is_positive, jnp.arange(len(positives)), -1)
            steps = jnp.asarray(paths)[positives][:, :, None] == positives[None, None]
            among = jnp.where((steps & is_positive[None, None]).any(axis=2), steps.argmax(axis=2), -1)
            is_positive &= core.best_candidate(scores, places, among)
        # Each draw stands for as many types as it is unlikely.
        chance = negatives / len(paths)
        weights = jnp.append(
            (1 / (chance + _SIBLINGS / sizes[siblings])) * (siblings >= 0), jnp.full(negatives, 1 / chance)
        )
        weights *= (jnp.append(siblings, drawn)[None] != positives[:, None]).all(axis=0)
        parts = [core.sampled_warp_loss] + [core.threshold_loss] * (config.decoder == "several_paths")
        weights *= positives[0] >= 0  # Padding has no negatives.
        return sum(part(scores, jnp.append(others, shared), weights, where=is_positive) for part in parts)

    def step(state: TrainState, batch: Batch, dice: jax.Array, *, axis_name: str | None, **_: Any) -> Any:
        params, positives = state.params, batch.positives.positives
        rolls = (roll(dice, _SIBLINGS * positives.shape[1]).T >> 1).astype(jnp.int32)
        whose = jnp.tile(positives, (1, _SIBLINGS))
        siblings = jnp.where(whose >= 0, by_parent[firsts[whose] + rolls % sizes[whose]], -1)
        columns = jnp.hstack([positives, siblings])
        drawn = (roll(~dice[:1] + 1, negatives)[:, 0] % len(paths)).astype(jnp.int32)

        rows, values, own_columns = own_share((batch.rows, batch.values, columns), axis_name)
        embeddings = jax.vmap(partial(core.embed, params.features))(rows, values)
        own, shared = params.types[own_columns], params.types[drawn]
        losses, (by_own, by_shared) = jax.vmap(jax.value_and_grad(loss, (0, 1)), (0, 0, 0, None))(
            (own * embeddings[:, None]).sum(axis=2), embeddings @ shared.T, own_columns, drawn
        )
        by_mention = jax.vmap(partial(core.embed, params.types))(own_columns, by_own) + by_shared @ shared
        losses, embeddings, by_mention, by_own, by_shared = gather(
            (losses, embeddings, by_mention, by_own, by_shared), axis_name
        )
        by_mention = jax.lax.optimization_barrier(by_mention)  # Or XLA computes it anew for each slot.
        by_type = SparseRows(
            jnp.append(jnp.where(by_own != 0, columns, len(paths)), drawn),
            jnp.vstack(
                [
                    (by_own[:, :, None] * embeddings[:, None]).reshape(by_own.size, -1),
                    by_shared.T @ embeddings,
                ]
            ),
        )
        by_slot = batch.values[:, :, None] * by_mention[:, None, :]
        gradients = core.Params(feature_gradient(params, batch, by_slot), by_type)
        return descend(state, gradients, optimizer), losses.sum()

    return step
