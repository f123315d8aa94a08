"""What a run trains on: the data as feature rows, the type tree, and the dev split."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from ml_collections import ConfigDict

from fgt_jax.corpus import Data
from fgt_jax.errors import FgtError
from fgt_jax.features import Extractor
from fgt_jax.features.groups import SPELLING
from fgt_jax.features.hashing import scramble
from fgt_jax.model import Model, column_paths, row_table
from fgt_jax.taxonomy import Taxonomy
from fgt_jax.training.examples import (
    Examples,
    Labelled,
    LabelSets,
    extract,
    positive_columns,
    read_labelled,
)
from fgt_jax.training.fitting import fit_extractor
from fgt_jax.training.passes import Mentions
from fgt_jax.training.sources import Sources
from fgt_jax.training.step import Batch
from fgt_jax.training.targets import find_columns, make_targets
from fgt_jax.training.tuning import Tuner
from fgt_jax.training.vectors import MOST_MENTIONS, PieceVectors

logger = logging.getLogger(__name__)

# A smaller slice tunes worse than the defaults do; a larger one tunes no better.
_FEWEST_HELD_OUT, _MOST_HELD_OUT = 50, 5000


@dataclass(frozen=True)
class Problem:
    training: list[Any]  # `Window`s. A tuned encoder makes its own each pass, so then numbers of `mentions`.
    held_out: list[Any]
    count: int  # The mentions in `training`.
    mentions: Mentions | None
    dev_spans: np.ndarray
    is_name: np.ndarray  # [slots]: those that `name_dropout` hides.
    tuner: Tuner | None
    extractor: Extractor
    buckets: np.ndarray  # The hashed id of each feature row, from row 1.
    counts: np.ndarray  # How often each row occurs, from row 0.
    taxonomy: Taxonomy
    stops: tuple[str, ...]
    paths: np.ndarray
    unknown: np.ndarray
    from_vectors: Callable[[np.ndarray], np.ndarray] | None  # The first feature table, from the types'.
    has_candidates: bool  # Whether any mention has several paths.


def make_problem(
    sources: Sources,
    dev: Data | None,
    taxonomy: Taxonomy,
    config: ConfigDict,
    start: Model | None,
    note: Callable[[Labelled], Labelled],
) -> Problem:
    vectors = _new_vectors(config, start)
    extractor, examples, label_sets = fit_extractor(sources, taxonomy, config, start, vectors, note)
    taxonomy, stops, unknown = columns = find_columns(examples, label_sets, taxonomy, config, start)
    paths = column_paths(taxonomy, stops)
    vector_ids = vectors.ids(extractor) if vectors else np.zeros(0, int)
    given = np.append(start.buckets if start else [], vector_ids).astype(np.intp)
    buckets, counts = _feature_rows(examples.ids, extractor, given, config.min_count)
    rows = row_table(buckets, extractor)

    def as_batch(examples: Examples, label_sets: LabelSets) -> Batch:
        positives = positive_columns(label_sets, taxonomy, stops)
        return Batch(rows[examples.ids], examples.values, positives[examples.labels])

    data = Batch(rows[examples.ids], examples.values, make_targets(examples, label_sets, columns))
    data.values[data.rows == 0] = 0  # Row 0 serves every feature that is left out, so it must never move.
    chances = _chances(examples, config)
    random, is_name = np.random.default_rng(config.seed), np.zeros(data.rows.shape[1], bool)
    is_name[[slot for slot, group in enumerate(extractor.slot_groups()) if group in SPELLING]] = True
    main = examples.texts[examples.sources == 0]
    training, held_out = _split(main, config.holdout if dev is None else 0, config.seed)
    if dev is None:
        judged, dev_sets = examples, label_sets
    else:
        dev_sets = LabelSets()
        judged = extract(read_labelled(dev, dev_sets, "dev"), extractor, config, is_training=False)
    # Another source may hold the very texts that judge the run.
    repeats = np.isin(examples.texts[len(main) :], main[held_out] if dev is None else judged.texts)
    training = np.append(training, len(main) + np.flatnonzero(~repeats))
    training, shuffled = map(random.permutation, (training, held_out))
    logger.info(
        "%d mentions, %d types, %d distinct features", len(data.rows), len(taxonomy.names), len(buckets)
    )
    if dev is None:
        # The slice is judged as a pass would see it, lest names learnt by heart end the run early.
        is_judged, is_hidden = (random.random(len(held_out))[:, None] < chances[held_out]).T
        judged = Examples(*(column[held_out[is_judged]] for column in examples))
        judged.values[np.ix_(is_hidden[is_judged], is_name)] = 0
    tuner = None
    if len(judged.labels):
        sizes = np.array([len(taxonomy.with_ancestors(names)) for names in dev_sets])
        gold_count = int(sizes[judged.labels].sum())
        tuner = Tuner(as_batch(judged, dev_sets), gold_count, paths, len(taxonomy.names), config)
    else:
        logger.info("No dev data, and none held out: δ keeps its default")

    weights = np.array([*(weight for _, weight in sources), 1], np.float32)  # Last come the types' names.
    chances *= (weights / weights.max())[examples.sources, None]
    from_vectors = None
    if vectors:
        sample = as_batch(Examples(*(column[training[:MOST_MENTIONS]] for column in examples)), label_sets)
        from_vectors = partial(vectors.fit, rows[vector_ids], len(counts), sample)
    mentions, is_tuned = Mentions(data, chances, examples.spans, counts, config), config.encoder.learning_rate
    return Problem(
        training=list(training) if is_tuned else mentions.windows(training),
        held_out=list(shuffled) if is_tuned else mentions.windows(shuffled),
        count=len(training),
        mentions=mentions if is_tuned else None,
        dev_spans=judged.spans,
        is_name=is_name,
        tuner=tuner,
        extractor=extractor,
        buckets=buckets,
        counts=counts,
        taxonomy=taxonomy,
        stops=stops,
        paths=paths,
        unknown=unknown,
        from_vectors=from_vectors,
        has_candidates=any(len(taxonomy.deepest(names)) > 1 for names in label_sets),
    )


def _new_vectors(config: ConfigDict, start: Model | None) -> PieceVectors | None:
    """Those that the config names, unless the start's rows hold them already."""
    is_same = start and start.config.get("vectors") == config.vectors
    lacks_pieces = start and config.features.pieces and "pieces" not in start.extractor.tables
    return PieceVectors.read(config.vectors) if config.vectors and (lacks_pieces or not is_same) else None


