"""Cutting a text file into runs of whole lines."""

import codecs
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np

from fgt_jax.errors import FgtError

MOST_BYTES = 100_000_000
TOO_LONG = f"a record is longer than {MOST_BYTES // 10**6} MB. Split it, or check the file's line ends."
BLOCK_BYTES = (
    24_000  # What one block turns into fits the processor's cache. A megabyte is three times as slow.
)


class Block(NamedTuple):
    data: bytes  # UTF-8, not yet checked.
    lines: range  # Their numbers.

    def text(self) -> str:
        try:
            return self.data.decode()
        except UnicodeDecodeError as error:
            line = self.lines.start + _with_newlines(self.data[: error.start]).count(b"\n")
            raise FgtError(
                f"{line}: the text is not UTF-8. Save the file as UTF-8, or name its encoding, "
                "as in --encoding=cp1252."
            ) from None


def read_head(stream: IO[bytes]) -> bytes:
    return _read(stream, 1).removeprefix(codecs.BOM_UTF8)


def blocks(
    stream: IO[bytes], data: bytes, *, sentences: bool = False, verbatim: bool = False
) -> Iterator[Block]:
    """From the head on. Line ends become "\\n" unless `verbatim`; `sentences` cuts only at blank lines."""
    first = 1
    while data:
        if sentences:
            data += _to_blank_line(stream, first)
        plain = _with_newlines(data)
        lines = range(first, first + _count_newlines(plain) + (not plain.endswith(b"\n")))
        yield Block(data if verbatim else plain, lines)
        first = lines.stop
        data = _read(stream, first)


def _read(stream: IO[bytes], first: int) -> bytes:
    data, rest = stream.read(BLOCK_BYTES), stream.readline(MOST_BYTES + 1)
    if len(rest) > MOST_BYTES:
        raise FgtError(f"{first + data.count(10)}: {TOO_LONG}")
    return data + rest


def _to_blank_line(stream: IO[bytes], first: int) -> bytearray:
    rest = bytearray()
    while line := stream.readline(MOST_BYTES + 1):
        rest += line
        if len(rest) > MOST_BYTES:
            raise FgtError(f"{first}: from about here, {TOO_LONG}")
        if not line.strip(b" \t\r\n"):
            break
    return rest


def _count_newlines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == 10))  # Quicker than `bytes.count`.


def _with_newlines(data: bytes) -> bytes:
    if b"\r" not in data:
        return data
    data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n")
    return data.replace(b"\r", b"\n")
