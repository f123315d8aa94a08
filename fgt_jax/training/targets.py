"""What a mention is scored against: the run's columns, and the part of them that its source knows."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from ml_collections import ConfigDict

from fgt_jax.core.decoding import are_ends
from fgt_jax.model import Model
from fgt_jax.taxonomy import Taxonomy, pad
from fgt_jax.training.examples import Examples, Features


class Targets(NamedTuple):
    """A part that no mention needs is `None`."""

    positives: Any  # [mentions, positives], padded with -1
    sources: Any = None  # [mentions]
    taught: Any = None  # [mentions, shares]: the columns that a teacher found likely
    shares: Any = None  # [mentions, shares]: their probabilities, or 0


class Columns(NamedTuple):
    taxonomy: Taxonomy
    stops: tuple[str, ...]
    unknown: np.ndarray  # `unknown_columns`


def find_columns(examples: Examples, taxonomy: Taxonomy, config: ConfigDict, start: Model | None) -> Columns:
    used = [{name for names in sets for name in names} for sets in examples.used]
    taxonomy = taxonomy.including(set().union(*used))
    stops = set(find_stops(examples.label_sets, taxonomy))
    if config.type_names:
        # The last source. That a type has a name does not show that another source lacks it.
        used[-1] = set().union(*used[:-1])
    if start:
        used.append(start.taxonomy.index.keys() & taxonomy.names)
        # A leaf may have gained a child.
        ends = start.taxonomy.deepest(start.taxonomy.names).union(start.stops)
        stops |= ends & set(taxonomy.parents.values())
    ordered = tuple(sorted(stops)) if config.decoder == "best_path" or config.loss == "maxent" else ()
    return Columns(
        taxonomy, ordered, unknown_columns(list(map(taxonomy.with_ancestors, used)), taxonomy, ordered)
    )


def target_maker(examples: Examples, columns: Columns) -> Callable[[np.ndarray, Features], Targets]:
    """It takes the numbers of mentions, -1 being padding, and their features."""
    positives = positive_columns(examples.label_sets, columns.taxonomy, columns.stops)
    ends = positives.max(axis=1)
    types = np.where(positives < len(columns.taxonomy.names), positives, -1).max(axis=1)
    has_unknown = columns.unknown.any()

    def make(numbers: np.ndarray, features: Features) -> Targets:
        sources, labels = examples.sources(numbers), np.where(numbers >= 0, examples.labels[numbers], -1)
        targets = Targets(positives[labels], sources if has_unknown else None)
        if not examples.shares:
            return targets
        # A share of a type with children is its stop's, if the teacher knew them all.
        stops = ends[features.taught]
        taught = np.where(columns.unknown[sources[:, None], stops], types[features.taught], stops)
        return targets._replace(taught=taught, shares=features.shares)

    return make


def find_stops(label_sets: Iterable[tuple[str, ...]], taxonomy: Taxonomy) -> tuple[str, ...]:
    """The types that have children, and at which some label set ends."""
    ends = {name for names in label_sets for name in taxonomy.deepest(names)}
    return tuple(sorted(ends & set(taxonomy.parents.values())))


def positive_columns(
    label_sets: Iterable[tuple[str, ...]], taxonomy: Taxonomy, stops: tuple[str, ...]
) -> np.ndarray:
    """`[label sets, positives]`: the labels, their ancestors and their stops. Unknown types are left out."""
    stop_columns = {name: len(taxonomy.names) + number for number, name in enumerate(stops)}
    columns = [
        sorted(taxonomy.index[name] for name in taxonomy.with_ancestors(names) if name in taxonomy.index)
        + sorted(stop_columns[name] for name in taxonomy.deepest(names) if name in stop_columns)
        for names in label_sets
    ]
    return pad([*columns, [-1]])


def unknown_columns(known: list[frozenset[str]], taxonomy: Taxonomy, stops: tuple[str, ...]) -> np.ndarray:
    """`[sources, columns]`: the types that only other sources use, and the stops beside those types."""
    everything, rows = frozenset[str]().union(*known), []
    for types in known:
        lacking = everything - types
        parents = {taxonomy.parents[name] for name in lacking}
        rows.append([name in lacking for name in taxonomy.names] + [name in parents for name in stops])
    return np.array(rows)


def open_ends(positives: jax.Array, is_unknown: jax.Array, paths: np.ndarray) -> tuple[jax.Array, jax.Array]:
    """One mention's positives, and a `where` that leaves out what its source could not have said.

    A source that lacks /person/actor may mean it by /person, so there it is no negative.
    """
    positives = jnp.where(is_unknown[positives], -1, positives)
    is_end = are_ends(positives, jnp.asarray(paths))
    is_below = ((paths[:, :, None] == positives[None, None]) & is_end[None, None]).any(axis=(1, 2))
    return positives, ~(is_unknown & is_below)
