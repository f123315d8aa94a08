"""A run's feature extractor, with the tables that its groups need: read from files, or fitted to the data."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from ml_collections import ConfigDict
from tqdm.auto import tqdm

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
from fgt_jax.taxonomy import Taxonomy
from fgt_jax.training.examples import Examples, Labelled, LabelSets, extract, read_labelled
from fgt_jax.training.sources import Sources, name_records
from fgt_jax.training.vectors import PieceVectors

SHIPPED = Path(__file__).parent.parent / "lexicon"


def fit_extractor(
    sources: Sources,
    taxonomy: Taxonomy,
    config: ConfigDict,
    start: Model | None = None,
    vectors: PieceVectors | None = None,
    note: Callable[[Labelled], Labelled] = lambda batch: batch,
) -> tuple[Extractor, Examples, LabelSets]:
    """The extractor for new text, and the training examples. No example's features see its own label.

    Each batch of the sources passes through `note`.
    """
    own = {name: group for name, group in config.features.items() if callable(group)}
    groups = {name: weight for name, weight in config.features.items() if weight and name not in own}
    needed, label_sets = needs(groups), LabelSets()
    # The start's rows mean nothing without its tables. Those that are fitted to labels are fitted anew.
    kept = needed & {"clusters", "topics", "themes", "pieces", "casing"}
    tables = {name: table for name, table in start.extractor.tables.items() if name in kept} if start else {}
    needed -= tables.keys()
    encoder = _encoder(config.encoder, start)
    if "clusters" in needed:
        tables["clusters"] = read_clusters(config.clusters or SHIPPED / "clusters.tsv.gz")
    if "topics" in needed:
        tables["topics"] = read_topics(config.topics or SHIPPED / "topics.tsv.gz")[1]
    if vectors and "pieces" in needed:
        tables["pieces"] = vectors.table
    parser = config.parser if "parser" in needed else ""

    batches: Iterable[Labelled] = _read(sources, label_sets, taxonomy, config, note)
    out_of_fold: dict[str, WordTable] = {}
    class_words: list[ClassWord] = []
    if needed & {"themes", "casing", "relativity", "class_words"}:
        batches = tqdm(list(batches), "Features", unit=" batches", disable=None, delay=1, leave=False)

    def with_classes() -> Iterator[tuple[Tokens, np.ndarray]]:
        classes = [taxonomy.closure(names) for names in label_sets]
        first = {types: number for number, types in enumerate(classes)}  # Labels may leave ancestors out.
        same = np.array([*map(first.__getitem__, classes), -1])
        return ((Tokens(each.corpus, parser, folds=each.folds), same[each.labels]) for each in batches)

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
    return (
        extractor,
        extract(batches, replace(extractor, tables=tables | out_of_fold), config, is_training=True),
        label_sets,
    )


def _read(
    sources: Sources, label_sets: LabelSets, taxonomy: Taxonomy, config: ConfigDict, note: Callable
) -> Iterator[Labelled]:
    read = partial(read_labelled, label_sets=label_sets, with_shares=config.loss == "maxent")
    for number, (data, _) in enumerate(sources):
        yield from map(note, read(data, role="further training" if number else "training", source=number))
    if config.type_names:
        tree = taxonomy.including(name for names in label_sets for name in names)
        yield from read(
            name_records(sorted(tree.deepest(tree.names)), tree), role="name", source=len(sources)
        )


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
