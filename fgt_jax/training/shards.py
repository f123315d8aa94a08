"""A part's features as a file: two sizes, a summary, and then a row of 32-bit numbers for each mention."""

import os
import secrets
import struct
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from fgt_jax.errors import FgtError
from fgt_jax.features import Extractor
from fgt_jax.features.hashing import scramble
from fgt_jax.training.parts import Labelled

_SIZES = struct.Struct("<QQ")  # Where the rows start, and where the file ends.


class Summary(msgspec.Struct):
    """What a run needs of every shard before its first step."""

    label_sets: list[tuple[str, ...]]
    tally: dict[str, int]
    slots: int
    shares: int  # The places for a teacher's, or 0 if no mention has any.
    facts: bytes  # [4, mentions]: the labels, texts and entities of `Labelled`, and a checksum of each row
    counts: bytes  # [2, distinct ids]: each id, and how often it occurs


class Shard(NamedTuple):
    """A row is a mention's ids, values, taught label sets and shares."""

    file: str
    offset: int
    slots: int
    shares: int

    @property
    def width(self) -> int:
        return 2 * (self.slots + self.shares)

    def read_into(self, rows: np.ndarray, first: int) -> None:
        with open(self.file, "rb", 0) as file:  # noqa: PTH123 (a pass opens a million, and pathlib is slow)
            file.seek(self.offset + 4 * self.width * first)
            if file.readinto(rows.data) != rows.nbytes:
                raise FgtError(f"{self.file}: the cache was cut short in mid-run. Run the command again.")


def write_shard(
    file: Path, batch: Labelled, *, drafts: Path, extractor: Extractor, is_training: bool, encode: bool
) -> int:
    """Only the mentions that have a type. Returns their number."""
    is_typed, ids, values = batch.labels >= 0, *np.zeros((2, len(batch.labels), 0), np.int32)
    if is_typed.any():
        ids, values = extractor(batch.corpus, batch.folds if is_training else None, encode=encode)
    taught: Any = (batch.taught, batch.shares) if batch.shares.any() else ()
    rows = np.empty((len(ids), 2 * ids.shape[1] + sum(each.shape[1] for each in taught)), np.int32)
    np.concatenate([each.view(np.int32) for each in (ids, values, *taught)], axis=1, out=rows)
    checksums = np.einsum(
        "mw,w->m", rows, scramble(np.arange(rows.shape[1], dtype=np.uint32)).view(np.int32) | 1
    )
    facts = np.array([each.view(np.int32) for each in (batch.labels, batch.texts, batch.entities, checksums)])
    if not is_typed.all():
        rows, facts, ids = rows[is_typed], facts[:, is_typed], ids[is_typed]
    summary = Summary(
        *(batch.label_sets, batch.tally, ids.shape[1], batch.shares.shape[1] * bool(taught)),
        *(facts.tobytes(), np.array(np.unique_counts(ids.ravel("K")), np.int32).tobytes()),
    )
    head, draft = msgspec.msgpack.encode(summary), drafts / secrets.token_hex(8)
    try:
        with draft.open("wb") as stream:
            start = _SIZES.size + len(head)
            stream.writelines([_SIZES.pack(start, start + rows.nbytes), head, rows.ravel().data])
        draft.replace(file)
    except OSError as error:
        raise FgtError(
            f"{file.parent}: the features could not be written ({error.strerror}). Free some space, perhaps "
            "with `fgt cache --clear`, or set FGT_CACHE to a folder on a larger disk."
        ) from None
    return len(rows)


def take_up(file: Path) -> bool:
    """Whether the shard is there and whole. If so, it now counts as just used."""
    try:
        os.utime(file)
        with file.open("rb") as stream:
            return _SIZES.unpack(stream.read(_SIZES.size))[1] == file.stat().st_size
    except OSError, struct.error:
        return False


def open_shard(file: Path) -> tuple[Shard, Summary]:
    try:
        with file.open("rb") as stream:
            offset, _ = _SIZES.unpack(stream.read(_SIZES.size))
            summary = msgspec.msgpack.decode(stream.read(offset - _SIZES.size), type=Summary)
    except msgspec.DecodeError:
        raise FgtError(f"{file}: the cache is damaged. Run `fgt cache --clear`, and start again.") from None
    return Shard(str(file), offset, summary.slots, summary.shares), summary
