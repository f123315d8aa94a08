"""The measures, a row a mention: those of Ling and Weld 2012, of Melamed and Resnik, and MRR.

`weights` counts each mention that many times, so 0 marks padding. A ratio over nothing is 0:
an empty prediction has precision 0. NumPy inputs stay in NumPy, and give float64.
"""

from typing import Any, NamedTuple

import jaxtyping as jt
import numpy as np

from fgt_jax.core.decoding import are_ends, namespace, on_path, parents_of

TypeSets = jt.Bool[Any, "mentions types"]
Weights = jt.Shaped[Any, " mentions"] | None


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


def mean_reciprocal_rank(
    scores: jt.Float[Any, "mentions types"], gold: TypeSets, *, weights: Weights = None
) -> Any:
    """MRR as Choi et al. 2018 compute it: the mean over mentions of the mean of 1 / rank over gold types.

    Gold types compete with each other, so the best score is below 1 where a mention has several.
    Ties go to the earlier column. A type that scores -inf is not ranked, and counts 0.
    """
    ranks = (-scores).argsort(axis=1, stable=True).argsort(axis=1) + 1
    found = ((gold & (scores > -np.inf)) / ranks).sum(axis=1)
    return _mean(ratio(found, gold.sum(axis=1)), weights)


def melamed_resnik(
    predicted: jt.Int[Any, "mentions answers"],
    gold: jt.Int[Any, "mentions golds"],
    paths: jt.Int[Any, "types depth"],
) -> jt.Float[Any, " mentions"]:
    """For each mention, the probability that its answers put on any of its gold types.

    Both sides are lists of distinct type numbers, padded with -1, and only their deepest types count.
    `paths` is `Taxonomy.paths`. The answers share the probability evenly, and a type passes its share
    evenly to its children. An answer below a gold type is an instance of it, and so is right.
    """
    xp: Any = namespace(predicted, gold, paths)
    paths = xp.asarray(paths)
    is_answer, is_gold = are_ends(predicted, paths), are_ends(gold, paths)
    shares = _shares(paths, xp)
    passed_down = on_path(predicted, gold, paths) * shares[gold][:, None] / shares[predicted][:, :, None]
    credit = xp.where(on_path(gold, predicted, paths).mT, 1, passed_down)
    return ratio((credit * is_answer[:, :, None] * is_gold[:, None]).sum(axis=(1, 2)), is_answer.sum(axis=1))


def _shares(paths: Any, xp: Any) -> Any:
    """The probability that reaches each type when every type splits its own evenly among its children."""
    parents = parents_of(paths)
    in_order = xp.sort(parents)
    siblings = in_order.searchsorted(parents, side="right") - in_order.searchsorted(parents)
    return xp.where(paths >= 0, 1 / siblings[paths], 1).prod(axis=1)


def scores_from_counts(correct: Any, predicted: Any, gold: Any) -> Scores:
    """Precision, recall and F1, element by element."""
    return with_f1(ratio(correct, predicted), ratio(correct, gold))


def _counts(predicted: Any, gold: Any) -> tuple[Any, Any, Any]:
    return (predicted & gold).sum(axis=1), predicted.sum(axis=1), gold.sum(axis=1)


def with_f1(precision: Any, recall: Any) -> Scores:
    return Scores(precision, recall, ratio(2 * precision * recall, precision + recall))


def _mean(values: Any, weights: Any) -> Any:
    if weights is None:
        return ratio(values.sum(), len(values))
    return ratio((values * weights).sum(), weights.sum())


def ratio(part: Any, whole: Any) -> Any:
    """`part / whole`, where a part of nothing is 0."""
    return part / (whole + (whole == 0))
