"""What a run trains on: the data as feature rows, the type tree, and the dev split."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from ml_collections import ConfigDict

from fgt_jax.caching import Cache
from fgt_jax.config import load_config
from fgt_jax.corpus import Data, read
from fgt_jax.corpus.type_map import TypeMap
from fgt_jax.digests import digest
from fgt_jax.errors import FgtError
from fgt_jax.features import Extractor
from fgt_jax.features.groups import SPELLING
from fgt_jax.model import Model, column_paths, row_table
from fgt_jax.taxonomy import Taxonomy
from fgt_jax.training.devices import default_batch_size
from fgt_jax.training.examples import Examples
from fgt_jax.training.fitting import fit_extractor, read_dev
from fgt_jax.training.judging import as_a_pass_sees, as_batch, make_tuner, split
from fgt_jax.training.parts import Part
from fgt_jax.training.sampling import default_negatives
from fgt_jax.training.sources import Sources
from fgt_jax.training.starting import inherit_tree
from fgt_jax.training.targets import find_columns, target_maker
from fgt_jax.training.tuning import Tuner
from fgt_jax.training.vectors import MOST_MENTIONS, PieceVectors
from fgt_jax.training.windows import Mentions

logger = logging.getLogger(__name__)

_LEAST_SEVERAL = 0.01  # Fewer mentions than this with several paths are taken for slips.


@dataclass(frozen=True)
class Problem:
    config: ConfigDict  # With nothing left at "auto".
    mentions: Mentions
    training: np.ndarray  # The numbers of mentions, rising.
    held_out: np.ndarray
    is_name: np.ndarray  # [slots]: those that `name_dropout` hides.
    tuner: Tuner | None
    extractor: Extractor
    buckets: np.ndarray  # The hashed id of each feature row, from row 1.
    rows: np.ndarray  # The `row_table`.
    counts: np.ndarray  # How often each row occurs, from row 0.
    taxonomy: Taxonomy
    stops: tuple[str, ...]
    paths: np.ndarray
    unknown: np.ndarray
    from_vectors: Callable[[np.ndarray], np.ndarray] | None  # The first feature table, from the types'.
    has_candidates: bool  # Whether any mention has several paths.
    facts: Callable[[], dict[str, Any]]  # Digests of all this, by the names that a user knows.


def make_problem(
    sources: Sources,
    dev: Data | None,
    taxonomy: Taxonomy,
    config: ConfigDict,
    start: Model | None,
    cache: Cache,
    note: Callable[[Part, int], Part],
    workers: int | None,
) -> Problem:
    vectors = _new_vectors(config, start)
    extractor, examples = fit_extractor(sources, taxonomy, config, cache, start, vectors, note, workers)
    judge = None if dev is None else read_dev(dev, extractor, config, cache)
    if start:
        taxonomy = inherit_tree(start, taxonomy, {name for names in examples.used[0] for name in names})
    is_several = np.array(
        [len(names) > 1 and len(taxonomy.deepest(names)) > 1 for names in examples.label_sets]
    )
    config = _resolved(config, examples, is_several, read(sources[0][0]).options.type_map)
    columns = find_columns(examples, taxonomy, config, start)
    paths = column_paths(columns.taxonomy, columns.stops)
    config.negatives = default_negatives(config, len(paths), bool(columns.unknown.any()))

    vector_ids = vectors.ids(extractor) if vectors else np.zeros(0, int)
    given = np.append(start.buckets if start else [], vector_ids).astype(np.intp)
    buckets, counts = _feature_rows(examples.counts, given, config.min_count)
    rows, is_name = row_table(buckets, extractor), np.zeros(examples.slots, bool)
    is_name[[slot for slot, group in enumerate(extractor.slot_groups()) if group in SPELLING]] = True
    logger.info(
        "%d mentions, %d types, %d distinct features",
        len(examples),
        len(columns.taxonomy.names),
        len(buckets),
    )

    chances, random = _chances(examples, config), np.random.default_rng(config.seed)
    training, held_out = split(examples, judge, config)
    judged = as_a_pass_sees(held_out, chances, random) if judge is None else None
    tuner = make_tuner(judge or examples, judged, is_name, rows, columns, config)

    weights = [*(weight for _, weight in sources), 1]  # Last come the types' names.
    for part, weight in zip(np.split(chances, examples.source_ends[:-1]), weights, strict=False):
        part *= weight / max(weights)

    def from_vectors(types: np.ndarray) -> np.ndarray:
        assert vectors
        drawn = np.sort(random.choice(training, min(len(training), MOST_MENTIONS), replace=False))
        return vectors.fit(rows[vector_ids], len(counts), as_batch(examples, drawn, rows, columns), types)

    def facts() -> dict[str, Any]:
        return {
            "the training data": digest(examples.digest(), weights),
            "the dev data": judge and judge.digest(),
            "the type tree": digest(columns.taxonomy),
            "the encoder": extractor.encoder and digest(extractor.encoder.weights),
        }

    return Problem(
        config=config,
        mentions=Mentions(examples, rows, counts, target_maker(examples, columns), chances, config),
        training=training,
        held_out=held_out,
        is_name=is_name,
        tuner=tuner,
        extractor=extractor,
        buckets=buckets,
        rows=rows,
        counts=counts,
        taxonomy=columns.taxonomy,
        stops=columns.stops,
        paths=paths,
        unknown=columns.unknown,
        from_vectors=from_vectors if vectors else None,
        has_candidates=bool(is_several.any()),
        facts=facts,
    )


def _resolved(
    given: ConfigDict, examples: Examples, is_several: np.ndarray, type_map: TypeMap | None
) -> ConfigDict:
    """An entity's paths, and those that a map makes of one label, are candidates. Others are all meant."""
    config, main = load_config(given), slice(examples.source_ends[0])
    has_several = (
        is_several[examples.labels[main]] & (examples.entities[main] == 0)
    ).mean() >= _LEAST_SEVERAL
    if config.decoder == "auto":  # Under another loss, a score's level tells nothing.
        has_several &= config.loss in ("warp", "logistic") and config.candidates != "best"
        has_several &= not (type_map and type_map.splits)
        config.decoder = "several_paths" if has_several else "best_path"
    if config.candidates == "auto":
        config.candidates = "all" if config.decoder == "several_paths" else "best"
    config.batch_size = config.batch_size or default_batch_size(len(examples))
    return config


