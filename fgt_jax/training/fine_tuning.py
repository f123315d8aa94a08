"""A pass that moves the encoder too: a batch is a few rows of text, with all the mentions in them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.sharding import Mesh
from tqdm.auto import tqdm

from fgt_jax import core
from fgt_jax.applying import score_batch
from fgt_jax.encoder import Encoder, Shape, pieces
from fgt_jax.encoder.bert import Weights
from fgt_jax.encoder.encoding import mention_vectors
from fgt_jax.training import devices
from fgt_jax.training.problem import Problem
from fgt_jax.training.step import Batch, Loss, TrainState, gather, own_share, train_step
from fgt_jax.training.windows import Window, drop_features

_WARMUP = 0.06  # The share of a run in which the rate rises. Then it falls to 0.
_KEY_BIAS = jax.tree_util.DictKey("key"), jax.tree_util.DictKey("bias")
_ADAM = optax.chain(optax.clip_by_global_norm(1.0), optax.scale_by_adam(b2=0.99))


class _State(NamedTuple):
    sparse: TrainState
    weights: Weights  # Those that move.
    adam: optax.OptState


class FineTuning:
    """Takes the place of `Passes`, for a run of `epochs` passes."""

    def __init__(
        self, problem: Problem, loss: Loss, optimizer: optax.GradientTransformation, mesh: Mesh, epochs: int
    ) -> None:
        assert problem.extractor.encoder
        self._first, self._problem, self._epochs = problem.extractor.encoder, problem, epochs
        shape, config = self._first.shape, problem.config
        # The pieces' own vectors stay: moving the few that a run sees would part them from the rest.
        self._layers = [f"layer_{n}" for n in range(shape.num_hidden_layers)][-config.encoder.layers :]
        fixed = {name: each for name, each in self._first.weights.items() if name not in self._layers}
        self._fixed, self._mesh = devices.place(fixed, mesh), mesh
        rows = max(config.encoder.batch_pieces // self._first.window, 1)
        self._height = rows + -rows % mesh.size
        step = partial(
            _step,
            shape=shape,
            is_name=problem.is_name,
            dropout=config.dropout,
            loss=loss,
            optimizer=optimizer,
        )
        self._step = devices.compile_on(mesh, step, (devices.WHOLE,) * 8, donate_argnums=0)

    def __call__(
        self, state: _State, kernel: None, epoch: int, done: int, *, held_out: bool
    ) -> Iterator[tuple[_State, jax.Array]]:
        """The rest of a pass. After each step, the new state, which consumes the old, and its loss."""
        problem, length, config = self._problem, self._first.window, self._problem.config
        random, mentions = np.random.default_rng([config.seed, epoch]), problem.mentions
        numbers, lots = (
            problem.held_out if held_out else problem.training,
            random.random(len(mentions.chances)),
        )
        drawn = numbers[(lots < mentions.chances[:, 0])[numbers]]
        spans = mentions.examples.spans[drawn]
        blocks = list(pieces.in_blocks(spans, pieces.pack(spans, length, random), length, self._height))
        title = "The held-out slice" if held_out else f"Pass {epoch} of {self._epochs}"
        bar = tqdm(blocks[done:], title, len(blocks), initial=done, disable=None, delay=1, leave=False)
        for step, (text, places) in enumerate(bar, done + 1):
            progress = (epoch - 1 + (step - 0.5) / len(blocks)) / self._epochs
            rate = config.encoder.learning_rate * np.interp(progress, [0, _WARMUP, 1], [0, 1, 0])
            random, its = (
                np.random.default_rng([config.seed, epoch, step]),
                np.where(places >= 0, drawn[places], -1),
            )
            dice, is_alone = random.integers(2**32, size=len(its), dtype=np.uint32), random.random(len(its))
            chance = dice, lots[its], is_alone < config.encoder.alone
            state, loss = self._step(state, self._fixed, rate, text, mentions.window(its), *chance)
            yield state, loss

    def first_state(self, sparse: TrainState) -> _State:
        weights = jax.tree.map(jnp.array, {name: self._first.weights[name] for name in self._layers})
        return _State(sparse, weights, jax.jit(_ADAM.init)(weights))

    def params(self, state: _State) -> core.Params:
        return devices.local(state.sparse.params)

    def encoder(self, state: _State) -> Encoder:
        return replace(self._first, weights=devices.local(self._fixed | state.weights))

    def final_kernel(self, state: _State, kernel: None, *, held_out: bool) -> None:
        return None


def _step(
    state: _State,
    fixed: Weights,
    rate: jax.Array,
    text: pieces.Rows,
    window: Window,
    dice: jax.Array,
    lots: jax.Array,
    is_alone: jax.Array,
    *,
    shape: Shape,
    is_name: np.ndarray,
    dropout: float,
    loss: Loss,
    optimizer: optax.GradientTransformation,
    axis_name: str | None,
) -> tuple[_State, jax.Array]:
    rows, values = (each.T for each in drop_features(window, dice, lots, is_name, dropout))
    # Sparse features soon learn the training set by heart, and would leave the encoder nothing to learn.
    scales, sparse = values[:, : shape.hidden_size], values[:, shape.hidden_size :] * ~is_alone[:, None]

    def total(vectors: jax.Array) -> tuple[jax.Array, Any]:
        batch = Batch(rows, jnp.hstack([scales * vectors, sparse]), window.targets)
        scores = score_batch(state.sparse.params, None, batch.rows, batch.values)
        return jax.vmap(loss)(scores, batch.positives).sum(), batch

    text = own_share(text, axis_name)
    vectors, backward = jax.vjp(lambda weights: mention_vectors(fixed | weights, text, shape), state.weights)
    by_vector, batch = jax.grad(total, has_aux=True)(gather(vectors, axis_name))
    (gradients,) = backward(own_share(by_vector, axis_name))
    # A key's bias changes no output. Its gradient is rounding alone, which Adam would blow up.
    gradients = jax.tree.map_with_path(lambda path, each: each * (path[-2:] != _KEY_BIAS), gradients)
    steps, adam = _ADAM.update(jax.lax.psum(gradients, axis_name) if axis_name else gradients, state.adam)
    weights = jax.tree.map(lambda weight, step: weight - rate * step, state.weights, steps)
    stepped, value = train_step(state.sparse, batch, optimizer=optimizer, loss=loss)
    return _State(stepped, weights, adam), value
