"""Checked records from files or from Python."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from fgt_jax.corpus.conll import read_conll
from fgt_jax.corpus.jsonl import read_jsonl
from fgt_jax.corpus.records import Record, check_record
from fgt_jax.errors import FgtError
from fgt_jax.files import PathLike, expand, read_lines

Data = PathLike | Record | Iterable[PathLike | Record]


def read(data: Data, *, labelled: bool = False) -> Iterator[Record]:
    """Stream the records of files (paths, globs, comma-separated lists), or check records already made."""
    items = [data] if isinstance(data, str | os.PathLike | dict) else data
    for number, item in enumerate(items, 1):
        if isinstance(item, str | os.PathLike):
            for path in expand(item):
                yield from _checked(_read_file(path), f"{path}:", labelled)
        else:
            yield from _checked([(number, item)], "record ", labelled)


def _read_file(path: Path) -> Iterator[tuple[int, Any]]:
    lines = read_lines(path)
    start = []
    for line in lines:
        start.append(line)
        if line.strip():
            break
    is_json = "".join(start).lstrip().startswith("{") and ":" in start[-1]
    return (read_jsonl if is_json else read_conll)(chain(start, lines), str(path))


def _checked(values: Iterable[tuple[int, Any]], place: str, labelled: bool) -> Iterator[Record]:
    for number, value in values:
        try:
            yield check_record(value, labelled=labelled)
        except FgtError as error:
            raise FgtError(f"{place}{number}: {error}") from None
