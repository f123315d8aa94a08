"""JSON Lines, in and out."""

from collections.abc import Iterable, Iterator
from typing import IO, Any

import msgspec

from fgt_jax.corpus.records import Record, in_batches
from fgt_jax.errors import FgtError


def read_jsonl(lines: Iterable[str], name: str) -> Iterator[tuple[int, Any]]:
    """Each value, with its line number."""
    decode = msgspec.json.Decoder().decode
    for number, line in enumerate(lines, 1):
        if not line.isspace():
            try:
                yield number, decode(line)
            except msgspec.DecodeError as error:
                raise FgtError(f"{name}:{number}: {error}. Put one whole JSON record on each line.") from None


def write_jsonl(records: Iterable[Record], stream: IO[bytes]) -> None:
    encode = msgspec.json.Encoder().encode_lines
    for batch in in_batches(records):
        stream.write(encode(batch))
