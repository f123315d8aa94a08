"""Typed tables: Parquet files, and pandas, Arrow and Hugging Face tables in memory."""

import json
from collections.abc import Iterable, Iterator
from typing import IO, Any

from fgt_jax.corpus.formats import Output, Values, optional
from fgt_jax.corpus.records import Record
from fgt_jax.corpus.shapes import NAMES, field_name
from fgt_jax.errors import FgtError

_ROWS = 100
_PLACES = (*NAMES["start"], *NAMES["end"], "mention")


def rows_of(table: Any) -> Iterable[Any] | None:
    """The rows as plain dicts, or None if this is not a table. None of the libraries is imported."""
    if hasattr(table, "features") and hasattr(table, "with_format"):
        features = table.features.to_dict() if table.features else {}
        return _records(table.with_format(None), features)
    if hasattr(table, "schema") and hasattr(table, "to_pylist"):
        return _arrow_rows(table.to_batches(_ROWS) if hasattr(table, "to_batches") else [table], table.schema)
    if hasattr(table, "itertuples"):
        rows, columns = table.astype(object).where(table.notna(), None).itertuples(False, None), list(table)
        return _records((dict(zip(columns, row, strict=True)) for row in rows), {})
    return None


def read_parquet(stream: IO[bytes]) -> Values:
    parquet, arrow = optional("pyarrow.parquet", "tables"), optional("pyarrow", "tables")
    try:
        file = parquet.ParquetFile(stream)
        for number, row in enumerate(_arrow_rows(file.iter_batches(_ROWS), file.schema_arrow), 1):
            yield f"row {number}", row
    except (arrow.ArrowException, OSError, ValueError) as error:
        raise FgtError(f"the Parquet file is damaged or cut short ({error!s:.80}). Fetch it again.") from None


def write_parquet(output: Output, records: Iterable[Record]) -> None:
    """A record a row. A column's type depends on all its values, so the rows are gathered first."""
    parquet, arrow = optional("pyarrow.parquet", "tables"), optional("pyarrow", "tables")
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


def _arrow_rows(batches: Iterable[Any], schema: Any) -> Iterator[Any]:
    features = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features")
    return _records((row for batch in batches for row in batch.to_pylist()), features)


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