def _feature_rows(
    ids: np.ndarray, extractor: Extractor, given: np.ndarray, min_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """`Problem.buckets` and `counts`. The `given` ids get a row, however rare they are."""
    counts = np.zeros(extractor.buckets + 1, np.int64)
    np.add.at(counts, ids.ravel(), 1)
    counts[given] = np.maximum(counts[given], min_count)
    buckets = np.flatnonzero(counts[:-1] >= min_count).astype(np.int32)
    if not len(buckets):
        raise FgtError(
            "No training mention has a feature. Turn on another group, such as config.features.words."
        )
    buckets = buckets[np.argsort(-counts[buckets], kind="stable")]  # Busy rows share memory pages.
    return buckets, np.append(1, counts[buckets])


def _chances(examples: Examples, config: ConfigDict) -> np.ndarray:
    """`Window.chances`. A few famous names, learnt by heart, would leave the model nothing to learn."""
    _, entities, sizes = np.unique(examples.entities, return_inverse=True, return_counts=True)
    repeats = np.where(examples.entities != 0, sizes[entities], 1).astype(np.float32)
    drawn = (
        np.sqrt(np.minimum(config.per_entity / repeats, 1)) if config.per_entity else np.ones_like(repeats)
    )
    return np.column_stack([drawn, drawn * config.name_dropout * (1 - 1 / repeats)])


def _split(texts: np.ndarray, share: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Hold out whole texts, so that copies of a sentence fall on one side."""
    size = min(int(share * len(texts)), _MOST_HELD_OUT)
    size = size if size >= _FEWEST_HELD_OUT else 0
    order = np.argsort(scramble(texts + np.uint32(seed)), kind="stable").astype(np.int32)
    return order[size:], order[:size]
