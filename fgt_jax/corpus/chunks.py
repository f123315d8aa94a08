"""Telling a file's format, and cutting it into chunks that any process can parse."""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO

from fgt_jax.corpus.formats import Values, conll, docbin, frames, jsonl, nfgec, tables
from fgt_jax.corpus.options import ReadOptions, Tally
from fgt_jax.corpus.records import MOST_CHARACTERS
from fgt_jax.errors import FgtError
from fgt_jax.files import as_text, check_text, open_bytes, suffix

_CHUNK_CHARACTERS = 1_000_000
_CHUNK_RECORDS = 2000
_MAGIC = {b"PAR1": "parquet", b"PK\3\4": "xlsx", b"x\x9c": "docbin"}
_SUFFIXES = {
    **dict.fromkeys([".conll", ".conllu", ".bio", ".iob", ".iob2", ".bioes"], "conll"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys([".csv", ".tsv"], "table"),
}
_TOO_LONG = (
    f"a record is longer than {MOST_CHARACTERS:,} characters. Split it, or check the file's line ends."
)


@dataclass(frozen=True)
class Chunk:
    """Some whole records of a file, or one from Python."""

    prefix: str  # What goes before a record's place in a message.
    parse: Callable[[], Values]
    is_sound: bool = False  # Its reader makes only records that pass the check.
    is_converted: bool = False  # Its reader has applied the options already.
    is_borrowed: bool = False  # The caller's own objects, which must be copied.


def split_file(path: Path, options: ReadOptions, tally: Tally) -> Iterator[Chunk]:
    name = "<stdin>" if str(path) == "-" else str(path)
    try:
        with open_bytes(path) as stream:
            start = stream.peek(4)
            format = options.format or next(
                (kind for mark, kind in _MAGIC.items() if start.startswith(mark)), None
            )
            if format in _MAGIC.values():
                yield from _listed(f"{name}:", _read_binary(stream, format, options, tally), format == "xlsx")
            else:
                with as_text(stream, options.encoding) as file:
                    yield from _split_text(file, name, format, options, tally)
    except UnicodeError as error:
        raise FgtError(f"{name}: the file is not in that encoding ({error}). Correct --encoding.") from None
    except FgtError as error:
        # A message that starts with a line number joins the name with no space.
        raise FgtError(f"{name}:{'' if re.match(r'[0-9]+: ', str(error)) else ' '}{error}") from None


def _read_binary(stream: IO[bytes], format: str | None, options: ReadOptions, tally: Tally) -> Values:
    if format == "docbin":
        return docbin.read_docbin(stream)
    file = stream if stream.seekable() else io.BytesIO(stream.read())
    return frames.read_parquet(file) if format == "parquet" else tables.read_xlsx(file, options, tally)


def _split_text(
    file: IO[str], name: str, format: str | None, options: ReadOptions, tally: Tally
) -> Iterator[Chunk]:
    head, prefix = _read_block(file, 1), f"{name}:"
    if "\0" in head[:1000]:
        raise FgtError("the file is not text, or is UTF-16. Save it as UTF-8, or pass --encoding=utf-16-le.")
    if not head.strip() and len(head) < _CHUNK_CHARACTERS:
        tally["Files with nothing in them"] += 1
        return
    format = format or _detect(head, suffix(name), options)
    blocks = _blocks(file, head, at_blank_lines=format == "conll")
    if format == "table":
        lines = chain.from_iterable(io.StringIO(text, newline="") for text, _ in blocks)
        delimiter = tables.find_delimiter(head) or ("\t" if suffix(name) == ".tsv" else ",")
        yield from _listed(prefix, tables.read_csv(lines, delimiter, options, tally), True)
    elif format == "json":
        yield from _listed(prefix, jsonl.read_json("".join(_with_newlines(text) for text, _ in blocks)))
    elif format == "text":
        whole = "".join(text for text, _ in islice(blocks, MOST_CHARACTERS // _CHUNK_CHARACTERS + 1))
        if len(whole) > MOST_CHARACTERS:
            raise FgtError(f"{_TOO_LONG} For a record a line, pass --format=lines.")
        yield from _listed(prefix, [(1, {"file": Path(name).name, "text": whole})])
    else:
        read: Callable[[str, int], Values] = _LINE_READERS.get(format, _read_lines)
        if format == "conll":
            layout = conll.find_layout(head + "\n", options.tag_column) or conll.Layout(
                "\t" in head, 2, 0, -1, None
            )
            read = partial(conll.read_conll, layout=layout)
        for text, first in blocks:
            yield Chunk(prefix, partial(read, _with_newlines(text), first), is_sound=format == "conll")


def _detect(head: str, extension: str, options: ReadOptions) -> str:
    if re.match(r'\s*\[\s*([{\]]|\[\s*")|\s*\{[^\r\n}]*(\r\n?|\n)[ \t]*"[^"]*"\s*:', head):
        return "json"
    if re.match(r'\s*(\{\s*["}]|\["[^\r\n]*\}\s*\])', head):
        return "jsonl"
    if tables.find_delimiter(head):
        return "table"
    lines = [line for line in head[:50_000].splitlines() if line.strip()]
    rows = [row for row in map(nfgec.ROW.match, lines) if row and " " in row[3].strip()]
    if 2 * len(rows) >= len(lines) > 0:
        return "nfgec"
    return "conll" if conll.find_layout(head + "\n", options.tag_column) else _SUFFIXES.get(extension, "text")


def _read_block(file: IO[str], first: int) -> str:
    text = file.read(_CHUNK_CHARACTERS)
    rest = file.readline(MOST_CHARACTERS + 1)
    if len(rest) > MOST_CHARACTERS:
        raise FgtError(f"{first + _count_lines(text)}: {_TOO_LONG}")
    return check_text(text + rest, first)


def _blocks(file: IO[str], text: str, *, at_blank_lines: bool) -> Iterator[tuple[str, int]]:
    """Runs of whole lines or whole sentences, each with the number of its first line."""
    first = 1
    while text:
        if at_blank_lines:
            rest, size = [], 0
            while line := file.readline(MOST_CHARACTERS):
                rest.append(line)
                if (size := size + len(line)) > MOST_CHARACTERS:
                    raise FgtError(f"{first + _count_lines(text)}: {_TOO_LONG}")
                if not line.strip(" \t\r\n"):
                    break
            text += check_text("".join(rest), first + _count_lines(text))
        yield text, first
        first += _count_lines(text)
        text = _read_block(file, first)


def _with_newlines(text: str) -> str:
    return re.sub("\r\r?\n|\r", "\n", text) if "\r" in text else text


def _count_lines(text: str) -> int:
    return _with_newlines(text).count("\n")


def _listed(prefix: str, values: Values, is_converted: bool = False) -> Iterator[Chunk]:
    values = iter(values)
    while part := list(islice(values, _CHUNK_RECORDS)):
        yield Chunk(prefix, partial(iter, part), is_converted=is_converted)


def _read_lines(text: str, first: int) -> Values:
    return ((number, {"text": line}) for number, line in enumerate(text.split("\n"), first) if line.strip())


_LINE_READERS = {"jsonl": jsonl.read_jsonl, "nfgec": nfgec.read_nfgec}
