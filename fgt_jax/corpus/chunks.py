"""Telling a file's format, and cutting it into chunks that any process can parse."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import batched, chain
from pathlib import Path
from typing import IO, Any, NamedTuple

from fgt_jax.corpus.blocks import BLOCK_BYTES, MOST_BYTES, TOO_LONG, Block, blocks, read_head
from fgt_jax.corpus.formats import Values, conll, delimited, docbin, frames, in_batches, jsonl, nfgec, tables
from fgt_jax.corpus.formats.conll_layout import assume_layout, find_layout, is_short_prose
from fgt_jax.corpus.options import ReadOptions, Tally
from fgt_jax.corpus.tags import TagCodes
from fgt_jax.errors import FgtError
from fgt_jax.files import as_utf8, open_bytes, suffix

_MAGIC = {b"PAR1": "parquet", b"PK\3\4": "xlsx", b"x\x9c": "docbin"}
_SUFFIXES = {
    **dict.fromkeys([".conll", ".conllu", ".bio", ".iob", ".iob2", ".bioes"], "conll"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys([".csv", ".tsv"], "table"),
}


class Chunk(NamedTuple):
    """Some whole records of a file, or one from Python."""

    prefix: str  # What goes before a record's place in a message.
    parse: Callable[[], Values]
    size: int  # Roughly, in bytes.
    is_converted: bool = False  # Its reader has settled what the offsets count.
    is_borrowed: bool = False  # The caller's own objects, which must be copied.
    raw: bytes = b""  # The lines that `parse` will read, if they are not parsed yet.


def split_file(path: Path, root: Path, options: ReadOptions, tally: Tally) -> Iterator[Chunk]:
    """A plain text's record names its file from `root` down."""
    name, file = (
        ("<stdin>",) * 2 if str(path) == "-" else (str(path), Path(os.path.relpath(path, root)).as_posix())
    )
    try:
        with open_bytes(path) as stream:
            start = stream.peek(4)
            format = options.format or next(
                (kind for mark, kind in _MAGIC.items() if start.startswith(mark)), None
            )
            if format in _MAGIC.values():
                yield from _read_binary(stream, name, format, options, tally)
            else:
                yield from _split_text(as_utf8(stream, options.encoding), name, file, format, options, tally)
    except FgtError as error:
        raise placed(f"{name}:", error) from None


def placed(prefix: str, error: FgtError) -> FgtError:
    """A fault of a whole file, with the file's name. A line number joins the name with no space."""
    return FgtError(f"{prefix}{'' if re.match('[0-9]+: ', str(error)) else ' '}{error}")


def as_chunks(prefix: str, batches: Iterable[Values], **facts: Any) -> Iterator[Chunk]:
    """Of values that are parsed already."""
    return (Chunk(prefix, partial(_given, batch), BLOCK_BYTES, **facts) for batch in batches)


def _given(values: Values) -> Values:
    return values


def _read_binary(
    stream: IO[bytes], name: str, format: str | None, options: ReadOptions, tally: Tally
) -> Iterator[Chunk]:
    if format == "docbin":
        return as_chunks(f"{name}:document ", in_batches(docbin.read_docbin(stream)), is_converted=True)
    file = stream if stream.seekable() else io.BytesIO(stream.read())
    if format == "parquet":
        return as_chunks(f"{name}:row ", frames.read_parquet(file, options))
    return as_chunks(f"{name}:", tables.read_xlsx(file, options, tally), is_converted=True)


def _split_text(
    stream: IO[bytes], name: str, file: str, format: str | None, options: ReadOptions, tally: Tally
) -> Iterator[Chunk]:
    start, prefix = read_head(stream), f"{name}:"
    if 10 * start[:1000].count(0) > len(start[:1000]):
        raise FgtError(
            "the file is UTF-16, or in a format that we do not read. "
            "Pass --encoding=utf-16, or save it as UTF-8 text or .xlsx."
        )
    head = Block(start, range(1, 1)).text()
    if not head.strip() and len(head) < BLOCK_BYTES - 3:
        tally["Files with nothing in them"] += 1
        return
    format = format or _detect(head, suffix(name), options)
    parts = blocks(stream, start, sentences=format == "conll", verbatim=format in ("table", "text"))
    if format == "table":
        lines = chain.from_iterable(io.StringIO(block.text(), newline="") for block in parts)
        # A table of raw text may have one column that we know, which is too few to tell a table by.
        dialect = delimited.find_dialect(head) or delimited.find_dialect(head, least=1)
        dialect = dialect or delimited.Dialect("\t" if suffix(name) == ".tsv" else ",")
        batches = tables.read_table(delimited.read_rows(lines, dialect), options, tally)
        yield from as_chunks(prefix, batches, is_converted=True)
    elif format == "json":
        yield from as_chunks(prefix, jsonl.read_json("".join(map(Block.text, parts)), options))
    elif format == "text":
        for part in batched(parts, 10**6 // BLOCK_BYTES, strict=False) if options.in_parts else [parts]:
            yield from as_chunks(prefix, [[(1, {"file": file, "text": _whole(part)})]])
    else:
        read: Callable[[Block], Values] = nfgec.read_nfgec if format == "nfgec" else _read_lines
        if format == "jsonl":
            read = partial(jsonl.read_jsonl, keys=jsonl.find_keys(head, options))
        elif format == "conll":
            layout = find_layout(head, options.tag_column) or assume_layout(head)
            read = partial(conll.read_conll, layout=layout, codes=TagCodes(layout.prefixes))
        for block in parts:
            yield Chunk(prefix, partial(read, block), len(block.data), format == "conll", raw=block.data)


def _detect(head: str, extension: str, options: ReadOptions) -> str:
    if re.match(r'\s*\[\s*([{\]]|\[\s*")|\s*\{[^\r\n}]*(\r\n?|\n)[ \t]*"[^"]*"\s*:', head):
        return "json"
    if re.match(r'\s*(\{\s*["}]|\["[^\r\n]*\}\s*\])', head):
        return "jsonl"
    if delimited.find_dialect(head):
        return "table"
    lines = [line for line in head.splitlines()[:100] if line.strip()]
    rows = [row for row in map(nfgec.ROW.match, lines) if row and " " in row[3].strip()]
    if 2 * len(rows) >= len(lines) > 0:
        return "nfgec"
    if extension not in _SUFFIXES and options.tag_column is None and is_short_prose(lines):
        return "text"
    return "conll" if find_layout(head, options.tag_column) else _SUFFIXES.get(extension, "text")


def _whole(parts: Iterable[Block]) -> str:
    texts, size = [], 0
    for block in parts:
        if (size := size + len(block.data)) > MOST_BYTES:
            raise FgtError(f"{TOO_LONG} For a record a line, pass --format=lines.")
        texts.append(block.text())
    return "".join(texts)


def _read_lines(block: Block) -> Values:
    lines = enumerate(block.text().split("\n"), block.lines.start)
    return ((number, {"text": line}) for number, line in lines if line.strip())
