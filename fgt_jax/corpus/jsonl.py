"""JSON Lines, in and out."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from fgt_jax.corpus.records import Record
from fgt_jax.errors import FgtError


def read_jsonl(text: str, name: str, first: int) -> Iterator[tuple[int, Any]]:
    """Each value, with its line number."""
    decode = msgspec.json.Decoder().decode
    for number, line in enumerate(text.split("\n"), first):
        if line and not line.isspace():
            try:
                yield number, decode(line)
            except msgspec.DecodeError as error:
                raise FgtError(f"{name}:{number}: {error}. Put one whole JSON record on each line.") from None


def encode_jsonl(records: Iterable[Record]) -> bytes:
    return msgspec.json.Encoder().encode_lines(records)
