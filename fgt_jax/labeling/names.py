"""A user's table of names and their types: seeds, or the titles of entities."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from fgt_jax.corpus.blocks import Block, blocks, read_head
from fgt_jax.corpus.chunks import placed
from fgt_jax.corpus.formats import delimited, tables
from fgt_jax.corpus.formats.uniform import labels_in
from fgt_jax.corpus.options import ReadOptions, Tally, report
from fgt_jax.corpus.records import LABEL_KEYS
from fgt_jax.corpus.shapes import field_name
from fgt_jax.errors import FgtError
from fgt_jax.files import PathLike, as_utf8, expand, open_bytes

Names = PathLike | Mapping[str, Iterable[str]]  # A table, or each type's names.

_COLUMNS = {
    "name": ("name", "names", "title", "seed", "alias", "term", "mention", "text", "entity"),
    "type": (*LABEL_KEYS, "classes", "categories"),
    "entity": ("entity", "entity_id", "qid"),
}
_HEADER = "Start the table with a header: type, name and, if you like, entity."


class Entry(NamedTuple):
    name: str
    types: tuple[str, ...]
    entity: str = ""


def read_names(names: Names, options: ReadOptions) -> Iterator[Entry]:
    """The rows, with `options.type_map` applied. A row that the map leaves with no type has none."""
    entries: Iterable[Entry]
    if isinstance(names, str | os.PathLike):
        entries = chain.from_iterable(_read_file(path, options) for path in expand(names))
    elif isinstance(names, Mapping) and not any(isinstance(each, str) for each in names.values()):
        entries = (
            Entry(str(name).strip(), (kind,))
            for kind, each in names.items()
            for name in each
            if str(name).strip()
        )
    else:
        raise FgtError(f'{names!r:.40} is not a table of names. Give a file, or {{"type": ["name", ...]}}.')
    tally, has_type = Tally(), False
    for entry in entries:
        if options.type_map:
            entry = entry._replace(types=tuple(options.type_map.apply(list(entry.types), tally)))
        has_type = has_type or bool(entry.types)
        yield entry
    report(tally)
    if not has_type:
        raise FgtError(f"{names!s:.200}: the table gives no name a type. Check it, and any --type_map.")


def _read_file(path: Path, options: ReadOptions) -> Iterator[Entry]:
    try:
        with open_bytes(path) as stream:
            if stream.peek(4).startswith(b"PK\3\4"):
                for sheet in tables.read_sheets(io.BytesIO(stream.read())).values():
                    yield from _entries(enumerate(sheet, 1), options)
                return
            text = as_utf8(stream, options.encoding)
            start = read_head(text)
            head = Block(start, range(1, 1)).text()
            lines = chain.from_iterable(io.StringIO(block.text()) for block in blocks(text, start))
            first = next((line for line in head.splitlines() if line.strip() and line[0] != "#"), "")
            by_first_row = delimited.Dialect(next(filter(first.__contains__, "\t;|"), ","), first)
            dialect = delimited.find_dialect(head, _columns) or by_first_row
            yield from _entries(delimited.read_rows(lines, dialect), options)
    except FgtError as error:
        raise FgtError(str(placed(f"{path}:", error)).replace("--encoding", "--table_encoding")) from None


def _columns(row: Sequence[Any]) -> dict[str, int]:
    titles = [field_name(cell) for cell in row]
    found: dict[str, int] = {}
    for name, aliases in _COLUMNS.items():
        places = (titles.index(alias) for alias in aliases if alias in titles)
        if (place := next((place for place in places if place not in found.values()), None)) is not None:
            found[name] = place
    return found if {"name", "type"} <= found.keys() else {}


def _entries(rows: tables.Rows, options: ReadOptions) -> Iterator[Entry]:
    stripped = ((place, ["" if cell is None else str(cell).strip() for cell in row]) for place, row in rows)
    filled = ((place, row) for place, row in stripped if any(row) and not _is_comment(row))
    top = list(islice(filled, 1000))
    at = next((n for n, (_, row) in enumerate(top[: tables.TITLE_ROWS]) if _columns(row)), None)
    header = [] if at is None else top[at][1]
    columns = _columns(header) or (_guess_columns(top) if top else {})
    width = len(header) or len(columns)
    for place, row in chain(top if at is None else top[at + 1 :], filled):
        if row == header:  # Joined files repeat it.
            continue
        cells = {name: row[column] if column < len(row) else "" for name, column in columns.items()}
        if any(row[width:]):
            raise FgtError(
                f"{place}: the row has too many cells. Put quotes round one that holds the delimiter."
            )
        if not (cells["name"] and cells["type"]):
            raise FgtError(f"{place}: the row lacks its name or its type. Fill both in, or delete the row.")
        try:
            yield Entry(
                cells["name"], labels_in(cells["type"], options.label_separator), cells.get("entity", "")
            )
        except FgtError as error:
            raise FgtError(f"{place}: {error}") from None


def _is_comment(row: list[str]) -> bool:
    return row[0].startswith("# ") or (row[0].startswith("#") and not any(row[1:]))


def _guess_columns(rows: list[tuple[Any, list[str]]]) -> dict[str, int]:
    """With no header, the types are the column of paths, or the one whose cells repeat far more."""
    width = max(max(n for n, cell in enumerate(row, 1) if cell) for _, row in rows[:3])
    if width in (2, 3):
        cells = [[row[n] for _, row in rows if len(row) > n] for n in (0, 1)]
        for kind, name in ((0, 1), (1, 0)):
            are_paths = all(cell.startswith("/") for cell in cells[kind]) and cells[name][0][:1] != "/"
            if are_paths or 2 * len(set(cells[kind])) <= len(set(cells[name])):
                return {"type": kind, "name": name} | ({"entity": 2} if width == 3 else {})
    raise FgtError(f"{rows[0][0]}: there is no telling which column holds the types. {_HEADER}")
