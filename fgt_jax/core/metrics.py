"""The measures of Ling and Weld 2012, on `[mentions, types]` boolean arrays.

`weights` counts each mention that many times, so 0 marks padding. A ratio over nothing is 0:
an empty prediction has precision 0. Only array methods are used, so NumPy inputs give float64.
"""

from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Bool, Shaped

AnyArray = jax.Array | np.ndarray
TypeSets = Bool[AnyArray, "mentions types"]
Weights = Shaped[AnyArray, " mentions"] | None


class Scores(NamedTuple):
    precision: Any
    recall: Any
    f1: Any


def strict(predicted: TypeSets, gold: TypeSets, *, weights: Weights = None) -> Any:
    """The share of mentions whose predicted set is the gold set."""
    return _mean((predicted == gold).all(axis=1), weights)


def loose_macro(predicted: TypeSets, gold: TypeSets, *, weights: Weights = None) -> Scores:
    """Precision and recall of each mention, averaged; then their F1."""
    each = scores_from_counts(*_counts(predicted, gold))
    return with_f1(_mean(each.precision, weights), _mean(each.recall, weights))


def loose_micro(predicted: TypeSets, gold: TypeSets, *, weights: Weights = None) -> Scores:
    """Precision, recall and F1 of the counts pooled over all mentions."""
    return scores_from_counts(*(_mean(count, weights) for count in _counts(predicted, gold)))


def scores_from_counts(correct: Any, predicted: Any, gold: Any) -> Scores:
    """Precision, recall and F1, element by element."""
    return with_f1(_ratio(correct, predicted), _ratio(correct, gold))


def _counts(predicted: Any, gold: Any) -> tuple[Any, Any, Any]:
    return (predicted & gold).sum(axis=1), predicted.sum(axis=1), gold.sum(axis=1)


def with_f1(precision: Any, recall: Any) -> Scores:
    return Scores(precision, recall, _ratio(2 * precision * recall, precision + recall))


def _mean(values: Any, weights: Any) -> Any:
    if weights is None:
        return _ratio(values.sum(), len(values))
    return _ratio((values * weights).sum(), weights.sum())


def _ratio(part: Any, whole: Any) -> Any:
    return part / (whole + (whole == 0))
