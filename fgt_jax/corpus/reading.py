"""Checked records from files or from Python."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from fgt_jax.corpus.conll import read_conll
from fgt_jax.corpus.jsonl import read_jsonl
from fgt_jax.corpus.records import Record, check_record
from fgt_jax.errors import FgtError
from fgt_jax.files import Files, PathLike, expand, open_text

Data = PathLike | Record | Iterable[PathLike | Record]

_CHUNK_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Chunk:
    """Some whole records of a file, not yet parsed. It can be sent to another process."""

    parse: Callable[[], Iterable[tuple[int, Any]]]
    place: str

    def records(self, *, labelled: bool = False) -> Iterator[Record]:
        return _checked(self.parse(), self.place, labelled)


def read(data: Data, *, labelled: bool = False) -> Iterator[Record]:
    """Stream the records of files (paths, globs, comma-separated lists), or check records already made."""
    items = [data] if isinstance(data, str | os.PathLike | dict) else data
    for number, item in enumerate(items, 1):
        if isinstance(item, str | os.PathLike):
            for chunk in split(item):
                yield from chunk.records(labelled=labelled)
        else:
            for record in _checked([(number, item)], "record ", labelled):
                # A copy, so that whoever reads may write on the record and its mentions.
                yield {**record, "mentions": [dict(mention) for mention in record["mentions"]]}


def split(files: Files) -> Iterator[Chunk]:
    return (chunk for path in expand(files) for chunk in _split_file(path))


def _split_file(path: Path) -> Iterator[Chunk]:
    with open_text(path) as file:
        number, text = 1, file.read(_CHUNK_CHARACTERS)
        is_json = re.match(r"\s*\{.*:", text)
        while text:
            rest = [file.readline()]
            while not is_json and rest[-1] and (len(rest) < 2 or rest[-1].strip()):
                rest.append(file.readline())
            text += "".join(rest)
            yield Chunk(partial(read_jsonl if is_json else read_conll, text, str(path), number), f"{path}:")
            number, text = number + text.count("\n"), file.read(_CHUNK_CHARACTERS)


def _checked(values: Iterable[tuple[int, Any]], place: str, labelled: bool) -> Iterator[Record]:
    for number, value in values:
        try:
            yield check_record(value, labelled=labelled)
        except FgtError as error:
            raise FgtError(f"{place}{number}: {error}") from None
