"""`train`: from labelled data to an `EntityTyper`."""

import contextlib
import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import optax

from fgt_jax import checkpoint, core, folders, hosts
from fgt_jax.caching import Cache, use_cache
from fgt_jax.config import Config
from fgt_jax.corpus import Data
from fgt_jax.files import PathLike
from fgt_jax.folders import Place
from fgt_jax.inference.typer import EntityTyper
from fgt_jax.model import Model
from fgt_jax.taxonomy import Taxonomy
from fgt_jax.training.curves import Recorder, record_curves
from fgt_jax.training.facts import run_facts
from fgt_jax.training.finding import OWN_TAGGER, Sample, fit_finder, tag_records
from fgt_jax.training.objective import make_loss
from fgt_jax.training.optimizer import row_adagrad, with_fixed_types
from fgt_jax.training.problem import Problem, make_problem
from fgt_jax.training.progress import Progress
from fgt_jax.training.run import Diverged, Run
from fgt_jax.training.sources import Sources, check_sources
from fgt_jax.training.starting import inherit_params, settle

logger = logging.getLogger(__name__)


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
    restart: bool = False,
    workers: int | None = 1,
) -> EntityTyper:
    """Train a typer.

    Args:
        train: labelled files, or records.
        dev: the same, for early stopping and the threshold. By default a slice of `train` serves.
        model: a folder to save the result in. An unfinished run there is resumed.
        config: a config's name or file, or the settings to change, such as `{"epochs": 5}`.
        taxonomy: a type tree or its file. Types that it lacks are added from the labels.
        optimizer: any Optax optimizer, in place of `row_adagrad(config.learning_rate)`.
        logdir: a folder for each pass's loss and dev score, in TensorBoard's format.
        also: further sources, as pairs of data and a weight. That of `train` is 1.
        start: a model, or its folder, to begin from. Its settings hold unless `config` changes them.
        restart: discard an unfinished run in `model`.
        workers: processes that make features; None follows the cores and the data. Two or more need the
            calling script's `if __name__ == "__main__"` guard.
    """
    settings, start = settle(config, start)
    folder = None if model is None else checkpoint.check_destination(model)
    taxonomy = Taxonomy.of(taxonomy)
    sources, is_first = [(train, 1.0), *check_sources(also)], not hosts.rank().number

    with hosts.naming_lost_peers(), contextlib.ExitStack() as stack:
        check_claim = stack.enter_context(folders.claim(folder)) if folder and is_first else lambda: None
        progress = stack.enter_context(_progress(folder, check_claim, restart))
        cache = stack.enter_context(use_cache())
        record = stack.enter_context(record_curves(logdir if is_first else None))
        trained = _train(sources, dev, taxonomy, settings, start, optimizer, cache, progress, record, workers)
        if folder and is_first:
            checkpoint.write_model(trained, folder, check_claim)
            logger.info("Saved the model in %s", model)
        hosts.wait_for_all()  # Every process may now open it.
    return EntityTyper(trained)


@contextlib.contextmanager
def _progress(folder: Place | None, check_claim: Any, restart: bool) -> Iterator[Progress]:
    progress = Progress(folder, check_claim)
    if restart:
        progress.clear()
    try:
        yield progress
    except Diverged:
        progress.clear()
        raise
    progress.clear()


def _train(
    sources: Sources,
    dev: Data | None,
    taxonomy: Taxonomy,
    settings: Any,
    start: EntityTyper | None,
    optimizer: optax.GradientTransformation | None,
    cache: Cache,
    progress: Progress,
    record: Recorder = lambda *_: None,
    workers: int | None = 1,
) -> Model:
    first, sample = start.model if start else None, Sample(settings.finder)
    problem = make_problem(sources, dev, taxonomy, settings, first, cache, sample.note, workers)
    with ThreadPoolExecutor(1) as other_core:
        finding = other_core.submit(fit_finder, sample, first, problem.taxonomy)
        params, kernel, encoder, tuned = _run(problem, first, optimizer, progress).finish(record)
    if (finder := finding.result()) and sample.is_complete:
        logger.info("Training the finder")
        wishes = OWN_TAGGER | {"seed": settings.seed, "checkpoint_seconds": settings.checkpoint_seconds}
        tagger = settle(wishes, EntityTyper(finder.tagger))
        records = [(tag_records(sample.main_corpora()), 1.0)]
        own = _train(records, None, Taxonomy(), *tagger, None, cache, progress.within("tagger"))
        finder = finder._replace(tagger=own)
    return Model(
        *(params, kernel, problem.buckets, replace(problem.extractor, encoder=encoder), problem.taxonomy),
        stops=problem.stops,
        decoder=problem.config.decoder,
        scale=tuned.scale,
        threshold=tuned.threshold,
        config=settings.to_dict(),
        finder=finder,
    ).without_unused_rows()


def _run(
    problem: Problem, start: Model | None, given: optax.GradientTransformation | None, progress: Progress
) -> Run:
    config = problem.config
    optimizer = given or row_adagrad(config.learning_rate)
    optimizer = with_fixed_types(optimizer) if config.scorer == "table" else optimizer
    loss = make_loss(config, problem.paths, problem.has_candidates, problem.unknown)
    run = Run(problem, loss, optimizer, progress, is_ours=not (given or callable(config.loss)))
    facts = partial(run_facts, problem, start, loss, optimizer, has_own_optimizer=bool(given))
    if saved := progress.begin(facts, config.checkpoint_seconds):
        run.resume(*saved)
    else:
        run.start(_first_params(problem, start))
    return run


def _first_params(problem: Problem, start: Model | None) -> core.Params:
    """The features are `None` where they are all 0."""
    config, random = problem.config, np.random.default_rng(problem.config.seed)
    if start:
        features, types = inherit_params(start, problem.rows, problem.taxonomy, problem.stops, random)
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
