"""Typed tables: Parquet files, and pandas, Arrow and Hugging Face tables in memory."""

import json
from collections.abc import Iterable, Iterator
from typing import IO, Any

from fgt_jax.corpus.formats import Output, Values, uniform
from fgt_jax.corpus.formats.tables import known_columns
from fgt_jax.corpus.options import ReadOptions
from fgt_jax.corpus.records import Record
from fgt_jax.corpus.shapes import MENTION_LISTS, NAMES, field_name
from fgt_jax.errors import FgtError, needing_extra

type Columns = dict[Any, list[Any]]

_ROWS = 200
_PLACES = (*NAMES["start"], *NAMES["end"], "mention")


def read_frame(table: Any, options: ReadOptions) -> Iterator[Values] | None:
    """Its rows in batches, or None if this is not a table. None of the libraries is imported."""
    if hasattr(table, "features") and hasattr(table, "with_format"):
        features = table.features.to_dict() if table.features else {}
        return _read(table.with_format(None).iter(_ROWS), features, options)
    if hasattr(table, "schema") and hasattr(table, "to_pylist"):
        batches = table.to_batches(_ROWS) if hasattr(table, "to_batches") else [table]
        return _read_arrow(batches, table.schema, options)
    if hasattr(table, "itertuples"):
        return _read(_pandas_batches(table), {}, options)
    return None


def read_parquet(stream: IO[bytes], options: ReadOptions) -> Iterator[Values]:
    with needing_extra("tables"):
        import pyarrow.parquet
    try:
        file = pyarrow.parquet.ParquetFile(stream)
        yield from _read_arrow(file.iter_batches(_ROWS), file.schema_arrow, options)
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise FgtError(f"the Parquet file is damaged or cut short ({error!s:.80}). Fetch it again.") from None


def write_parquet(output: Output, records: Iterable[Record]) -> None:
    """A record a row. A column's type depends on all its values, so the rows are gathered first."""
    with needing_extra("tables"):
        import pyarrow as arrow
        from pyarrow import parquet
    rows, columns = list(records), {}
    try:
        for key in dict.fromkeys(key for row in rows for key in row):
            columns[key] = arrow.array([row.get(key) for row in rows])
        key = "a column"
        buffer = arrow.BufferOutputStream()
        parquet.write_table(arrow.table(columns), buffer)
    except (arrow.ArrowException, OverflowError) as error:
        raise FgtError(
            f"Parquet cannot hold the values of {key!r} ({error!s:.120}). Write .jsonl instead."
        ) from None
    output.stream.write(buffer.getvalue())


def _pandas_batches(table: Any) -> Iterator[Columns]:
    whole = {
        title: cells.astype(object).where(cells.notna(), None).tolist() for title, cells in table.items()
    }
    for start in range(0, len(table), _ROWS):
        yield {title: cells[start : start + _ROWS] for title, cells in whole.items()}


def _read_arrow(batches: Iterable[Any], schema: Any, options: ReadOptions) -> Iterator[Values]:
    features = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features")
    return _read((batch.to_pydict() for batch in batches), features, options)


def _read(batches: Iterable[Columns], features: Any, options: ReadOptions) -> Iterator[Values]:
    places, has_classes = range(1, 1), "ClassLabel" in str(features)
    for columns in batches:
        places = range(places.stop, places.stop + len(next(iter(columns.values()), ())))
        if not has_classes and (checked := uniform.read_columns(columns, places, options, join=False)):
            yield checked
            continue
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        checked = None if has_classes else uniform.read_dicts(rows, places, options)
        yield checked or list(zip(places, _named(_records(rows, features), list(columns)), strict=True))


def _named(records: Iterable[Record], titles: list[Any]) -> Iterator[Record]:
    """As in a CSV file, a column such as "Entity" holds the mentions, though they have no types."""
    is_flat = set(map(field_name, titles)).isdisjoint((*MENTION_LISTS, "mention"))
    title: Any = titles[at] if is_flat and (at := known_columns(titles).get("mention")) is not None else None
    for record in records:
        is_named = field_name(title) != "name" and isinstance(record.get(title), str)
        yield (
            {"mention" if key == title else key: each for key, each in record.items()} if is_named else record
        )


def _records(rows: Iterable[Record], features: Any) -> Iterator[Record]:
    for row in rows:
        record = _plain(row, features)
        if len(record) < len(row):  # In a table of a mention a row, empty cells mean that there is none.
            empty, filled = (set(map(field_name, keys)) for keys in (row.keys() - record.keys(), record))
            if not empty.isdisjoint(_PLACES) and filled.isdisjoint((*_PLACES, *NAMES["labels"])):
                record.setdefault("mentions", [])
        yield record


def _plain(value: Any, feature: Any) -> Any:
    """The value without its nulls and arrays, and with class numbers as the names that `feature` gives."""
    if type(value) is str or (type(value) is int and not feature):
        return value
    feature = feature[0] if isinstance(feature, list) else feature or {}
    if "_type" in feature:
        feature = feature.get("feature", feature)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        inner = feature[0] if isinstance(feature, list) else feature
        return {key: _plain(each, inner.get(key)) for key, each in value.items() if each is not None}
    if isinstance(value, list):
        return value if value and isinstance(value[0], str) else [_plain(each, feature) for each in value]
    if type(value) is int and isinstance(feature, dict) and feature.get("_type") == "ClassLabel":
        return feature["names"][value] if 0 <= value < len(feature["names"]) else None
    return value
