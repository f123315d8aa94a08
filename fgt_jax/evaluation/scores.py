"""`evaluate` and `compare`."""

from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

import fgt_jax
from fgt_jax import core
from fgt_jax.core.metrics import ratio
from fgt_jax.corpus import Data, read
from fgt_jax.errors import FgtError
from fgt_jax.evaluation import resampling
from fgt_jax.evaluation.matching import match
from fgt_jax.evaluation.ranking import model_mrr
from fgt_jax.evaluation.runs import Run, System, runs_of
from fgt_jax.evaluation.tallies import Tallies, measures
from fgt_jax.files import PathLike, write_whole
from fgt_jax.reports.page import format_page
from fgt_jax.reports.verdicts import verdicts
from fgt_jax.taxonomy import Taxonomy

RESAMPLES = 10_000
_COMPARED = ("strict", "macro_f1", "micro_f1", "melamed_resnik")


def evaluate(
    data: Data,
    model: System | None = None,
    *,
    predictions: Data | None = None,
    prediction_map: Any = None,
    taxonomy: Taxonomy | PathLike | None = None,
    as_released: bool = False,
    mrr: bool = False,
    intervals: bool = False,
    against: System | None = None,
    against_map: Any = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
    report: PathLike | None = None,
) -> dict[str, Any]:
    """Score a model, or its predictions, on labelled data. All scores are fractions.

    Args:
        data: labelled files, or records.
        model: an `EntityTyper`, or any other system as `compare` takes one.
        predictions: the same records in the same order. Mentions are matched to the gold ones by span.
        prediction_map: renames the predicted types. If the data is read with the map "coarse", so are they.
        taxonomy: a type tree or its file. It places flat names, and gives Melamed-Resnik the types
            that neither side uses.
        as_released: score types as written. Otherwise both sides get their ancestors first.
        mrr: add "mrr", the mean reciprocal rank of the gold types. It needs a model.
        intervals: add "intervals", a 95% bootstrap interval for each overall measure but MRR.
        against: another system. Adds "comparison", as `compare` returns it.
        against_map: renames that system's types.
        resamples: how many times the records are resampled, for intervals and p-values.
        seed: fixes those resamples.
        report: an .html file to write. Its errors and its map are those of the first run.
    """
    if (model is None) == (predictions is None):
        raise FgtError("Give a model or predictions to score: one of the two.")
    if resamples < 1 or seed < 0:
        raise FgtError(f"resamples is {resamples} and seed is {seed}. They must be at least 1 and 0.")
    if report is not None and Path(report).suffix.lower() not in (".html", ".htm"):
        raise FgtError(f"{report}: the report is a web page. Give it a name that ends in .html.")
    own = [Run(None, predictions, prediction_map)] if model is None else runs_of(model, prediction_map)
    runs = own + ([] if against is None else runs_of(against, against_map))
    models = [run.model for run in runs if run.model]
    if mrr and (prediction_map or not all(run.model for run in own)):
        raise FgtError("MRR ranks a model's own types. Give a model, and no prediction map.")
    taxonomy = Taxonomy.of(taxonomy) if taxonomy else None

    source = read(data)
    gold = list(source.records("labels")) if mrr or report else source.records("labels")
    if report:
        runs[0] = Run(None, typed := list(runs[0].records(gold, source.options.type_map)), None)
    pairs, counts = match(iter(gold), runs, source.options.type_map)
    used = {name for pair in pairs for side in pair for name in side}
    tree = taxonomy.including(used) if taxonomy else _tree_of(used, models)
    tallies = Tallies(pairs, tree, as_released)
    overall, split = tallies.overall(), len(own)

    weights = np.array([each.sum(axis=0) for each in counts])
    scores = measures(weights @ overall)
    result: dict[str, Any] = {
        "mentions": int(weights[0] @ [bool(labels) for labels, _ in pairs]),
        **{name: float(values[:split].mean()) for name, values in scores.items()},
    }
    if mrr:
        result["mrr"] = fmean(model_mrr(gold, each, tallies.expand) for each in models[:split])
    result |= _breakdown(tallies.by_type(weights[:split].mean(axis=0)), tree)
    if intervals or against is not None:
        by_record = np.stack([each @ overall for each in counts], axis=1)
        by_record = by_record[by_record.any(axis=(1, 2))]
        samples = resampling.bootstrap(by_record, _stacked, resamples, seed)
        if intervals:
            ends = resampling.interval(samples[:, :split].mean(axis=1))
            result["intervals"] = dict(zip(scores, ends.tolist(), strict=True))
        if against is not None:
            p_values = resampling.p_values(by_record, split, _stacked, resamples, seed)
            result["comparison"] = _comparison(scores, split, samples, p_values)
    if report:
        page = format_page(
            result, verdicts(gold, typed, tree), tree, own[0].model.model if own[0].model else None
        )
        with write_whole(report) as file:
            file.write(page.encode(errors="replace"))
    return result


