"""A run's feature extractor, with the tables that its groups need: read from files, or fitted to the data."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import numpy as np
from ml_collections import ConfigDict
from tqdm.auto import tqdm

from fgt_jax.caching import Cache
from fgt_jax.corpus import Data
from fgt_jax.features import Extractor
from fgt_jax.features.class_words import ClassWord, fit_class_words
from fgt_jax.features.clusters import read_clusters
from fgt_jax.features.groups import needs
from fgt_jax.features.paragraph import fit_themes, read_topics
from fgt_jax.features.related import fit_relativity
from fgt_jax.features.tables import WordTable
from fgt_jax.features.tagging import fit_casing
from fgt_jax.features.tokens import Tokens
from fgt_jax.model import Model
from fgt_jax.parallel import JOB_BYTES
from fgt_jax.taxonomy import Taxonomy
from fgt_jax.training.examples import Examples, no_types
from fgt_jax.training.parts import Labelled, LabelSets, Part, number_sets, read_parts
from fgt_jax.training.sources import Sources, name_records
from fgt_jax.training.vectors import PieceVectors

SHIPPED = Path(__file__).parent.parent / "lexicon"
_READERS: dict[str, Callable[[Any], WordTable]] = {
    "clusters": read_clusters,
    "topics": lambda file: read_topics(file)[1],
}


def fit_extractor(
    sources: Sources,
    taxonomy: Taxonomy,
    config: ConfigDict,
    cache: Cache,
    start: Model | None = None,
    vectors: PieceVectors | None = None,
    note: Callable[[Part, int], Part] = lambda part, _: part,
    workers: int | None = 1,
) -> tuple[Extractor, Examples]:
    """The extractor for new text, and the training examples. No example's features see its own label.

    Each part of the sources passes through `note`, with its source's number.
    """
    own = {name: group for name, group in config.features.items() if callable(group)}
    groups = {name: weight for name, weight in config.features.items() if weight and name not in own}
    needed, label_sets = needs(groups), LabelSets()
    # The start's rows mean nothing without its tables. Those that are fitted to labels are fitted anew.
    kept = needed & {"clusters", "topics", "themes", "pieces", "casing"}
    tables = {name: table for name, table in start.extractor.tables.items() if name in kept} if start else {}
    needed -= tables.keys()
    encoder = _encoder(config.encoder, start)
    for name in sorted(needed & _READERS.keys()):
        tables[name] = _READERS[name](config[name]) if config[name] else _shipped(name)
    if vectors and "pieces" in needed:
        tables["pieces"] = vectors.table
    parser = config.parser if "parser" in needed else ""

    read = partial(read_parts, with_shares=config.loss == "maxent", size=_part_size(config))
    parts: list[Iterable[Part]] = [map(note, read(data), repeat(n)) for n, (data, _) in enumerate(sources)]
    batches: list[Labelled] = []
    out_of_fold: dict[str, WordTable] = {}
    class_words: list[ClassWord] = []
    if needed & {"themes", "casing", "relativity", "class_words"}:
        parts = [list(each) for each in parts]
        bar = tqdm(list(chain(*parts)), "Reading", unit=" parts", disable=None, delay=1, leave=False)
        batches = [part.labelled for part in bar if len(part.labelled.corpus.points)]
        if not any(each.label_sets for each in batches):
            raise no_types("training")
    labels = [number_sets(each.label_sets, label_sets)[each.labels] for each in batches]

    def with_classes() -> Iterator[tuple[Tokens, np.ndarray]]:
        classes = [taxonomy.closure(names) for names in label_sets]
        first = {types: number for number, types in enumerate(classes)}  # Labels may leave ancestors out.
        same = np.array([*map(first.__getitem__, classes), -1])
        bar = tqdm(batches, "Features", unit=" parts", disable=None, delay=1, leave=False)
        for each, numbers in zip(bar, labels, strict=True):
            yield Tokens(each.corpus, parser, folds=each.folds), same[numbers]

    if "themes" in needed:
        tables["themes"] = fit_themes(Tokens(each.corpus) for each in batches)
    if "casing" in needed:
        tables["casing"] = fit_casing(Tokens(each.corpus) for each in batches)
    if "relativity" in needed:
        tables["relativity"], out_of_fold["relativity"] = fit_relativity(with_classes())
    if "class_words" in needed:
        both, class_words = fit_class_words(with_classes(), [taxonomy.closure(names) for names in label_sets])
        tables["class_words"], out_of_fold["class_words"] = both
    extractor = Extractor(
        groups,
        config.buckets,
        config.damping,
        parser,
        tables,
        tuple(class_words),
        own,
        encoder,
        config.encoder.weight,
    )
    examples = Examples(
        replace(extractor, tables=tables | out_of_fold),
        cache,
        is_training=True,
        is_tuned=bool(config.encoder.learning_rate),
        workers=workers,
    )
    for number, its_parts in enumerate(parts):
        examples.add(its_parts, "further training" if number else "training")
    if config.type_names:
        tree = taxonomy.including(name for names in examples.label_sets for name in names)
        examples.add(read(name_records(sorted(tree.deepest(tree.names)), tree)), "name")
    return extractor, examples


def read_dev(dev: Data, extractor: Extractor, config: ConfigDict, cache: Cache) -> Examples:
    examples = Examples(extractor, cache, is_training=False, is_tuned=bool(config.encoder.learning_rate))
    examples.add(read_parts(dev, size=_part_size(config)), "dev")
    return examples


@lru_cache
def _shipped(name: str) -> WordTable:
    return _READERS[name](SHIPPED / f"{name}.tsv.gz")


def _part_size(config: ConfigDict) -> int:
    """A part is what a kill can lose, and an encoder is slow."""
    return JOB_BYTES // 4 if config.encoder.name else JOB_BYTES


def _encoder(config: ConfigDict, start: Model | None) -> Any:
    if not config.name:
        return None
    from fgt_jax.encoder import Encoder

    if (
        start
        and start.extractor.encoder
        and all(start.config["encoder"][key] == config[key] for key in ("name", "adapter"))
    ):
        return replace(start.extractor.encoder, window=config.window)
    return Encoder.pretrained(config.name, config.window, config.adapter)
