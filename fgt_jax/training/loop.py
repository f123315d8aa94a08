"""`train`: from labelled data to an `EntityTyper`."""

import logging
import math
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from ml_collections import ConfigDict

from fgt_jax import checkpoint, core
from fgt_jax.config import Config
from fgt_jax.corpus import Data
from fgt_jax.errors import FgtError
from fgt_jax.features import Extractor
from fgt_jax.files import PathLike
from fgt_jax.inference.typer import EntityTyper
from fgt_jax.model import AnyKernel, Finder, Model, row_table
from fgt_jax.taxonomy import Taxonomy
from fgt_jax.training.curves import Recorder, record_curves
from fgt_jax.training.finding import OWN_TAGGER, Sample, fit_finder, tag_records
from fgt_jax.training.kernels import feature_kernel, mention_kernel
from fgt_jax.training.objective import make_loss
from fgt_jax.training.optimizer import row_adagrad, with_fixed_types
from fgt_jax.training.passes import Passes, Window
from fgt_jax.training.problem import Problem, make_problem
from fgt_jax.training.sources import Sources, check_sources
from fgt_jax.training.starting import inherit_params, settle
from fgt_jax.training.step import TrainState
from fgt_jax.training.tuning import Tuned, untuned

logger = logging.getLogger(__name__)

# A pass over a small set is a few noisy steps, so states are judged over at least this many mentions.
_SETTLING_MENTIONS = 20_000
_PASSES_WITHOUT_DEV = 5
_TUNING_PASSES, _TUNING_MENTIONS = 2, 8000  # An encoder is tuned for at least as many of each.


class _Snapshot(NamedTuple):
    state: TrainState
    kernel: core.Kernel | None
    epoch: int
    f1: float


class _Schedule(NamedTuple):
    last: int  # No pass comes after this one.
    first_kept: int  # Earlier passes do not compete for the best state.
    patience: float
    kernel_after: float
    report_every: int


def train(
    train: Data,
    dev: Data | None = None,
    *,
    model: PathLike | None = None,
    config: Config = None,
    taxonomy: Taxonomy | PathLike | None = None,
    optimizer: optax.GradientTransformation | None = None,
    logdir: PathLike | None = None,
    also: Sources = (),
    start: EntityTyper | PathLike | None = None,
) -> EntityTyper:
    """Train a typer.

    Args:
        train: labelled files, or records.
        dev: the same, for early stopping and the threshold. By default a slice of `train` serves.
        model: a folder to save the result in.
        config: a config's name or file, or the settings to change, such as `{"epochs": 5}`.
        taxonomy: a type tree or its file. Types that it lacks are added from the labels.
        optimizer: any Optax optimizer, in place of `row_adagrad(config.learning_rate)`.
        logdir: a folder for each pass's loss and dev score, in TensorBoard's format.
        also: further sources, as pairs of data and a weight. That of `train` is 1.
        start: a model, or its folder, to begin from. Its settings hold unless `config` changes them.
    """
    settings, start = settle(config, start)
    first = start.model if start else None
    if model is not None:
        checkpoint.check_destination(model)
    if not isinstance(taxonomy, Taxonomy):
        taxonomy = Taxonomy() if taxonomy is None else Taxonomy.from_file(taxonomy)
    optimizer = optimizer or row_adagrad(settings.learning_rate)

    sources, sample = [(train, 1.0), *check_sources(also)], Sample(settings.finder)
    with record_curves(logdir) as record, ThreadPoolExecutor(1) as other_core:
        problem = make_problem(sources, dev, taxonomy, settings, first, sample.note)
        finder = other_core.submit(fit_finder, sample, first, problem.taxonomy)
        params, kernel, extractor, tuned = _fit(problem, settings, optimizer, record, first)

    trained = Model(
        *(params, kernel, problem.buckets, extractor, problem.taxonomy, problem.stops),
        *(settings.decoder, tuned.scale, tuned.threshold, settings.to_dict()),
        _with_own_tagger(finder.result(), sample, settings.seed),
    )
    typer = EntityTyper(trained.without_unused_rows())
    if model is not None:
        typer.save(model)
        logger.info("Saved the model in %s", model)
    return typer


def _with_own_tagger(finder: Finder | None, sample: Sample, seed: int) -> Finder | None:
    if not (finder and sample.is_complete):
        return finder
    logger.info("Training the finder")
    records, start = tag_records(sample.main_corpora()), EntityTyper(finder.tagger)
    return finder._replace(tagger=train(records, config=OWN_TAGGER | {"seed": seed}, start=start).model)