def _new_vectors(config: ConfigDict, start: Model | None) -> PieceVectors | None:
    """Those that the config names, unless the start's rows hold them already."""
    is_same = start and start.config.get("vectors") == config.vectors
    lacks_pieces = start and config.features.pieces and "pieces" not in start.extractor.tables
    return PieceVectors.read(config.vectors) if config.vectors and (lacks_pieces or not is_same) else None


def _feature_rows(by_id: np.ndarray, given: np.ndarray, min_count: int) -> tuple[np.ndarray, np.ndarray]:
    """`Problem.buckets` and `counts`. The `given` ids get a row, however rare they are."""
    counts = by_id[:-1].copy()
    counts[given] = np.maximum(counts[given], min_count)
    buckets = np.flatnonzero(counts >= min_count).astype(np.int32)
    if not len(buckets):
        raise FgtError(
            "No training mention has a feature. Turn on another group, such as config.features.words."
        )
    buckets = buckets[np.argsort(-counts[buckets], kind="stable")]  # Busy rows share memory pages.
    return buckets, np.append(1, counts[buckets])


def _chances(examples: Examples, config: ConfigDict) -> np.ndarray:
    """`Window.chances`. A few famous names, learnt by heart, would leave the model nothing to learn."""
    repeats, is_named = np.ones(len(examples), np.float32), examples.entities != 0
    _, entities, sizes = np.unique(examples.entities[is_named], return_inverse=True, return_counts=True)
    repeats[is_named] = sizes[entities]
    drawn = (
        np.sqrt(np.minimum(config.per_entity / repeats, 1)) if config.per_entity else np.ones_like(repeats)
    )
    return np.column_stack([drawn, drawn * config.name_dropout * (1 - 1 / repeats)])
