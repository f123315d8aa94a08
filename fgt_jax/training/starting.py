"""Warm starts: what a run takes over from a trained model."""

import logging
from collections.abc import Collection
from typing import Any

import numpy as np
from ml_collections import ConfigDict

from fgt_jax import core
from fgt_jax.config import Config, default_config, flatten, load_config, settings_of
from fgt_jax.corpus import Corpus
from fgt_jax.errors import FgtError
from fgt_jax.features import GROUPS
from fgt_jax.features.paragraph import unit_rows
from fgt_jax.files import PathLike
from fgt_jax.inference.typer import EntityTyper
from fgt_jax.model import Model, row_table
from fgt_jax.taxonomy import Taxonomy
from fgt_jax.training.sources import name_records

logger = logging.getLogger(__name__)


def settle(config: Config, start: EntityTyper | PathLike | None) -> tuple[ConfigDict, EntityTyper | None]:
    """A run's settings, and the model that it starts from."""
    if start is None:
        return load_config(config), None
    typer = start if isinstance(start, EntityTyper) else EntityTyper.load(start, config)
    return _inherit_config(typer.model, config), typer


def _inherit_config(start: Model, config: Config) -> ConfigDict:
    """The settings that trained `start`, changed by `config`."""
    known, extractor = flatten(default_config()), start.extractor
    stored: dict[str, Any] = {key: value for key, value in flatten(start.config).items() if key in known}
    stored |= flatten(dict.fromkeys(GROUPS, 0.0) | extractor.groups | extractor.own, "features.")
    if stored.get("decoder") != "auto":
        stored["decoder"] = start.decoder
    settings = load_config(stored, settings_of(config))
    needed = {"buckets": extractor.buckets}
    if settings.scorer == "embedding":
        needed["dim"] = start.params.types.shape[1]
    for key, value in needed.items():
        if settings[key] == known[key]:  # A config file sets every default.
            settings[key] = value
        if settings[key] != value:
            raise FgtError(
                f"config.{key} is {settings[key]}, and the model to start from has {value}. "
                f"Pass --config.{key}={value}."
            )
    return settings


def inherit_tree(start: Model, given: Taxonomy, used: Collection[str]) -> Taxonomy:
    """The tree that a run's labels join: the one given, or else the start's if most labels are in it."""
    if given.names or 2 * sum(name in start.taxonomy.index for name in used) <= len(used):
        return given
    logger.info("Most types are those of the model to start from, so all its types stay")
    return Taxonomy(parents=start.taxonomy.parents, separator=given.separator or start.taxonomy.separator)


def inherit_params(
    start: Model, rows: np.ndarray, taxonomy: Taxonomy, stops: tuple[str, ...], random: np.random.Generator
) -> core.Params:
    """`rows` is the run's `row_table`. A new type starts between its parent and the embedding of its name."""
    features, old = start.trainable
    table = np.zeros((rows.max() + 1, features.shape[1]), np.float32)
    table[rows[start.buckets]] = features[1:]
    size = np.linalg.norm(old, axis=1).mean()

    def blend(*parts: np.ndarray) -> np.ndarray:
        # The noise parts types whose names say nothing.
        total = unit_rows(np.array(parts)).sum(axis=0) + 0.3 * unit_rows(random.normal(size=old.shape[1]))
        return size * unit_rows(total)

    types: dict[str, np.ndarray] = {}
    for name, embedding in zip(taxonomy.names, _embed_names(start, features, taxonomy), strict=True):
        parent = taxonomy.parents[name]
        if name in start.taxonomy.index:
            types[name] = old[start.taxonomy.index[name]]
        else:
            types[name] = blend(embedding, types[parent]) if parent else blend(embedding)
    old_stops = dict(zip(start.stops, old[len(start.taxonomy.names) :], strict=True))
    ends = [old_stops[name] if name in old_stops else blend(types[name]) for name in stops]
    return core.Params(table, np.array([*types.values(), *ends], np.float32))


def _embed_names(start: Model, table: np.ndarray, taxonomy: Taxonomy) -> np.ndarray:
    """Each type's name as a mention, less what all the names share."""
    ids, values = start.extractor(Corpus.from_records(name_records(taxonomy.names, taxonomy)))
    embeddings = np.vecmat(values, table[row_table(start.buckets, start.extractor)[ids]])
    return embeddings - embeddings.mean(axis=0, keepdims=True)
