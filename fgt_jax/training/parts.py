"""Labelled data in parts of about a megabyte, each known by its content before it is parsed."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from fgt_jax.corpus import Corpus, Data, Record, in_batches, read
from fgt_jax.corpus.chunks import Chunk
from fgt_jax.corpus.options import ReadOptions, Tally, report
from fgt_jax.corpus.reading import read_chunk
from fgt_jax.digests import digest
from fgt_jax.features.hashing import SliceHasher, scramble
from fgt_jax.features.tokens import FOLDS
from fgt_jax.files import suffix
from fgt_jax.parallel import JOB_BYTES, in_jobs

LabelSets = dict[tuple[str, ...], int]
MOST_SHARES = 8


class Labelled(NamedTuple):
    """A batch of records."""

    corpus: Corpus
    label_sets: list[tuple[str, ...]]
    labels: np.ndarray  # [mentions]: an index into the label sets, or -1 for a mention with no type
    texts: np.ndarray  # [mentions]: equal for mentions in equal texts
    entities: np.ndarray  # [mentions]: equal for mentions of one entity, and 0 where none is named
    taught: np.ndarray  # [mentions, shares]: the label set of each type that a teacher gave a share, or -1
    shares: np.ndarray  # [mentions, shares]
    tally: Tally  # What reading left out.

    @property
    def folds(self) -> np.ndarray:
        return scramble(~np.where(self.entities != 0, self.entities, self.texts)) % FOLDS + 1


@dataclass
class Part:
    digest: str
    parse: Callable[[], Labelled]

    @cached_property
    def labelled(self) -> Labelled:
        return self.parse()


def read_parts(data: Data, *, with_shares: bool = False, size: int = JOB_BYTES) -> Iterator[Part]:
    source, tally, most = read(data), Tally(), MOST_SHARES * with_shares
    so_far, file = digest(source.options, most), None
    for is_raw, chunks in groupby(source.chunks(tally), lambda chunk: bool(chunk.raw)):
        if is_raw:
            for job in in_jobs(chunks, lambda chunk: chunk.size, size):
                # A file's name and first lines settle how the rest is read, so all that came before counts.
                for chunk in job:
                    so_far = digest(so_far, chunk.raw, chunk.prefix != file and suffix(chunk.prefix[:-1]))
                    file = chunk.prefix
                yield Part(so_far, partial(_parse, job, source.options, most))
        else:
            for batch in in_batches(_records(chunks, source.options, tally), size // 2):
                labelled = _lay_out(batch, most, Tally())
                yield Part(digest(labelled), partial(Labelled._make, labelled))
    report(tally)


def number_sets(names: Iterable[tuple[str, ...]], label_sets: LabelSets) -> np.ndarray:
    """The number of each in `label_sets`, which new ones join. A last -1 serves the index -1."""
    return np.array([*(label_sets.setdefault(each, len(label_sets)) for each in names), -1], np.int32)


def _records(chunks: Iterable[Chunk], options: ReadOptions, tally: Tally) -> Iterator[Record]:
    for chunk in chunks:
        yield from read_chunk(chunk, options, "labels", tally).records


def _parse(chunks: list[Chunk], options: ReadOptions, most_shares: int) -> Labelled:
    return _lay_out(_records(chunks, options, tally := Tally()), most_shares, tally)


def _lay_out(records: Iterable[Record], most_shares: int, tally: Tally) -> Labelled:
    mentions: list[Record] = []

    def visit() -> Iterator[Record]:
        for record in records:
            mentions.extend(record["mentions"])
            yield record

    corpus, label_sets = Corpus.from_records(visit()), LabelSets()
    written = (tuple(mention["labels"]) for mention in mentions)
    labels = [label_sets.setdefault(names, len(label_sets)) if names else -1 for names in written]
    texts = SliceHasher(corpus.points)(corpus.record_starts[:-1], corpus.record_starts[1:])
    entities = np.array([_entity_key(mention.get("entity")) for mention in mentions], np.uint32)
    taught, shares = _shares(mentions, label_sets, most_shares)
    facts = np.array(labels, np.int32), texts[corpus.mention_records], entities, taught, shares
    return Labelled(corpus, list(label_sets), *facts, tally)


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
