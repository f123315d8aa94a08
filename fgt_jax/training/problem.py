"""What a run trains on: the data as feature rows, the type tree, and the dev split."""

import logging
from dataclasses import dataclass

import numpy as np
from ml_collections import ConfigDict

from fgt_jax.corpus import Data
from fgt_jax.features import Extractor
from fgt_jax.features.hashing import scramble
from fgt_jax.model import column_paths, row_table
from fgt_jax.taxonomy import Taxonomy
from fgt_jax.training.examples import Examples, find_stops, load_examples, positive_columns
from fgt_jax.training.passes import Window, make_windows
from fgt_jax.training.step import Batch
from fgt_jax.training.tuning import Tuner

logger = logging.getLogger(__name__)

# A smaller slice tunes worse than the defaults do; a larger one tunes no better.
_FEWEST_HELD_OUT, _MOST_HELD_OUT = 50, 5000


@dataclass(frozen=True)
class Problem:
    training: list[Window]
    count: int  # The mentions in them.
    held_out: list[Window]
    tuner: Tuner | None
    buckets: np.ndarray  # The hashed id of each feature row, from row 1.
    taxonomy: Taxonomy
    stops: tuple[str, ...]
    paths: np.ndarray


def make_problem(
    train: Data, dev: Data | None, extractor: Extractor, taxonomy: Taxonomy, config: ConfigDict
) -> Problem:
    examples = load_examples(train, extractor, "training")
    taxonomy = taxonomy.including(name for names in examples.label_sets for name in names)
    stops = find_stops(examples.label_sets, taxonomy) if config.decoder == "best_path" else ()
    paths = column_paths(taxonomy, stops)

    counts = np.zeros(extractor.buckets + 1, np.int64)
    np.add.at(counts, examples.ids.ravel(), 1)
    buckets = np.flatnonzero(counts[:-1]).astype(np.int32)
    buckets = buckets[np.argsort(-counts[buckets], kind="stable")]  # Busy rows share memory pages.
    rows = row_table(buckets, extractor)

    def as_batch(examples: Examples) -> Batch:
        return Batch(rows[examples.ids], examples.values, positive_columns(examples, taxonomy, stops))

    data = as_batch(examples)
    training, held_out = _split(examples.text_keys, config.holdout if dev is None else 0, config.seed)
    logger.info(
        "%d mentions, %d types, %d distinct features", len(data.rows), len(taxonomy.names), len(buckets)
    )
    if dev is None:
        dev_batch, labels = Batch(*(column[held_out] for column in data)), examples.labels[held_out]
    else:
        examples = load_examples(dev, extractor, "dev")
        dev_batch, labels = as_batch(examples), examples.labels
    tuner = None
    if len(labels):
        sizes = np.array([len(taxonomy.with_ancestors(names)) for names in examples.label_sets])
        tuner = Tuner(dev_batch, int(sizes[labels].sum()), paths, len(taxonomy.names), config.decoder)
    else:
        logger.info("No dev data, and none held out: δ keeps its default")
    parts = list(map(np.random.default_rng(config.seed).permutation, (training, held_out)))
    windows = make_windows(data, parts, np.append(1, counts[buckets]), config)
    return Problem(windows[0], len(training), windows[1], tuner, buckets, taxonomy, stops, paths)


def _split(text_keys: np.ndarray, share: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Hold out whole texts, so that copies of a sentence fall on one side."""
    size = min(int(share * len(text_keys)), _MOST_HELD_OUT)
    size = size if size >= _FEWEST_HELD_OUT else 0
    order = np.argsort(scramble(text_keys + np.uint32(seed)), kind="stable").astype(np.int32)
    return order[size:], order[:size]