def compare(
    data: Data,
    first: System,
    second: System,
    *,
    first_map: Any = None,
    second_map: Any = None,
    **options: Any,
) -> dict[str, dict[str, Any]]:
    """Test whether two systems score differently on the same data.

    A system is an `EntityTyper`, a model folder, or predictions in a file or in memory. A list of those
    is several runs of one system, whose scores are averaged. The maps rename each side's types, and
    `options` are `evaluate`'s `taxonomy`, `as_released`, `resamples` and `seed`.

    Returns:
        For each of "strict", "macro_f1", "micro_f1" and "melamed_resnik": the scores "first" and "second",
        their "difference", its 95% paired bootstrap "interval", and the two-sided "p_value" of paired
        approximate randomization. Both resample whole records.
    """
    if first is None or second is None:
        raise FgtError("A comparison needs two systems. Give a model or predictions for each.")
    scores = evaluate(
        data, first, prediction_map=first_map, against=second, against_map=second_map, **options
    )
    return scores["comparison"]


def _tree_of(names: set[str], models: list[fgt_jax.EntityTyper]) -> Taxonomy:
    """A model places flat names. Its unused types stay out, so that it scores as its predictions do."""
    paths = map((models[0].model.taxonomy if models else Taxonomy()).path, names)
    return Taxonomy(parents={path[n]: path[n - 1] if n else None for path in paths for n in range(len(path))})


def _stacked(totals: np.ndarray) -> np.ndarray:
    return np.stack(list(measures(totals).values()), axis=-1)


def _comparison(
    scores: dict[str, np.ndarray], split: int, samples: np.ndarray, p_values: np.ndarray
) -> dict[str, dict[str, Any]]:
    intervals = resampling.interval(samples[:, :split].mean(axis=1) - samples[:, split:].mean(axis=1))
    return {
        name: {
            "first": (first := float(values[:split].mean())),
            "second": (second := float(values[split:].mean())),
            "difference": first - second,
            "interval": ends,
            "p_value": p_value,
        }
        for (name, values), ends, p_value in zip(
            scores.items(), intervals.tolist(), p_values.tolist(), strict=True
        )
        if name in _COMPARED
    }


def _breakdown(counts: np.ndarray, tree: Taxonomy) -> dict[str, Any]:
    """The scores by level and by type, for the types that either side uses."""
    used = np.flatnonzero(counts.any(axis=0))
    levels = (tree.paths >= 0).sum(axis=1)
    return {
        "by_level": {
            str(level): _pooled(*counts[:3, levels == level].sum(axis=1)) for level in np.unique(levels[used])
        },
        "by_type": {
            tree.names[number]: _pooled(right, said, gold) | {"melamed_resnik": float(ratio(mass, gold))}
            for number, (right, said, gold, mass) in zip(used, counts.T[used], strict=True)
        },
    }


def _pooled(correct: float, predicted: float, gold: float) -> dict[str, float]:
    scores = core.scores_from_counts(correct, predicted, gold)
    named = {name: float(value) for name, value in scores._asdict().items()}
    return named | {"correct": float(correct), "predicted": round(predicted), "gold": round(gold)}
