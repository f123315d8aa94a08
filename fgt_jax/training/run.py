"""The passes of a run: which state is kept, when it stops, and how it goes on from a checkpoint."""

import logging
import math
import time
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import msgspec
import numpy as np
import optax

from fgt_jax import core, hosts
from fgt_jax.errors import FgtError
from fgt_jax.model import AnyKernel
from fgt_jax.training import devices
from fgt_jax.training.curves import Recorder
from fgt_jax.training.kernels import feature_kernel
from fgt_jax.training.passes import Passes
from fgt_jax.training.problem import Problem
from fgt_jax.training.progress import Progress
from fgt_jax.training.step import Loss, TrainState
from fgt_jax.training.tuning import Tuned, untuned

logger = logging.getLogger(__name__)

# A pass over a small set is a few noisy steps, so states are judged over at least this many mentions.
_SETTLING_MENTIONS = 20_000
_PASSES_WITHOUT_DEV = 5
# A small run is mostly compiling. Its table is padded to a usual size, so that a sweep's runs compile alike.
_FEW_ROWS = 1 << 16
_LEAST_GAIN = 0.001  # Less does not repay a pass over a million mentions.
_TUNING_PASSES, _TUNING_MENTIONS = 2, 8000  # An encoder is tuned for at least as many of each.


class Diverged(FgtError):
    """The run's checkpoints lead only here again."""


class _Schedule(NamedTuple):
    last: int  # No pass comes after this one.
    first_kept: int  # Earlier passes do not compete for the best state.
    patience: float
    least_gain: float  # Of F1, within that many passes.
    kernel_after: float
    report_every: int


class _Position(msgspec.Struct):
    """Where a run stands. With the seed, it settles all that is random."""

    epoch: int = 1
    done: int = 0  # The windows of this pass.
    loss: float = 0.0
    history: list[tuple[float, float]] = []  # The loss and dev F1 of each pass over the training part.
    best: int = 0  # The pass to keep.
    tuned: tuple[float, float] | None = None  # The scale and δ, once only the held-out slice is left.


