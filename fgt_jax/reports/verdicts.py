"""Each gold mention beside its prediction: for calibration, confusions and the worst errors."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fgt_jax.corpus import Record
from fgt_jax.taxonomy import Taxonomy

BINS = 15


class Verdict(NamedTuple):
    record: Record
    mention: Record  # The gold one.
    gold: str  # Its deepest types.
    predicted: str  # The deepest type, or "".
    score: float | None  # Its probability.
    is_right: bool  # Whether it is a gold type or an ancestor of one.


def verdicts(gold: Iterable[Record], predicted: Iterable[Record], tree: Taxonomy) -> list[Verdict]:
    found = []
    for record, typed in zip(gold, predicted, strict=True):
        guesses = {(each["start"], each["end"]): each for each in typed["mentions"]}
        for mention in (each for each in record["mentions"] if each["labels"]):
            guess = guesses.get((mention["start"], mention["end"]), {"labels": []})
            name = max(guess["labels"], key=lambda each: len(tree.path(each)), default="")
            given = guess.get("scores")  # Another system's may be anything.
            score = (
                dict(zip(guess["labels"], given, strict=False)).get(name) if isinstance(given, list) else None
            )
            found.append(
                Verdict(
                    *(record, mention, " + ".join(sorted(tree.deepest(mention["labels"]))), name),
                    score if isinstance(score, int | float) and 0 <= score <= 1 else None,
                    name in tree.with_ancestors(mention["labels"]),
                )
            )
    return found


def calibration(judged: Sequence[Verdict]) -> tuple[float, np.ndarray]:
    """The expected calibration error, and `[BINS, 3]`: each bin's count, mean score and accuracy."""
    pairs = [(1, each.score, each.is_right) for each in judged if each.score is not None]
    rows, bins = np.array(pairs, float).reshape(-1, 3), np.zeros((BINS, 3))
    np.add.at(bins, np.minimum(rows[:, 1] * BINS, BINS - 1).astype(int), rows)
    error = np.abs(bins[:, 1] - bins[:, 2]).sum() / max(len(rows), 1)
    bins[:, 1:] /= np.maximum(bins[:, :1], 1)
    return float(error), bins
