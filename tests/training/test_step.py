from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

from fgt_jax import core
from fgt_jax.training import Batch, SparseRows, TrainState, apply_updates, row_adagrad, train_step


def random_case(seed):
    """Nine rows for thirty slots, so ids repeat within mentions and across them."""
    random = np.random.default_rng(seed)
    params = core.Params(*(jnp.array(random.normal(0, 0.5, (rows, 4)), "float32") for rows in (12, 5)))
    values = random.normal(size=(5, 6)).astype("f") * (random.random((5, 6)) < 0.8)
    positives = jnp.array([[0, 1], [2, -1], [-1, -1], [4, 3], [1, -1]])
    return params, Batch(jnp.array(random.integers(9, size=(5, 6))), jnp.array(values), positives)


def dense_loss(params, batch, weights):
    x = (jax.nn.one_hot(batch.rows, 12) * batch.values[:, :, None]).sum(axis=1)
    return jax.vmap(core.warp_loss)(x @ (weights * (params.features @ params.types.T)), batch.positives).sum()


@pytest.mark.parametrize("with_kernel", [False, True])
@pytest.mark.parametrize(
    "optimizer", [row_adagrad(0.1), optax.sgd(0.01), optax.adamw(0.01)], ids=["row_adagrad", "sgd", "adamw"]
)
@jax.default_matmul_precision("highest")
def test_steps_match_dense_autodiff(optimizer, with_kernel):
    params, _ = random_case(0)
    weights, kernel = np.ones((12, 5), "f"), None
    if with_kernel:
        kernel = core.make_kernel(core.top_n_mask(params, 3), 12, 0.5)
        weights *= 0.5
        weights[kernel.neighbours, np.arange(5)[:, None]] = 1
    state = TrainState(params, optimizer.init(params))
    dense_state, step = state.optimizer, jax.jit(partial(train_step, optimizer=optimizer, kernel=kernel))
    for seed in range(4):
        _, batch = random_case(seed)
        expected_loss, gradients = jax.value_and_grad(dense_loss)(params, batch, weights)
        updates, dense_state = optimizer.update(gradients, dense_state, params)
        params = optax.apply_updates(params, updates)
        state, loss = step(state, batch)
        assert loss == pytest.approx(float(expected_loss), rel=1e-4)
        jax.tree.map(partial(np.testing.assert_allclose, atol=1e-4), state.params, params)


def test_repeated_rows_are_summed_before_they_are_squared():
    optimizer, table = row_adagrad(0.5, initial_accumulator=3.5), jnp.zeros((3, 2))
    gradient = SparseRows(jnp.array([1, 3, 1]), jnp.array([[1.0, 1], [9, 9], [2, 3]]))  # Id 3 is padding.
    updates, _ = optimizer.update(gradient, optimizer.init(table))
    # Row 1 has the gradient (3, 4), so its accumulator is 3.5 + 12.5 = 4².
    np.testing.assert_allclose(apply_updates(table, updates), [[0, 0], [-0.375, -0.5], [0, 0]], rtol=1e-6)


def test_row_adagrad_is_an_optax_transformation():
    chained = optax.chain(optax.clip(1.0), row_adagrad(1.0, initial_accumulator=3.0))
    updates, _ = chained.update(jnp.array([[5.0, -5.0]]), chained.init(jnp.zeros((1, 2))))
    np.testing.assert_allclose(updates, [[-0.5, 0.5]], rtol=1e-6)
