"""What a caller may ask of an answer."""

import difflib
from dataclasses import dataclass
from typing import Any

import numpy as np

from fgt_jax.errors import FgtError
from fgt_jax.taxonomy import Taxonomy


@dataclass(frozen=True)
class Wishes:
    """Each is a flag of `fgt predict`, and a keyword wherever a typer predicts.

    Attributes:
        precision: a path backs off until its last type has this probability, and may end up empty.
        top_k: adds "alternatives", this many of the likeliest types.
        within: a type. Marked mentions are taken to be of it; of found ones, only those of it are kept.
        depth: the most levels of a path.
    """

    precision: float | None = None
    top_k: int | None = None
    within: str | None = None
    depth: int | None = None

    @classmethod
    def of(cls, given: dict[str, Any]) -> Wishes:
        if unknown := given.keys() - cls.__dataclass_fields__:
            raise FgtError(
                f"There is no wish {min(unknown)!r}. Choose from: {', '.join(cls.__dataclass_fields__)}. "
                "A way of reading goes with the data: fgt_jax.read(files, encoding=...)."
            )
        return cls(**given)

    def __post_init__(self) -> None:
        if not 0 <= (self.precision or 0) < 1:
            raise FgtError(f"The precision is {self.precision}. Give a fraction below 1, such as 0.9.")
        if (self.top_k or 0) < 0 or (self.depth is not None and self.depth < 1):
            raise FgtError(f"top_k is {self.top_k} and depth is {self.depth}. Their least are 0 and 1.")


def check_type(name: str, tree: Taxonomy) -> int:
    """The type's number."""
    if name not in tree.index:
        ending = [each for each in tree.names if each.lower().endswith(str(name).lower())]
        guess = (ending or difflib.get_close_matches(str(name), tree.names, 1, 0))[0]
        raise FgtError(f"The model has no type {name!r}. Did you mean {guess!r}?")
    return tree.index[name]


def likeliest(shares: np.ndarray, tree: Taxonomy, wishes: Wishes) -> list[list[dict]]:
    """The alternatives of each mention, from `Scorer.shares`. They exclude each other."""
    cut = np.zeros_like(shares)
    np.add.at(cut, (slice(None), tree.paths[:, : wishes.depth].max(axis=1)), shares)
    best = np.argsort(-cut, axis=1, kind="stable")[:, : wishes.top_k]
    scores = np.take_along_axis(cut, best, axis=1).astype(float).round(4)
    return [
        [{"label": tree.names[number], "score": score} for number, score in zip(*row, strict=True) if score]
        for row in zip(best.tolist(), scores.tolist(), strict=True)
    ]
