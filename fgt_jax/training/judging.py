"""The mentions that judge a run: the dev data, or else a slice that is held out."""

import logging

import numpy as np
from ml_collections import ConfigDict

from fgt_jax.features.hashing import scramble
from fgt_jax.training.examples import Examples
from fgt_jax.training.step import Batch
from fgt_jax.training.targets import Columns, positive_columns
from fgt_jax.training.tuning import Tuner

logger = logging.getLogger(__name__)

# A smaller slice tunes worse than the defaults do; a larger one tunes no better.
_FEWEST_HELD_OUT, _MOST_HELD_OUT = 50, 5000

type Judged = tuple[np.ndarray, np.ndarray]  # The numbers of mentions, and whether each has its name hidden.


def split(examples: Examples, dev: Examples | None, config: ConfigDict) -> tuple[np.ndarray, np.ndarray]:
    """The training part, and the held-out. That is whole texts, so copies of a sentence fall on one side."""
    main, others = np.split(examples.texts, examples.source_ends[:1])
    size = min(int(config.holdout * len(main)), _MOST_HELD_OUT) if dev is None else 0
    size = size if size >= _FEWEST_HELD_OUT else 0
    keys = scramble(main + np.uint32(config.seed))
    is_held_out = keys < (edge := np.partition(keys, size)[size])
    is_held_out[np.flatnonzero(keys == edge)[: size - is_held_out.sum()]] = True  # Only this text is cut.
    # Another source may hold the very texts that judge the run.
    is_left_out = np.append(is_held_out, np.isin(others, main[is_held_out] if dev is None else dev.texts))
    return np.flatnonzero(~is_left_out).astype(np.int32), np.flatnonzero(is_held_out).astype(np.int32)


def as_a_pass_sees(held_out: np.ndarray, chances: np.ndarray, random: np.random.Generator) -> Judged:
    """Lest names that were learnt by heart end the run early."""
    is_judged, is_hidden = (random.random(len(held_out))[:, None] < chances[held_out]).T
    return held_out[is_judged], is_hidden[is_judged]


def make_tuner(
    examples: Examples,
    judged: Judged | None,
    is_name: np.ndarray,
    rows: np.ndarray,
    columns: Columns,
    config: ConfigDict,
) -> Tuner | None:
    """By default all the examples are judged. `rows` is the run's `row_table`."""
    numbers, is_hidden = judged or (np.arange(len(examples)), np.zeros(0, bool))
    if not len(numbers):
        logger.info("No dev data, and none held out: δ keeps its default")
        if len(examples) < 10 * _FEWEST_HELD_OUT and not config.encoder.name:
            logger.info("On so few mentions, --config=few_examples is far more accurate")
        return None
    batch = as_batch(examples, numbers, rows, columns)
    batch.values[np.ix_(is_hidden, is_name[: examples.slots])] = 0
    sets, (used, counts) = list(examples.label_sets), np.unique_counts(examples.labels[numbers])
    gold_count = int(counts @ [len(columns.taxonomy.with_ancestors(sets[n])) for n in used.tolist()])
    return Tuner(batch, gold_count, examples.spans[numbers] if len(examples.spans) else None, columns, config)


def as_batch(examples: Examples, numbers: np.ndarray, rows: np.ndarray, columns: Columns) -> Batch:
    ids, values, *_ = examples.take(numbers)
    used, places = np.unique(examples.labels[numbers], return_inverse=True)
    sets = list(examples.label_sets)
    positives = positive_columns([sets[n] for n in used.tolist()], columns.taxonomy, columns.stops)
    return Batch(rows[ids], values, positives[places])
