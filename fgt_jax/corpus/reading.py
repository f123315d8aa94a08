"""Checked records from files or from Python."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any

from fgt_jax.corpus.chunks import Chunk, placed, split_file
from fgt_jax.corpus.formats import Checked
from fgt_jax.corpus.formats.frames import rows_of
from fgt_jax.corpus.offsets import shifted_mentions
from fgt_jax.corpus.options import ReadOptions, Tally, report
from fgt_jax.corpus.records import Need, Record, check_record
from fgt_jax.corpus.shapes import to_record
from fgt_jax.corpus.tfds import is_data_source, split_data_source, split_named
from fgt_jax.corpus.type_map import TypeMap
from fgt_jax.errors import FgtError
from fgt_jax.files import expand, is_tfds

Data = Any  # Whatever `read` takes.
SHIFTED = "Mentions that start or end inside a word, as when offsets count tokens or the text was edited"


@dataclass(frozen=True)
class Source:
    """Data and the way to read it. Iterate over it for records, or pass it wherever data goes."""

    data: Data
    options: ReadOptions = field(default_factory=ReadOptions)

    def __iter__(self) -> Iterator[Record]:
        return self.records("text")

    def records(self, need: Need) -> Iterator[Record]:
        def by_chunk() -> Iterator[list[Record]]:
            tally = Tally()
            for chunk in self.chunks(tally):
                yield read_chunk(chunk, self.options, need, tally).records
            report(tally)

        return chain.from_iterable(by_chunk())

    def by_file(self) -> list["Source"]:
        names = [self.data] if isinstance(self.data, str | os.PathLike) else self.data
        if isinstance(names, list | tuple) and all(isinstance(name, str | os.PathLike) for name in names):
            return [Source(path, self.options) for path in expand(names)]
        return [self]

    def chunks(self, tally: Tally) -> Iterator[Chunk]:
        data = self.data
        if isinstance(data, Mapping) and (
            hasattr(data, "num_rows") or any(map(is_data_source, data.values()))
        ):
            raise FgtError(f"This dataset has several splits. Give one of them: {', '.join(data)}.")
        if is_data_source(data):
            yield from split_data_source(data)
            return
        items = [data] if isinstance(data, str | os.PathLike | dict) else rows_of(data) or data
        if not isinstance(items, Iterable):
            raise FgtError(f"{data!r:.40} is not data. Give file names, records or a table.")
        for number, item in enumerate(items, 1):
            if isinstance(item, str | os.PathLike):
                for path in expand(item):
                    if is_tfds(path):
                        yield from split_named(path, self.options)
                    else:
                        yield from split_file(path, self.options, tally)
            else:
                yield Chunk("record ", partial(iter, [(number, item)]), 300, is_borrowed=True)


class Sound(Source):
    """Records that we made ourselves, and so need no check."""

    def chunks(self, tally: Tally) -> Iterator[Chunk]:
        return (Chunk("record ", partial(Checked, [0], [record]), 300) for record in self.data)


def read(data: Data, *, type_map: Any = None, **options: Any) -> Source:
    """Records from files, from dicts, from a pandas, Arrow or Hugging Face table, or from TFDS.

    Files are named by paths, folders, globs or comma-separated lists of them, and "-" is standard input.
    `tfds:NAME:SPLIT` may stand for a file; docs/tfds.md has the names.
    `type_map` is a `TypeMap`, or what one is made from. The other options are those of docs/formats.md.
    """
    if isinstance(data, Source) and not options and type_map is None:
        return data
    if type_map is not None and not isinstance(type_map, TypeMap):
        type_map = TypeMap(type_map)
    return Source(data, ReadOptions(type_map=type_map, **options))


def read_chunk(
    chunk: Chunk,
    options: ReadOptions,
    need: Need,
    tally: Tally,
    on_fault: Callable[[str], object] | None = None,
) -> Checked:
    """The records with their places. A fault is raised, skipped or given to `on_fault`."""
    try:
        values = chunk.parse()
    except FgtError as error:
        raise placed(chunk.prefix, error) from None
    if isinstance(values, Checked) and not options.type_map and (values.has_labels or need != "labels"):
        return values
    may_be_ours = not chunk.is_borrowed and (options.offsets is None or chunk.is_converted)
    places, records = [], []
    for place, value in values:
        try:
            if type(value) is FgtError:
                raise value
            if not (may_be_ours and type(value) is dict and "mentions" in value and _passes(value, need)):
                value = check_record(to_record(value, options, tally), need)
            if "text" in value and (shifted := shifted_mentions(value)):
                tally[SHIFTED] += len(shifted)
            if options.type_map:
                _map_types(value, options.type_map, tally)
        except FgtError as fault:
            refuse(f"{chunk.prefix}{place}: {fault}", options, tally, on_fault)
        else:
            places.append(place)
            records.append(value)
    return Checked(places, records)


def _passes(record: Record, need: Need) -> bool:
    try:
        check_record(record, need)
    except FgtError:
        return False
    return True


def refuse(
    message: str, options: ReadOptions, tally: Tally, on_fault: Callable[[str], object] | None = None
) -> None:
    if on_fault:
        on_fault(message)
    elif options.skip_faulty:
        tally["Faulty records skipped"] += 1
    else:
        raise FgtError(f"{message} (--skip_faulty leaves such records out.)") from None


def _map_types(record: Record, type_map: TypeMap, tally: Tally) -> None:
    for mention in record.get("mentions", ()):
        if "labels" in mention:
            mention["labels"] = type_map.apply(mention["labels"], tally)
            for key in ("scores", "shares"):  # They no longer pair with the labels.
                mention.pop(key, None)
