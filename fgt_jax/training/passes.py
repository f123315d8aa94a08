"""A pass over the data: shuffle, drop features, and step on the mentions that have something to teach.

The hinge of most mentions is soon 0, and scoring one costs a fraction of a step on it. So a pass
scores a window of mentions at once, and makes its batches from those whose loss is not 0.
"""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import optax

from fgt_jax import core
from fgt_jax.model import score_batch
from fgt_jax.training.step import Batch, Loss, TrainState, train_step

_BATCHES_PER_WINDOW = 32
_WINDOWS_PER_CALL = 16  # Between calls the progress bar moves and Ctrl-C is heard.


class Passes:
    """Runs passes over any subset of `data`, all through one compiled function.

    `keep[row]` is the chance that a feature survives dropout. Survivors are multiplied by `boost`.
    """

    def __init__(
        self,
        data: Batch,
        keep: np.ndarray,
        boost: float,
        batch_size: int,
        loss: Loss,
        optimizer: optax.GradientTransformation,
    ) -> None:
        self._count, self._slots = data.rows.shape
        self._window = batch_size * min(_BATCHES_PER_WINDOW, -(-self._count // batch_size))
        self._data = jax.device_put((data, np.ceil(keep * 256 - 1).clip(0).astype(np.uint8)[data.rows]))
        run = partial(_run_windows, boost=boost, batch_size=batch_size, loss=loss, optimizer=optimizer)
        # A GPU adds repeated rows in any order unless it is told not to.
        options = {"xla_gpu_deterministic_ops": True} if jax.default_backend() == "gpu" else None
        self._run = jax.jit(run, donate_argnums=0, compiler_options=options)

    def __call__(
        self,
        state: TrainState,
        kernel: core.Kernel | None,
        mentions: np.ndarray,
        random: np.random.Generator,
        on_progress: Callable[[int], object] = lambda count: None,
    ) -> tuple[TrainState, float]:
        """One pass over `mentions`. Returns the new state, which consumes the old, and the mean loss."""
        shuffled, total = random.permutation(mentions), 0.0
        per_call = self._window * _WINDOWS_PER_CALL
        for start in range(0, len(shuffled), per_call):
            part = shuffled[start : start + per_call]
            order = np.full((_WINDOWS_PER_CALL, self._window), self._count, np.int32)
            order.ravel()[: len(part)] = part
            # The windows of a call share their noise; the shuffle still gives each mention a random row of it.
            noise = random.integers(256, size=(self._window, self._slots), dtype=np.uint8)
            state, loss = self._run(state, kernel, *self._data, order, -(-len(part) // self._window), noise)
            total += float(loss)
            on_progress(len(part))
        return state, total / len(mentions)


def _run_windows(
    state: TrainState,
    kernel: core.Kernel | None,
    data: Batch,
    keep: jax.Array,
    order: jax.Array,
    windows: jax.Array,
    noise: jax.Array,
    *,
    boost: float,
    batch_size: int,
    loss: Loss,
    optimizer: optax.GradientTransformation,
) -> tuple[TrainState, jax.Array]:
    def run_window(number: jax.Array, carry: tuple[TrainState, jax.Array]) -> tuple[TrainState, jax.Array]:
        state, total = carry
        window = _take(data, order[number])
        kept = noise <= keep.at[order[number]].get(mode="clip")
        window = Batch(window.rows * kept, window.values * kept * boost, window.positives)
        losses = jax.vmap(loss)(
            score_batch(state.params, kernel, window.rows, window.values), window.positives
        )
        is_useful = losses != 0
        places = jnp.where(is_useful, is_useful.cumsum() - 1, len(losses))
        queue = jnp.full(len(losses), len(losses)).at[places].set(jnp.arange(len(losses)), mode="drop")

        def step(number: jax.Array, state: TrainState) -> TrainState:
            batch = _take(window, queue.reshape(-1, batch_size)[number])
            return train_step(state, batch, optimizer=optimizer, loss=loss, kernel=kernel)[0]

        return jax.lax.fori_loop(0, -(-is_useful.sum() // batch_size), step, state), total + losses.sum()

    return jax.lax.fori_loop(0, windows, run_window, (state, jnp.zeros(())))


def _take(batch: Batch, mentions: jax.Array) -> Batch:
    """Those mentions of the batch. Numbers past its end give padding."""
    rows, values, positives = (column.at[mentions].get(mode="clip") for column in batch)
    return Batch(rows, values, jnp.where((mentions < len(batch.rows))[:, None], positives, -1))
