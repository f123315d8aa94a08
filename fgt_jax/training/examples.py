"""Labelled records as the arrays that training runs on."""

import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from ml_collections import ConfigDict
from tqdm.auto import tqdm

from fgt_jax.corpus import Corpus, Data, Record, in_batches, read
from fgt_jax.errors import FgtError
from fgt_jax.features import Extractor
from fgt_jax.features.hashing import SliceHasher, scramble
from fgt_jax.features.tokens import FOLDS
from fgt_jax.taxonomy import Taxonomy, pad


class Labelled(NamedTuple):
    """A batch of records."""

    corpus: Corpus
    labels: np.ndarray  # [mentions]: an index into the label sets, or -1 for a mention with no type
    texts: np.ndarray  # [mentions]: equal for mentions in equal texts
    entities: np.ndarray  # [mentions]: equal for mentions of one entity, and 0 where none is named
    source: int  # The number of the source that it was read from.
    taught: np.ndarray  # [mentions, shares]: the label set of each type that a teacher gave a share, or -1
    shares: np.ndarray  # [mentions, shares]

    @property
    def folds(self) -> np.ndarray:
        return scramble(~np.where(self.entities != 0, self.entities, self.texts)) % FOLDS + 1


class Examples(NamedTuple):
    """The mentions that have a type."""

    ids: np.ndarray  # [mentions, slots]: hashed feature ids
    values: np.ndarray  # [mentions, slots]
    spans: np.ndarray  # Each mention's word pieces, if an encoder is to be tuned.
    labels: np.ndarray
    texts: np.ndarray
    entities: np.ndarray
    sources: np.ndarray
    taught: np.ndarray
    shares: np.ndarray


LabelSets = dict[tuple[str, ...], int]
MOST_SHARES = 8


def read_labelled(
    data: Data, label_sets: LabelSets, role: str, source: int = 0, *, with_shares: bool = False
) -> Iterator[Labelled]:
    """A batch at a time, so that the text need never be all in memory. Fills `label_sets`."""
    has_types = False
    with tqdm(
        desc=f"Reading {role} data", unit=" mentions", unit_scale=True, disable=None, delay=1
    ) as progress:
        for batch in in_batches(read(data).records("labels")):
            corpus = Corpus.from_records(batch)
            mentions = [mention for record in batch for mention in record["mentions"]]
            written = [tuple(mention["labels"]) for mention in mentions]
            labels = [label_sets.setdefault(names, len(label_sets)) if names else -1 for names in written]
            texts = SliceHasher(corpus.points)(corpus.record_starts[:-1], corpus.record_starts[1:])
            entities = np.array([_entity_key(mention.get("entity")) for mention in mentions], np.uint32)
            has_types = has_types or any(written)
            shares = _shares(mentions, label_sets, MOST_SHARES if with_shares else 0)
            yield Labelled(
                corpus, np.array(labels, np.int32), texts[corpus.mention_records], entities, source, *shares
            )
            progress.update(len(labels))
    if not has_types:
        raise FgtError(f"The {role} data has no mention with a type. Give it at least one.")


def extract(
    batches: Iterable[Labelled], extractor: Extractor, config: ConfigDict, *, is_training: bool
) -> Examples:
    parts, tuned = [], extractor.encoder if config.encoder.learning_rate else None
    for batch in batches:
        features = extractor(batch.corpus, batch.folds if is_training else None, encode=not tuned)
        spans = tuned.spans(batch.corpus) if tuned else np.zeros(len(batch.labels), bool)
        facts = batch.labels, batch.texts, batch.entities, np.full(len(spans), batch.source, np.int16)
        columns = *features, spans, *facts, batch.taught, batch.shares
        parts.append([column[batch.labels >= 0] for column in columns])
    width = max(part[0].shape[1] for part in parts)
    for part in parts:
        if missing := width - part[0].shape[1]:  # A user's own group has as many slots as the batch needs.
            room = (0, 0), (0, missing)
            part[:2] = np.pad(part[0], room, constant_values=extractor.buckets), np.pad(part[1], room)
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def _shares(mentions: list[Record], label_sets: LabelSets, most: int) -> tuple[np.ndarray, np.ndarray]:
    """A teacher's. They count only while their likeliest type is the label, which someone may have edited."""
    taught, shares = np.full((len(mentions), most), -1, np.int32), np.zeros((len(mentions), most), np.float32)
    for number, mention in enumerate(mentions if most else ()):
        given = mention.get("shares")
        if isinstance(given, dict) and all(
            type(each) in (int, float) and each > 0 for each in given.values()
        ):
            names = sorted(given, key=given.__getitem__, reverse=True)[:most]
            if names and names[:1] == mention["labels"][-1:]:
                taught[number, : len(names)] = [
                    label_sets.setdefault((name,), len(label_sets)) for name in names
                ]
                shares[number, : len(names)] = [given[name] for name in names]
    return taught, shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-9)


def _entity_key(entity: object) -> int:
    return 0 if entity in (None, "") else zlib.crc32(str(entity).encode(errors="replace"))


def find_stops(label_sets: LabelSets, taxonomy: Taxonomy) -> tuple[str, ...]:
    """The types that have children, and at which some label set ends."""
    ends = {name for names in label_sets for name in taxonomy.deepest(names)}
    return tuple(sorted(ends & set(taxonomy.parents.values())))


def positive_columns(label_sets: LabelSets, taxonomy: Taxonomy, stops: tuple[str, ...]) -> np.ndarray:
    """`[label sets, positives]`: the labels, their ancestors and their stops. Unknown types are left out."""
    stop_columns = {name: len(taxonomy.names) + number for number, name in enumerate(stops)}
    columns = [
        sorted(taxonomy.index[name] for name in taxonomy.with_ancestors(names) if name in taxonomy.index)
        + sorted(stop_columns[name] for name in taxonomy.deepest(names) if name in stop_columns)
        for names in label_sets
    ]
    return pad([*columns, [-1]])