class Run:
    """`start` or `resume` it, and then `finish`."""

    def __init__(
        self,
        problem: Problem,
        loss: Loss,
        optimizer: optax.GradientTransformation,
        progress: Progress,
        *,
        is_ours: bool = False,
    ) -> None:
        """`is_ours` says that the settings alone make the loss and the optimizer."""
        self._problem, self._progress, self._schedule = problem, progress, _schedule(problem)
        self._mesh, self._optimizer = devices.make_mesh(problem.config.batch_size), optimizer
        self._passes: Any
        if problem.config.encoder.learning_rate:
            from fgt_jax.training.fine_tuning import FineTuning

            self._passes = FineTuning(problem, loss, optimizer, self._mesh, self._schedule.last)
        else:
            self._passes = Passes(problem, loss, optimizer, self._mesh, is_ours)
        if self._mesh.size > 1:
            logger.info("Training on %d devices", self._mesh.size)
        self._at = _Position()
        self._state = self._kernel = self._best = self._best_kernel = None
        self._pending: list[jax.Array] = []  # Losses that the device may still be computing.

    def start(self, first: core.Params) -> None:
        rows = len(self._problem.counts)
        if rows < _FEW_ROWS and not self._problem.config.kernel.neighbours:
            rows = max(1 << rows.bit_length(), _FEW_ROWS // 8)
        state = jax.jit(self._first_state, static_argnums=1)(first, rows)
        self._state = devices.place(self._passes.first_state(state), self._mesh)

    def resume(self, position: dict[str, Any], leaves: dict[str, list[np.ndarray]]) -> None:
        self._at = msgspec.convert(position, _Position)
        first = core.Params(*leaves["state"][:2])
        like = jax.eval_shape(
            lambda first: self._passes.first_state(self._first_state(first, len(first.features))), first
        )

        def state(key: str) -> Any:
            return None if key not in leaves else _refill(like, devices.place(leaves.pop(key), self._mesh))

        def kernel(key: str) -> Any:
            return None if key not in leaves else core.Kernel(*devices.place(leaves[key], self._mesh))

        self._state, self._best = state("state"), state("best")
        self._kernel, self._best_kernel = kernel("kernel"), kernel("best_kernel")
        logger.info("Resuming pass %d, after %d of its windows", self._at.epoch, self._at.done)

    def finish(self, record: Recorder) -> tuple[core.Params, AnyKernel, Any, Tuned]:
        """The weights, the kernel, the encoder, and what was tuned on dev."""
        at, passes = self._at, self._passes
        for epoch in range(1, len(at.history) + 1):
            self._record(epoch, record)
        with self._progress.saving():
            if at.tuned is None:
                self._learn(record)
                at.tuned = self._tune()[1:]
                self._offer()
            # The held-out slice has served; now the model learns from it as often as from the rest.
            while at.epoch <= len(at.history) + at.best:
                self._pass(held_out=True)
        features, types = jax.device_get(passes.params(self._state))
        params = core.Params(features[: len(self._problem.counts)], types)
        self._check_finite(float(params.features.sum() + params.types.sum()), at.best)
        kernel = passes.final_kernel(self._state, self._kernel, held_out=True)
        return params, kernel, passes.encoder(self._state), Tuned(math.nan, *at.tuned)

    def _first_state(self, first: core.Params, rows: int) -> TrainState:
        # Features start at zero, so one that is never updated adds nothing and need not be stored.
        features = jnp.zeros((0, first.types.shape[1])) if first.features is None else first.features
        params = first._replace(features=jnp.pad(features, [(0, rows - len(features)), (0, 0)]))
        return TrainState(params, self._optimizer.init(params))

    def _learn(self, record: Recorder) -> None:
        at, problem, schedule = self._at, self._problem, self._schedule
        make_kernel = feature_kernel(problem.config.kernel, problem.counts)
        for epoch in range(at.epoch, schedule.last + 1):
            started = time.perf_counter()
            loss = self._pass(held_out=False) / len(problem.training)
            params, f1 = self._passes.params(self._state), 0.0
            if epoch >= schedule.kernel_after:
                self._kernel = devices.place(make_kernel(params), self._mesh)
            if problem.tuner:
                if problem.config.encoder.learning_rate:
                    problem.tuner.use_encoder(self._passes.encoder(self._state))
                f1 = float(
                    hosts.from_all(np.float32(problem.tuner(params, devices.local(self._kernel)).f1))[0]
                )
            at.history.append((loss, f1))
            self._record(epoch, record)
            if epoch % schedule.report_every == 0:
                score = f", dev micro F1 {100 * f1:.2f}" * bool(problem.tuner)
                logger.info("Pass %d: loss %.4f%s, %.2f s", epoch, loss, score, time.perf_counter() - started)
            if epoch >= schedule.first_kept and (not at.best or f1 > at.history[at.best - 1][1]):
                at.best, self._best_kernel = epoch, self._kernel
                self._best = self._state if epoch == schedule.last else _copy(self._state, self._best)
            if _has_stalled([f1 for _, f1 in at.history[schedule.first_kept - 1 :]], schedule):
                break
        self._state, self._kernel, self._best, self._best_kernel = self._best, self._best_kernel, None, None

    def _pass(self, *, held_out: bool) -> float:
        """What is left of one. Returns its summed loss."""
        at = self._at
        for state, loss in self._passes(self._state, self._kernel, at.epoch, at.done, held_out=held_out):
            self._settle()  # Waits for the window before, so that few are ever in flight.
            self._state, self._pending, at.done = state, [loss], at.done + 1
            self._offer()
        self._settle()
        total, at.epoch, at.done, at.loss = at.loss, at.epoch + 1, 0, 0.0
        return total

    def _offer(self) -> None:
        at = self._at
        trees = {"state": ((at.epoch, at.done), self._state), "kernel": (at.epoch, self._kernel)}
        trees |= {"best": (at.best, self._best), "best_kernel": (at.best, self._best_kernel)}
        self._progress.offer(at, trees, self._settle)

    def _settle(self) -> None:
        self._at.loss += sum(map(float, self._pending))
        self._pending.clear()
        self._check_finite(self._at.loss, self._at.epoch)

    def _tune(self) -> Tuned:
        if not (tuner := self._problem.tuner):
            return untuned(self._problem.config)
        kernel = self._passes.final_kernel(self._state, self._kernel, held_out=False)
        tuned = tuner(self._passes.params(self._state), kernel, calibrate=True)
        logger.info(
            "Kept pass %d: dev micro F1 %.2f at δ = %.3f", self._at.best, 100 * tuned.f1, tuned.threshold
        )
        return tuned

    def _record(self, epoch: int, record: Recorder) -> None:
        loss, f1 = self._at.history[epoch - 1]
        record("train/loss", loss, epoch)
        if self._problem.tuner:
            record("dev/micro_f1", f1, epoch)

    def _check_finite(self, value: float, epoch: int) -> None:
        if not math.isfinite(value):
            own = "config.loss or its gradient is undefined at some scores (they start at 0), or else "
            own *= callable(self._problem.config.loss)
            raise Diverged(
                f"The loss is not finite in pass {epoch}: {own}the steps are too large. "
                "Nothing was saved. Lower config.learning_rate, or the feature weights if you raised them."
            )


def _schedule(problem: Problem) -> _Schedule:
    config, count = problem.config, len(problem.training)
    if config.encoder.learning_rate:  # The encoder's rate falls to 0, so the last state is the one to keep.
        enough = min(max(_TUNING_PASSES, math.ceil(_TUNING_MENTIONS / count)), config.max_epochs)
        return _Schedule(config.epochs or enough, config.epochs or enough, math.inf, 0, math.inf, 1)
    settling, millions = math.ceil(_SETTLING_MENTIONS / count), count / 1e6
    last = config.epochs or config.max_epochs
    if not (config.epochs or problem.tuner):
        last = min(last, max(_PASSES_WITHOUT_DEV, settling))
    warmup = min(config.kernel.warmup, last - 1) if config.kernel.neighbours else 0
    return _Schedule(
        last=last,
        first_kept=min(max(settling, warmup + 1), last) if problem.tuner else last,
        patience=math.inf if config.epochs else max(math.ceil(config.patience / max(millions, 1)), settling),
        least_gain=_LEAST_GAIN * min(millions, 1),
        kernel_after=warmup if config.kernel.neighbours else math.inf,
        report_every=10 if settling > 10 and not config.epochs else 1,
    )


def _has_stalled(scores: list[float], schedule: _Schedule) -> bool:
    if len(scores) <= schedule.patience:
        return False
    earlier = len(scores) - int(schedule.patience)
    return max(scores[earlier:]) <= max(scores[:earlier]) + schedule.least_gain


def _refill(like: Any, leaves: list[jax.Array]) -> Any:
    def fill(old: Any, leaf: jax.Array) -> jax.Array:
        return (
            jax.random.wrap_key_data(leaf) if jax.dtypes.issubdtype(old.dtype, jax.dtypes.prng_key) else leaf
        )

    return jax.tree.map(fill, like, jax.tree.unflatten(jax.tree.structure(like), leaves))


@partial(jax.jit, donate_argnums=1, keep_unused=True)
def _copy(state: Any, memory: Any) -> Any:
    """A copy of `state`, written over `memory`: fresh pages cost more than the copying."""
    return jax.tree.map(jnp.copy, state)
