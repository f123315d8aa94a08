"""What a mention is scored against: the run's columns, and the part of them that its source knows."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from ml_collections import ConfigDict

from fgt_jax.core.losses import gold_paths
from fgt_jax.model import Model
from fgt_jax.taxonomy import Taxonomy
from fgt_jax.training.examples import Examples, LabelSets, find_stops, positive_columns
from fgt_jax.training.starting import inherit_tree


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


def find_columns(
    examples: Examples, label_sets: LabelSets, taxonomy: Taxonomy, config: ConfigDict, start: Model | None
) -> Columns:
    sets, used = list(label_sets), []
    for source in range(examples.sources[-1] + 1):
        its = examples.sources == source
        numbers = np.unique(np.append(examples.labels[its], examples.taught[its])).tolist()
        used.append({name for number in numbers if number >= 0 for name in sets[number]})
    taxonomy = inherit_tree(start, taxonomy, used[0]) if start else taxonomy
    taxonomy = taxonomy.including(set().union(*used))
    stops = set(find_stops(label_sets, taxonomy))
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


def make_targets(examples: Examples, label_sets: LabelSets, columns: Columns) -> Targets:
    positives = positive_columns(label_sets, columns.taxonomy, columns.stops)
    targets = Targets(positives[examples.labels], examples.sources if columns.unknown.any() else None)
    if not examples.shares.any():
        return targets
    # A share of a type with children is its stop's, if the teacher knew them all.
    ends = positives.max(axis=1)[examples.taught]
    types = np.where(positives < len(columns.taxonomy.names), positives, -1).max(axis=1)[examples.taught]
    taught = np.where(columns.unknown[examples.sources[:, None], ends], types, ends)
    return targets._replace(taught=taught, shares=examples.shares)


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
    is_end = gold_paths(positives, paths)[1]
    is_below = ((paths[:, :, None] == positives[None, None]) & is_end[None, None]).any(axis=(1, 2))
    return positives, ~(is_unknown & is_below)
