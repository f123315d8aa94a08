"""A pass that moves the encoder too: a batch is a few rows of text, with all the mentions in them."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from ml_collections import ConfigDict
from tqdm.auto import tqdm

from fgt_jax.applying import score_batch
from fgt_jax.compiling import exact_jit
from fgt_jax.encoder import Encoder, Shape, pieces
from fgt_jax.encoder.bert import Weights
from fgt_jax.encoder.encoding import mention_vectors
from fgt_jax.training.passes import Window, draw_noise, drop_features
from fgt_jax.training.problem import Problem
from fgt_jax.training.step import Batch, Loss, TrainState, train_step

_WARMUP = 0.06  # The share of a run in which the rate rises. Then it falls to 0.
_ADAM = optax.chain(optax.clip_by_global_norm(1.0), optax.scale_by_adam(b2=0.99))


class _Moving(NamedTuple):
    weights: Weights
    adam: optax.OptState


class FineTuning:
    """Takes the place of `Passes`, for a run of `epochs` passes. It keeps the encoder's state itself."""

    def __init__(
        self,
        config: ConfigDict,
        loss: Loss,
        problem: Problem,
        optimizer: optax.GradientTransformation,
        random: np.random.Generator,
        epochs: int,
    ) -> None:
        assert problem.extractor.encoder and problem.mentions
        self._first, self._mentions = problem.extractor.encoder, problem.mentions
        self._problem, self._config, self._random = problem, config.encoder, random
        self._epochs, self._done = epochs, 0
        shape, self._fixed = self._first.shape, dict(jax.device_put(self._first.weights))
        # The pieces' own vectors stay: moving the few that a run sees would part them from the rest.
        layers = [f"layer_{n}" for n in range(shape.num_hidden_layers)][-config.encoder.layers :]
        weights = {name: jax.tree.map(jnp.copy, self._fixed.pop(name)) for name in layers}
        self._moving = _Moving(weights, jax.jit(_ADAM.init)(weights))
        step = partial(
            _step,
            shape=shape,
            is_name=problem.is_name,
            dropout=config.dropout,
            loss=loss,
            optimizer=optimizer,
        )
        self._step = exact_jit(step, donate_argnums=(0, 1))

    @property
    def encoder(self) -> Encoder:
        return replace(self._first, weights=self._fixed | self._moving.weights)

    def __call__(
        self, state: TrainState, kernel: None, numbers: list[int], title: str
    ) -> tuple[TrainState, float]:
        """One pass. Returns the new state, which consumes the old, and the summed loss."""
        random, length, total = self._random, self._first.window, 0.0
        lots = random.random(len(self._mentions.spans), np.float32)
        drawn = np.array(numbers, np.intp)[(lots < self._mentions.chances[:, 0])[numbers]]
        spans, height = self._mentions.spans[drawn], max(self._config.batch_pieces // length, 1)
        blocks = list(pieces.in_blocks(spans, pieces.pack(spans, length, random), length, height))
        loss = np.float32(0)
        for step, (rows, places) in enumerate(tqdm(blocks, title, disable=None, delay=1, leave=False)):
            progress = (self._done + (step + 0.5) / len(blocks)) / self._epochs
            rate = self._config.learning_rate * np.interp(progress, [0, _WARMUP, 1], [0, 1, 0])
            mentions = np.where(places >= 0, drawn[places], -1)
            window, is_alone = (
                self._mentions.window(mentions),
                random.random(len(places)) < self._config.alone,
            )
            chance = draw_noise(window, random), lots[mentions], is_alone
            total += float(loss)  # Waits for the step before, so that the bar tells the truth.
            state, self._moving, loss = self._step(
                state, self._moving, self._fixed, rate, rows, window, *chance
            )
        self._done += 1
        if self._problem.tuner and self._done <= self._epochs:
            encoder = self.encoder
            self._problem.tuner.use_vectors(encoder.encode(self._problem.dev_spans, encoder.weights))
        return state, total + float(loss)


def _step(
    state: TrainState,
    moving: _Moving,
    fixed: Weights,
    rate: jax.Array,
    text: pieces.Rows,
    window: Window,
    noise: jax.Array,
    lots: jax.Array,
    is_alone: jax.Array,
    *,
    shape: Shape,
    is_name: np.ndarray,
    dropout: float,
    loss: Loss,
    optimizer: optax.GradientTransformation,
) -> tuple[TrainState, _Moving, jax.Array]:
    rows, values = (each.T for each in drop_features(window, noise, lots, is_name, dropout))
    # Sparse features soon learn the training set by heart, and would leave the encoder nothing to learn.
    scales, sparse = values[:, : shape.hidden_size], values[:, shape.hidden_size :] * ~is_alone[:, None]

    def total(vectors: jax.Array) -> tuple[jax.Array, Any]:
        batch = Batch(rows, jnp.hstack([scales * vectors, sparse]), window.targets)
        scores = score_batch(state.params, None, batch.rows, batch.values)
        return jax.vmap(loss)(scores, batch.positives).sum(), batch

    vectors, backward = jax.vjp(lambda weights: mention_vectors(fixed | weights, text, shape), moving.weights)
    by_vector, batch = jax.grad(total, has_aux=True)(vectors)
    steps, adam = _ADAM.update(backward(by_vector)[0], moving.adam)
    weights = jax.tree.map(lambda weight, step: weight - rate * step, moving.weights, steps)
    state, value = train_step(state, batch, optimizer=optimizer, loss=loss)
    return state, _Moving(weights, adam), value
