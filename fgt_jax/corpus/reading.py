"""Checked records from files or from Python."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import batched, chain, groupby
from pathlib import Path
from typing import Any

from fgt_jax.corpus.chunks import Chunk, as_chunks, placed, split_file
from fgt_jax.corpus.formats import BATCH, Checked, Values, uniform
from fgt_jax.corpus.formats.frames import read_frame
from fgt_jax.corpus.offsets import shifted_mentions
from fgt_jax.corpus.options import ReadOptions, Tally, report
from fgt_jax.corpus.records import Need, Record, check_record
from fgt_jax.corpus.shapes import to_record
from fgt_jax.corpus.tfds import is_data_source, split_data_source, split_named
from fgt_jax.corpus.type_map import TypeMap
from fgt_jax.errors import FgtError
from fgt_jax.files import common_folder, expand, is_tfds

Data = Any  # Whatever `read` takes.
SHIFTED = "Mentions that start or end inside a word, as when offsets count tokens or the text was edited"


@dataclass(frozen=True)
class Source:
    """Data and the way to read it. Iterate over it for records, or pass it wherever data goes."""

    data: Data
    options: ReadOptions = field(default_factory=ReadOptions)
    # What a text file's name is given from. By default, the folder that holds them all.
    root: Path | None = None

    def __iter__(self) -> Iterator[Record]:
        return self.records("text")

    def records(self, need: Need) -> Iterator[Record]:
        def by_chunk() -> Iterator[list[Record]]:
            tally = Tally()
            for chunk in self.chunks(tally):
                yield read_chunk(chunk, self.options, need, tally).records
            report(tally)

        return chain.from_iterable(by_chunk())

    def located(
        self, tally: Tally, on_fault: Callable[[str], object] | None = None
    ) -> Iterator[tuple[str, Any, Record]]:
        """Each record, after the two parts of its place: the chunk's prefix and its number."""
        for chunk in self.chunks(tally):
            for place, record in read_chunk(chunk, self.options, "text", tally, on_fault):
                yield chunk.prefix, place, record

    def by_file(self) -> list["Source"]:
        names = [self.data] if _is_name(self.data) else self.data
        if not (isinstance(names, list | tuple) and all(map(_is_name, names))):
            return [self]
        paths = expand(names)
        root = self.root or common_folder(paths)
        return [Source(path, self.options, root) for path in paths]

    def chunks(self, tally: Tally) -> Iterator[Chunk]:
        data, options = self.data, self.options
        if isinstance(data, Mapping) and (
            hasattr(data, "num_rows") or any(map(is_data_source, data.values()))
        ):
            raise FgtError(f"This dataset has several splits. Give one of them: {', '.join(data)}.")
        if is_data_source(data):
            yield from split_data_source(data)
            return
        if (batches := read_frame(data, options)) is not None:
            yield from as_chunks("record ", batches, is_borrowed=True)
            return
        items = [data] if _is_name(data) or isinstance(data, dict) else data
        if not isinstance(items, Iterable):
            raise FgtError(f"{data!r:.40} is not data. Give file names, records or a table.")
        # A generator may be waiting for our answer, or may fill one dict again and again.
        size = BATCH if isinstance(items, list | tuple) else 1
        for are_names, run in groupby(enumerate(items, 1), lambda pair: _is_name(pair[1])):
            if are_names:
                yield from self._split_files(expand(name for _, name in run), tally)
            else:
                for batch in batched(run, size, strict=False):
                    yield Chunk(
                        "record ", partial(_copied, batch, options), 300 * len(batch), is_borrowed=True
                    )

    def _split_files(self, paths: list[Path], tally: Tally) -> Iterator[Chunk]:
        root = self.root or common_folder(paths)
        for path in paths:
            if is_tfds(path):
                # The type map applies when the prepared records are read.
                yield from split_named(path, partial(Source, options=replace(self.options, type_map=None)))
            else:
                yield from split_file(path, root, self.options, tally)


class Sound(Source):
    """Records that we made ourselves, and so need no check and no copy."""

    def chunks(self, tally: Tally) -> Iterator[Chunk]:
        batches = map(list, batched(self.data, BATCH, strict=False))
        return as_chunks("record ", (Checked(range(len(each)), each) for each in batches))


def _is_name(item: Any) -> bool:
    return type(item) is not dict and isinstance(item, str | os.PathLike)


def _copied(batch: tuple[tuple[int, Any], ...], options: ReadOptions) -> Values:
    places, values = zip(*batch, strict=True)
    return uniform.read_dicts(values, places, options) or batch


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
