"""A pass over the data: shuffle, drop features, and step on the mentions that have something to teach.

The hinge of most mentions is soon 0, and scoring one costs a fraction of a step on it. So a pass
scores a window of mentions at once, and makes its batches from those whose loss is not 0.
"""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from ml_collections import ConfigDict
from tqdm.auto import tqdm

from fgt_jax import core
from fgt_jax.applying import score_batch
from fgt_jax.compiling import exact_jit
from fgt_jax.training.step import Batch, Loss, TrainState, train_step
from fgt_jax.training.targets import Targets

_BATCHES_PER_WINDOW = 33  # With a power of two, a mention's slots would all fall in one cache set.


class Window(NamedTuple):
    """A `Batch` laid out a slot at a time, which is the order that scoring reads it in."""

    rows: Any  # [slots, mentions]
    values: Any  # [slots, mentions]
    keep: Any  # [slots, mentions]: a feature survives dropout if a random byte is at most this.
    targets: Targets
    chances: Any  # [mentions, 2]: that a mention takes part in a pass, and that it does with its name hidden.


class Mentions:
    """All the training mentions, to make windows of. `counts` says how often each row occurs."""

    def __init__(
        self, data: Batch, chances: np.ndarray, spans: np.ndarray, counts: np.ndarray, config: ConfigDict
    ) -> None:
        self.data, self.chances, self.spans = data, chances, spans
        self._size = config.batch_size * min(_BATCHES_PER_WINDOW, -(-len(data.rows) // config.batch_size))
        # Rare features are dropped most, since new text will have others in their place.
        keep = (1 - config.dropout) * counts / (counts + config.rare_dropout)
        self._limits = np.ceil(keep * 256 - 1).clip(0).astype(np.uint8)

    def window(self, mentions: np.ndarray) -> Window:
        """A mention of -1 is padding."""
        rows, values, targets, chances = jax.tree.map(lambda each: each[mentions], (*self.data, self.chances))
        targets.positives[mentions < 0] = -1
        return jax.device_put(Window(rows.T, values.T, self._limits.take(rows.T), targets, chances))

    def windows(self, mentions: np.ndarray) -> list[Window]:
        """All of one size."""
        padded = np.pad(mentions, (0, -len(mentions) % self._size), constant_values=-1)
        return list(map(self.window, padded.reshape(-1, self._size)))


def draw_noise(window: Window, random: np.random.Generator) -> np.ndarray:
    return np.frombuffer(random.bytes(window.rows.size), np.uint8).reshape(window.rows.shape)


def drop_features(
    window: Window, noise: jax.Array, lots: jax.Array, is_name: np.ndarray, dropout: float
) -> tuple[jax.Array, jax.Array]:
    """The window's rows and values in this pass. `is_name` marks the slots of a mention's name."""
    kept = (noise <= window.keep) & ~(is_name[:, None] & (lots < window.chances[:, 1])[None])
    return window.rows * kept, window.values * kept * (1 / (1 - dropout))


class Passes:
    """Runs passes over any windows of one size, all through one compiled function."""

    def __init__(
        self,
        config: ConfigDict,
        loss: Loss,
        is_name: np.ndarray,
        optimizer: optax.GradientTransformation,
        random: np.random.Generator,
    ) -> None:
        run = partial(
            _run_window,
            is_name=is_name,
            dropout=config.dropout,
            batch_size=config.batch_size,
            loss=loss,
            skips=config.loss == "warp",  # Another loss may be 0 where its gradient is not.
            optimizer=optimizer,
        )
        self._run = exact_jit(run, donate_argnums=0)
        self._uses_kernel = config.kernel.in_training
        self._random, (self._lots,) = random, random.spawn(1)

    def __call__(
        self,
        state: TrainState,
        kernel: core.Kernel | None,
        windows: list[Window],
        title: str,
    ) -> tuple[TrainState, float]:
        """One pass. Returns the new state, which consumes the old, and the summed loss."""
        losses, kernel = [], kernel if self._uses_kernel else None
        for number in tqdm(self._random.permutation(len(windows)), title, disable=None, delay=1, leave=False):
            noise = draw_noise(windows[number], self._random)
            order = self._random.permutation(noise.shape[1]).astype(np.int32)
            lots = self._lots.random(noise.shape[1], np.float32)
            state, loss = self._run(state, kernel, windows[number], order, noise, lots)
            losses.append(loss)
        return state, sum(map(float, losses))


def _run_window(
    state: TrainState,
    kernel: core.Kernel | None,
    window: Window,
    order: jax.Array,
    noise: jax.Array,
    lots: jax.Array,
    *,
    is_name: np.ndarray,
    dropout: float,
    batch_size: int,
    loss: Loss,
    skips: bool,
    optimizer: optax.GradientTransformation,
) -> tuple[TrainState, jax.Array]:
    rows, values = drop_features(window, noise, lots, is_name, dropout)
    losses = jax.vmap(loss)(score_batch(state.params, kernel, rows.T, values.T), window.targets)

    can_teach = losses != 0 if skips else window.targets.positives[:, 0] >= 0
    is_useful = (can_teach & (lots < window.chances[:, 0]))[order]
    places = jnp.where(is_useful, is_useful.cumsum() - 1, len(order))
    queue = jnp.full(len(order), len(order)).at[places].set(order, mode="drop").reshape(-1, batch_size)

    def step(number: jax.Array, state: TrainState) -> TrainState:
        mentions = queue[number]
        batch = Batch(
            rows.take(mentions, axis=1, fill_value=0).T,
            values.take(mentions, axis=1, fill_value=0).T,
            jax.tree.map(lambda each: each.take(mentions, axis=0, fill_value=-1), window.targets),
        )
        return train_step(state, batch, optimizer=optimizer, loss=loss, kernel=kernel)[0]

    return jax.lax.fori_loop(0, -(-is_useful.sum() // batch_size), step, state), losses.sum()