def _fit(
    problem: Problem,
    config: ConfigDict,
    optimizer: optax.GradientTransformation,
    record: Recorder,
    start: Model | None,
) -> tuple[core.Params, AnyKernel, Extractor, Tuned]:
    random = np.random.default_rng(config.seed)
    optimizer = with_fixed_types(optimizer) if config.scorer == "table" else optimizer
    first = _initial_params(problem, config, start, random)
    state = jax.jit(partial(_initial_state, len(problem.buckets) + 1, optimizer))(*first)
    objective = make_loss(config, problem.paths, problem.has_candidates, problem.unknown)
    make_kernel = feature_kernel(config.kernel, problem.counts)
    schedule, best, kernel = _schedule(problem, config), None, None
    run_pass: Any
    if problem.mentions:
        from fgt_jax.training.fine_tuning import FineTuning

        run_pass = FineTuning(config, objective, problem, optimizer, random, schedule.last)
    else:
        run_pass = Passes(config, objective, problem.is_name, optimizer, random)

    with ThreadPoolExecutor(1) as other_core:
        if problem.tuner:
            other_core.submit(problem.tuner.compile, jax.eval_shape(lambda: state.params))
        for epoch in range(1, schedule.last + 1):
            started = time.perf_counter()
            state, loss = run_pass(
                state,
                kernel,
                problem.training,
                f"Pass {epoch} of {schedule.last}" if problem.mentions else f"Pass {epoch}",
            )
            _check_finite(loss, epoch, config)
            if epoch >= schedule.kernel_after:
                kernel = make_kernel(state.params)
            f1 = problem.tuner(state.params, kernel).f1 if problem.tuner else 0.0
            report = f"loss {loss / problem.count:.4f}"
            record("train/loss", loss / problem.count, epoch)
            if problem.tuner:
                report += f", dev micro F1 {100 * f1:.2f}"
                record("dev/micro_f1", f1, epoch)
            if epoch % schedule.report_every == 0:
                logger.info("Pass %d: %s, %.2f s", epoch, report, time.perf_counter() - started)
            if epoch >= schedule.first_kept and (best is None or f1 > best.f1):
                kept = state if epoch == schedule.last else _copy(state, best.state if best else None)
                best = _Snapshot(kept, kernel, epoch, f1)
            if best and epoch - best.epoch >= schedule.patience:
                break
    assert best is not None
    state, kernel = best.state, best.kernel

    def final_kernel(windows: list[Window]) -> AnyKernel:
        return mention_kernel(config.kernel, state.params, windows) if config.kernel.centres else kernel

    tuned, final = untuned(config), final_kernel(problem.training)
    if problem.tuner:
        tuned = problem.tuner(state.params, final, calibrate=True)
        logger.info(
            "Kept pass %d: dev micro F1 %.2f at δ = %.3f", best.epoch, 100 * tuned.f1, tuned.threshold
        )
    # The held-out slice has served; now the model learns from it as often as from the rest.
    for _ in range(best.epoch):
        state, _ = run_pass(state, kernel, problem.held_out, "The held-out slice")
    if problem.held_out:
        final = final_kernel(problem.training + problem.held_out)
    params = jax.device_get(state.params)
    _check_finite(float(params.features.sum() + params.types.sum()), best.epoch, config)
    extractor = (
        replace(problem.extractor, encoder=run_pass.encoder) if problem.mentions else problem.extractor
    )
    return params, final, extractor, tuned


def _schedule(problem: Problem, config: ConfigDict) -> _Schedule:
    if problem.mentions:  # The encoder's rate falls to 0, so the last state is the one to keep.
        enough = min(max(_TUNING_PASSES, math.ceil(_TUNING_MENTIONS / problem.count)), config.max_epochs)
        return _Schedule(config.epochs or enough, config.epochs or enough, math.inf, math.inf, 1)
    settling = math.ceil(_SETTLING_MENTIONS / problem.count)
    last = config.epochs or config.max_epochs
    if not (config.epochs or problem.tuner):
        last = min(last, max(_PASSES_WITHOUT_DEV, settling))
    warmup = min(config.kernel.warmup, last - 1) if config.kernel.neighbours else 0
    return _Schedule(
        last=last,
        first_kept=min(max(settling, warmup + 1), last) if problem.tuner else last,
        patience=math.inf if config.epochs else max(config.patience, settling),
        kernel_after=warmup if config.kernel.neighbours else math.inf,
        report_every=10 if settling > 10 and not config.epochs else 1,
    )


def _initial_params(
    problem: Problem, config: ConfigDict, start: Model | None, random: np.random.Generator
) -> core.Params:
    """The features are `None` where they are all 0."""
    if start:
        rows = row_table(problem.buckets, problem.extractor)
        features, types = inherit_params(start, rows, problem.taxonomy, problem.stops, random)
    else:
        features = None
        types = random.normal(0, config.init_scale, (len(problem.paths), config.dim)).astype(np.float32)
    if problem.from_vectors:
        features = problem.from_vectors(types) + (0 if features is None else features)
    if config.scorer == "table":  # With B fixed at the identity, A is a plain weight table.
        return core.Params(
            None if features is None else features @ types.T, np.eye(len(types), dtype=np.float32)
        )
    return core.Params(features, types)


def _initial_state(
    rows: int, optimizer: optax.GradientTransformation, features: jax.Array | None, types: jax.Array
) -> TrainState:
    # Features start at zero, so one that is never updated adds nothing and need not be stored.
    params = core.Params(
        jnp.zeros((rows, types.shape[1]), types.dtype) if features is None else features, types
    )
    return TrainState(params, optimizer.init(params))


@partial(jax.jit, donate_argnums=1, keep_unused=True)
def _copy(state: TrainState, memory: TrainState | None) -> TrainState:
    """A copy of `state`, written over `memory`: fresh pages cost more than the copying."""
    return jax.tree.map(jnp.copy, state)


def _check_finite(value: float, epoch: int, config: ConfigDict) -> None:
    if not math.isfinite(value):
        own = (
            "config.loss or its gradient is undefined at some scores (they start at 0), or else "
            if callable(config.loss)
            else ""
        )
        raise FgtError(
            f"The loss is not finite in pass {epoch}: {own}the steps are too large. "
            "Nothing was saved. Lower config.learning_rate, or the feature weights if you raised them."
        )
