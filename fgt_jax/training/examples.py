"""The mentions that have a type. Their features stay on disk, and a few numbers for each are in memory."""

import secrets
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm.auto import tqdm

from fgt_jax import hosts
from fgt_jax.caching import Cache
from fgt_jax.corpus.options import Tally, report
from fgt_jax.digests import code_digest, digest
from fgt_jax.errors import FgtError
from fgt_jax.features import Extractor
from fgt_jax.features.parsing import parser_digest
from fgt_jax.parallel import JOB_BYTES, in_processes, plan
from fgt_jax.training.parts import LabelSets, Part, number_sets
from fgt_jax.training.shards import Shard, open_shard, take_up, write_shard


class Features(NamedTuple):
    ids: np.ndarray  # [mentions, slots]: hashed feature ids
    values: np.ndarray  # [mentions, slots]
    taught: np.ndarray  # [mentions, shares]: as in `Labelled`
    shares: np.ndarray


class Examples:
    """`add` each source, and then `take` mentions by their numbers.

    Attributes:
        labels, texts, entities: as in `Labelled`, with one numbering of `label_sets`.
        counts: how often each hashed id occurs.
        used: the label sets of each source.
        source_ends: the number of the first mention after each source.
        spans: each mention's word pieces, if the encoder is to be tuned.
    """

    def __init__(
        self,
        extractor: Extractor,
        cache: Cache,
        *,
        is_training: bool,
        is_tuned: bool,
        workers: int | None = 1,
    ) -> None:
        self.label_sets, self.counts = LabelSets(), np.zeros(extractor.buckets + 1, np.int64)
        self.used: list[set[tuple[str, ...]]] = []
        self.source_ends: list[int] = []
        self.labels, self.texts, self.entities = np.zeros(0, np.int32), *np.zeros((2, 0), np.uint32)
        self.spans, self.slots, self.shares, self._checksum = np.zeros(0, object), 0, 0, 0
        self._shards: list[Shard] = []
        self._numbers: list[np.ndarray] = []  # For each shard with shares, our numbers for its label sets.
        self._bounds = [0]

        self._tuned, self._hold = extractor.encoder if is_tuned else None, cache.hold
        parser = extractor.parser and parser_digest(extractor.parser)
        self._settings = digest(code_digest(), extractor, parser, is_training, is_tuned)
        # Nothing shows that a user's function is the one that made a shard.
        self._folder = cache.own if extractor.own else cache.shards
        self._workers = 1 if extractor.own or extractor.encoder or extractor.parser else workers
        self._rank = hosts.rank() if _is_shared(self._folder) else hosts.Rank(0, 1)
        options = {"extractor": extractor, "is_training": is_training, "encode": not is_tuned}
        self._write = partial(_write_shards, partial(write_shard, drafts=cache.own, **options))  # type: ignore[arg-type]

    def __len__(self) -> int:
        return len(self.labels)

    def add(self, parts: Iterable[Part], role: str) -> None:
        files, spans = [], [self.spans]

        def missing() -> Iterator[tuple[Path, Part]]:
            for number, part in enumerate(parts):
                files.append(self._folder / f"{digest(self._settings, part.digest)}.shard")
                self._hold(files[-1])
                if self._tuned and part.labelled.label_sets:
                    spans.append(self._tuned.spans(part.labelled.corpus)[part.labelled.labels >= 0])
                if not take_up(files[-1]) and number % self._rank.total == self._rank.number:
                    yield files[-1], part

        with tqdm(
            desc=f"Reading {role} data", unit=" mentions", unit_scale=True, disable=None, delay=1
        ) as bar:
            for count in in_processes(self._write, *plan(missing(), lambda _: JOB_BYTES, self._workers)):
                bar.update(count)
        hosts.agree(digest([file.name for file in files]), f"the {role} data, the settings or the release")
        self.spans, before = np.concatenate(spans), len(self)
        self._join(files)
        if len(self) == before:
            raise no_types(role)

    def sources(self, numbers: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.source_ends, numbers, "right").astype(np.int16)

    def take(self, numbers: np.ndarray) -> Features:
        """Each run of numbers in a row is one read. A number of -1 gives a mention with no features."""
        rows = np.zeros((len(numbers), 2 * (self.slots + self.shares)), np.int32)
        whole, owners = _columns(rows, self.slots), np.searchsorted(self._bounds, numbers, "right") - 1
        firsts = np.flatnonzero((np.diff(numbers, prepend=-3) != 1) | (np.diff(owners, prepend=-2) != 0))
        runs = np.column_stack([firsts, np.append(firsts, len(numbers))[1:], owners[firsts], numbers[firsts]])
        for start, stop, owner, number in runs[runs[:, 2] >= 0].tolist():
            shard = self._shards[owner]
            is_full = (shard.slots, shard.shares) == (self.slots, self.shares)
            part = rows[start:stop] if is_full else np.empty((stop - start, shard.width), np.int32)
            shard.read_into(part, number - self._bounds[owner])
            if not is_full:  # A user's own group has as many slots as its part needs.
                for target, source in zip(whole, _columns(part, shard.slots), strict=True):
                    target[start:stop, : source.shape[1]] = source
            if shard.shares:
                whole.taught[start:stop] = self._numbers[owner][whole.taught[start:stop]]
        return whole

    def digest(self) -> str:
        facts = self.labels, self.texts, self.entities, self.source_ends, self.spans.tolist()
        return digest(*facts, list(self.label_sets), self._checksum)

    def _join(self, files: Sequence[Path]) -> None:
        facts, tally = [(self.labels, self.texts, self.entities)], Tally()
        self.used.append(set())
        for shard, summary in map(open_shard, files):
            labels, texts, entities, checksums = np.frombuffer(summary.facts, np.uint32).reshape(4, -1)
            numbers = number_sets(summary.label_sets, self.label_sets)
            facts.append((numbers[labels], texts, entities))
            np.add.at(self.counts, *np.frombuffer(summary.counts, np.int32).reshape(2, -1).astype(np.int64))
            self.used[-1].update(summary.label_sets)
            tally.update(summary.tally)
            self._checksum = zlib.crc32(checksums.tobytes(), self._checksum)
            self._shards.append(shard)
            self._numbers.append(numbers if shard.shares else np.zeros(0))
            self._bounds.append(self._bounds[-1] + len(labels))
            self.slots, self.shares = max(self.slots, shard.slots), max(self.shares, shard.shares)
        self.labels, self.texts, self.entities = map(np.concatenate, zip(*facts, strict=True))
        self.source_ends.append(len(self))
        report(tally)


def no_types(role: str) -> FgtError:
    return FgtError(f"The {role} data has no mention with a type. Give it at least one.")


def _columns(rows: np.ndarray, slots: int) -> Features:
    ids, values, taught, shares = np.split(rows, [slots, 2 * slots, slots + rows.shape[1] // 2], axis=1)
    return Features(ids, values.view(np.float32), taught, shares.view(np.float32))


def _write_shards(write: Callable[..., int], job: list[tuple[Path, Part]]) -> int:
    return sum(write(file, part.labelled) for file, part in job)


def _is_shared(folder: Path) -> bool:
    """Whether every process sees this folder, so that each need make only its part of the shards."""
    if hosts.rank().total == 1:
        return False
    mark = folder / f"{hosts.from_first(secrets.token_hex(8))}.mark"
    if is_first := not hosts.rank().number:
        mark.touch()
    hosts.wait_for_all()
    is_shared = all(hosts.from_all(mark.exists()))
    if is_first:
        mark.unlink()
    return is_shared
