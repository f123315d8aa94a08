"""A pass over the data: shuffle, drop features, and step on the mentions that have something to teach.

The hinge of most mentions is soon 0, and scoring one costs a fraction of a step on it. So a pass
scores a window of mentions at once, and makes its batches from those whose loss is not 0.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.sharding import Mesh
from tqdm.auto import tqdm

from fgt_jax import core
from fgt_jax.applying import score_batch
from fgt_jax.digests import digest
from fgt_jax.model import AnyKernel
from fgt_jax.training import devices
from fgt_jax.training.kernels import MOST_CLUSTERED, mention_kernel
from fgt_jax.training.problem import Problem
from fgt_jax.training.sampling import make_sampled_step
from fgt_jax.training.step import Batch, Loss, TrainState, gather, own_share, train_step
from fgt_jax.training.windows import WINDOW_SPECS, Window, Windows, drop_features

# The settings that the compiled function does not see, but for the shapes of its arguments.
_UNSEEN = {"seed", "epochs", "max_epochs", "patience", "holdout", "checkpoint_seconds", "finder"}
_UNSEEN |= {"features", "buckets", "min_count", "kernel"}


class Passes:
    """Runs the passes of the sparse model, all through one compiled function."""

    def __init__(
        self, problem: Problem, loss: Loss, optimizer: optax.GradientTransformation, mesh: Mesh, is_ours: bool
    ) -> None:
        config = self._config = problem.config
        deal = partial(Windows, problem.mentions, batch_size=config.batch_size, mesh=mesh)
        random = np.random.default_rng([config.seed, 0])
        self._windows = [deal(each, random=random) for each in (problem.training, problem.held_out)]
        self._extractor = problem.extractor

        def exact_step(state: TrainState, batch: Batch, _: jax.Array, **options: Any) -> Any:
            return train_step(state, batch, optimizer=optimizer, loss=loss, **options)

        step: Any = exact_step
        if config.negatives:
            step = make_sampled_step(problem.paths, config, problem.has_candidates, optimizer)
        run = partial(
            _run_window,
            is_name=problem.is_name,
            dropout=config.dropout,
            batch_size=config.batch_size,
            # Another loss may be 0 where its gradient is not.
            screen=loss if config.loss == "warp" and not config.negatives else None,
            step=step,
        )
        specs = devices.WHOLE, devices.WHOLE, WINDOW_SPECS, *[devices.WHOLE] * 3
        self.run_window = devices.compile_on(mesh, run, specs, donate_argnums=0)
        if is_ours:
            settings = [(key, config[key]) for key in config if key not in _UNSEEN]
            key = digest(settings, problem.paths, problem.unknown, problem.is_name, problem.has_candidates)
            self.run_window = _earlier(key, mesh).setdefault("run", self.run_window)

    def __call__(
        self, state: TrainState, kernel: core.Kernel | None, epoch: int, done: int, *, held_out: bool
    ) -> Iterator[tuple[TrainState, jax.Array]]:
        """The rest of a pass. After each window, the new state, which consumes the old, and its loss."""
        config, windows = self._config, self._windows[held_out]
        order = np.random.default_rng([config.seed, epoch]).permutation(len(windows))[done:].tolist()
        kernel = kernel if config.kernel.in_training else None
        title = "The held-out slice" if held_out else f"Pass {epoch}"
        bar = tqdm(
            windows.stream(order), title, len(windows), initial=done, disable=None, delay=1, leave=False
        )
        for step, window in enumerate(bar, done + 1):
            random = np.random.default_rng([config.seed, epoch, step])
            dice = random.integers(2**32, size=windows.size, dtype=np.uint32)
            lots, shuffle = random.random(len(dice), np.float32), random.permutation(len(dice)).astype("i")
            state, loss = self.run_window(state, kernel, window, shuffle, dice, lots)
            yield state, loss

    def first_state(self, state: TrainState) -> TrainState:
        return state

    def params(self, state: TrainState) -> core.Params:
        return devices.local(state.params)

    def encoder(self, state: TrainState) -> Any:
        return self._extractor.encoder

    def final_kernel(self, state: TrainState, kernel: core.Kernel | None, *, held_out: bool) -> AnyKernel:
        if not self._config.kernel.centres:
            return devices.local(kernel)
        training, rest = self._windows
        most = 1 + MOST_CLUSTERED // training.size
        windows = training.whole(most) + rest.whole(max(most - len(training), 0) * held_out)
        return mention_kernel(self._config.kernel, self.params(state), windows)


@lru_cache(16)
def _earlier(key: str, mesh: Mesh) -> dict[str, Any]:
    """What the last run like this one compiled. A small run takes less time than tracing it again."""
    return {}


def _run_window(
    state: TrainState,
    kernel: core.Kernel | None,
    window: Window,
    order: jax.Array,
    dice: jax.Array,
    lots: jax.Array,
    *,
    is_name: np.ndarray,
    dropout: float,
    batch_size: int,
    screen: Loss | None,
    step: Callable[..., tuple[TrainState, jax.Array]],
    axis_name: str | None,
) -> tuple[TrainState, jax.Array]:
    own_dice, lots = own_share((dice, lots), axis_name)
    rows, values = drop_features(window, own_dice, lots, is_name, dropout)
    if screen:
        can_teach = jax.vmap(screen)(score_batch(state.params, kernel, rows.T, values.T), window.targets) != 0
    else:
        can_teach = window.targets.positives[:, 0] >= 0
    is_useful, targets = gather((can_teach & (lots < window.chances[:, 0]), window.targets), axis_name)
    rows, values = gather((rows, values), axis_name, axis=1)

    is_useful = is_useful[order]
    places = jnp.where(is_useful, is_useful.cumsum() - 1, len(order))
    queue = jnp.full(len(order), len(order)).at[places].set(order, mode="drop").reshape(-1, batch_size)

    def take_step(number: jax.Array, so_far: tuple[TrainState, jax.Array]) -> tuple[TrainState, jax.Array]:
        mentions = queue[number]
        batch = Batch(
            rows.take(mentions, axis=1, fill_value=0).T,
            values.take(mentions, axis=1, fill_value=0).T,
            jax.tree.map(lambda each: each.take(mentions, axis=0, fill_value=-1), targets),
        )
        state, loss = step(
            so_far[0], batch, ~dice.take(mentions, mode="clip"), kernel=kernel, axis_name=axis_name
        )
        return state, so_far[1] + loss

    return jax.lax.fori_loop(0, -(-is_useful.sum() // batch_size), take_step, (state, jnp.float32(0)))
