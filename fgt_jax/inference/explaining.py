"""Why a mention has a type, and which types are alike."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fgt_jax.core.decoding import path_scores
from fgt_jax.corpus import Corpus
from fgt_jax.features.paragraph import unit_rows
from fgt_jax.features.wording import slot_words
from fgt_jax.inference.scorer import Scorer
from fgt_jax.model import Model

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


def explain(scorer: Scorer, corpus: Corpus, texts: Sequence[str], types: Sequence[int]) -> list[Explanation]:
    """One type for each mention. A weight is the feature's value times the score's slope in that value."""
    model = scorer.model
    ids, values = model.extractor(corpus)
    scores, slopes = (
        scorer.scores((ids, values))[np.arange(len(ids)), types],
        scorer.slopes(ids, values, types),
    )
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
