"""One gradient step, as a pure function."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax

from fgt_jax import core
from fgt_jax.core.kernel import weighted_score
from fgt_jax.training.optimizer import RowTransformation, SparseRows, apply_updates

Loss = Callable[[jax.Array, Any], jax.Array]

_MOST_GATHERED_TYPES = 512


class Batch(NamedTuple):
    """Mentions. One with no positives is padding."""

    rows: Any  # [mentions, slots]: rows of the feature table
    values: Any  # [mentions, slots]: 0 in an empty slot
    positives: Any  # [mentions, positives], padded with -1; or any pytree that the loss takes


class TrainState(NamedTuple):
    params: core.Params
    optimizer: optax.OptState


def train_step(
    state: TrainState,
    batch: Batch,
    *,
    optimizer: optax.GradientTransformation,
    loss: Loss = core.warp_loss,
    kernel: core.Kernel | None = None,
    axis_name: str | None = None,
) -> tuple[TrainState, jax.Array]:
    """Descend the batch's summed loss. Returns the new state, and that loss before the step.

    A `RowTransformation` gets the feature table's gradient as `SparseRows`. Any other optimizer
    gets it as a dense array, so its step costs as much as the whole table.

    Under `jax.shard_map`, give each device the whole state and batch, and name their axis. Each then
    differentiates its share of the mentions, and all make the same update. A kernel's work is not shared.
    """
    if kernel is None:
        value, gradients = _gradients(state.params, batch, loss, axis_name)
    else:
        value, gradients = _kernel_gradients(state.params, batch, loss, kernel)
    return descend(state, gradients, optimizer), value


def descend(state: TrainState, gradients: core.Params, optimizer: optax.GradientTransformation) -> TrainState:
    if not isinstance(optimizer, RowTransformation):
        gradients = apply_updates(jax.tree.map(jnp.zeros_like, state.params), gradients)
    updates, optimizer_state = optimizer.update(gradients, state.optimizer, state.params)
    return TrainState(apply_updates(state.params, updates), optimizer_state)


def _gradients(
    params: core.Params, batch: Batch, loss: Loss, axis_name: str | None
) -> tuple[jax.Array, core.Params]:
    """The embedding is linear in its rows, so one vector a mention carries all their gradients."""
    own = own_share(batch, axis_name)
    embeddings = jax.vmap(partial(core.embed, params.features))(own.rows, own.values)
    losses, by_score = jax.vmap(jax.value_and_grad(loss))(embeddings @ params.types.T, own.positives)
    losses, by_mention = gather((losses, by_score @ params.types), axis_name)
    if axis_name and len(params.types) > _MOST_GATHERED_TYPES:
        by_type = jax.lax.psum(by_score.T @ embeddings, axis_name)
    else:  # No sum crosses devices, so their number does not even change the rounding.
        by_type = gather(by_score, axis_name).T @ gather(embeddings, axis_name)
    by_slot = batch.values[:, :, None] * by_mention[:, None, :]
    return losses.sum(), core.Params(feature_gradient(params, batch, by_slot), by_type)


def _kernel_gradients(
    params: core.Params, batch: Batch, loss: Loss, kernel: core.Kernel
) -> tuple[jax.Array, core.Params]:
    """Differentiates what was gathered from the feature table, never the table itself."""

    def total(gathered: jax.Array, types: jax.Array) -> jax.Array:
        weights = jax.vmap(partial(core.kernel_weights, kernel))(batch.rows)
        scores = jax.vmap(weighted_score, (0, None, 0, 0))(gathered, types, batch.values, weights)
        return jax.vmap(loss)(scores, batch.positives).sum()

    value, (by_slot, by_type) = jax.value_and_grad(total, (0, 1))(params.features[batch.rows], params.types)
    return value, core.Params(feature_gradient(params, batch, by_slot), by_type)


def feature_gradient(params: core.Params, batch: Batch, by_slot: jax.Array) -> SparseRows:
    ids = jnp.where(batch.values != 0, batch.rows, len(params.features))
    return SparseRows(ids.ravel(), by_slot.reshape(ids.size, -1))


def own_share(tree: Any, axis_name: str | None) -> Any:
    """This device's part of arrays that have a row a mention."""
    if axis_name is None:
        return tree
    count, number = jax.lax.axis_size(axis_name), jax.lax.axis_index(axis_name)
    return jax.tree.map(lambda each: each.reshape(count, -1, *each.shape[1:])[number], tree)


def gather(tree: Any, axis_name: str | None, axis: int = 0) -> Any:
    """Every device's part, in order."""
    return tree if axis_name is None else jax.lax.all_gather(tree, axis_name, axis=axis, tiled=True)
