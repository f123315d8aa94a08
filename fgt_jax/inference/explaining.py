"""Why a mention has a type, and which types are alike."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from fgt_jax import core
from fgt_jax.applying import score_batch
from fgt_jax.compiling import exact_jit
from fgt_jax.core.decoding import path_scores
from fgt_jax.corpus import Corpus
from fgt_jax.features.paragraph import unit_rows
from fgt_jax.features.wording import slot_words
from fgt_jax.model import AnyKernel, Model, row_table

_COMMON_ROWS = 20_000


class Reason(NamedTuple):
    group: str
    words: str
    weight: float


class Explanation(NamedTuple):
    """The reasons run from the strongest for the type to the strongest against it."""

    mention: str
    type: str
    score: float
    reasons: list[Reason]


def explain(model: Model, corpus: Corpus, texts: Sequence[str], types: Sequence[int]) -> list[Explanation]:
    """One type for each mention. A weight is the feature's value times the score's slope in that value."""
    ids, values = model.extractor(corpus)
    rows = row_table(model.buckets, model.extractor)[ids]
    scores, slopes = _scores_and_slopes(model.params, model.kernel, rows, values, np.array(types))
    found = []
    for text, number, score, slots, weights in zip(
        texts, types, scores.tolist(), slot_words(model.extractor, corpus), slopes * values, strict=True
    ):
        totals: defaultdict[tuple[str, str], float] = defaultdict(float)
        for slot, weight in zip(slots, weights.tolist(), strict=True):
            totals[slot] += weight
        reasons = [Reason(*slot, weight) for slot, weight in totals.items() if weight]
        reasons.sort(key=lambda reason: -reason.weight)
        found.append(Explanation(text, model.taxonomy.names[number], score, reasons))
    return found


def type_vectors(model: Model) -> np.ndarray:
    """Unit vectors whose products are the cosines between the types' weights on the commonest features.

    The types' own embeddings keep much of their random start, and in a weight table they are all one-hot.
    """
    rows = np.asarray(model.params.features[:_COMMON_ROWS], np.float32)
    vectors = np.asarray(model.params.types)[: len(model.taxonomy.names)] @ np.linalg.qr(rows, "r").T
    if model.decoder == "best_path":  # It judges a type by its whole path.
        vectors = path_scores(vectors.T, model.taxonomy.paths)[0].T
    return unit_rows(vectors)


@exact_jit
def _scores_and_slopes(
    params: core.Params, kernel: AnyKernel, rows: jax.Array, values: jax.Array, types: jax.Array
) -> tuple[jax.Array, jax.Array]:
    def chosen(values: jax.Array) -> jax.Array:
        return score_batch(params, kernel, rows, values)[jnp.arange(len(types)), types]

    scores, backward = jax.vjp(chosen, values)
    return scores, backward(jnp.ones_like(scores))[0]
