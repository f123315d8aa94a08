"""Writing CSV that is safe to open in a spreadsheet, and that `tables` reads back."""

import csv
import io
import re
from collections.abc import Iterable
from itertools import chain, filterfalse
from typing import Any

from fgt_jax.corpus.formats import Output
from fgt_jax.corpus.formats.jsonl import encode_jsonl
from fgt_jax.corpus.records import Record, text_of, token_starts
from fgt_jax.corpus.shapes import field_name

COLUMNS = ("record", "text", "start", "end", "mention", "labels")
FORMULA = re.compile(r"'*(\s*[-=+@＝＋－＠]|[\t\r\n])")
_AWKWARD = re.compile(r"[|,;]|\s/|^\s|\s$")
_HELD = {"start", "end", "text", "labels", "scores"}
_LONG_TEXT = 1000  # In every row, an article would make the file grow with the square of its length.


def write_csv(output: Output, records: Iterable[Record]) -> None:
    """A mention a row. The header needs every key, so the rows are gathered first."""
    rows: list[Record] = []
    for number, record in enumerate(records, 1):
        mentions, text = record.get("mentions", ()), text_of(record)
        if awkward := next(
            filter(_AWKWARD.search, chain(*[each.get("labels", ()) for each in mentions])), None
        ):
            output.refuse(f"CSV cannot hold the type {awkward!r:.40}")
            continue
        shared = {"record": number, "text": _inert(text)}
        for key in filterfalse(("text", "tokens", "mentions").__contains__, record):
            if key.strip() and field_name(key) not in (*COLUMNS, "scores"):
                shared[key] = _inert(record[key])
            else:
                output.leave_out("CSV", [key])
        if starts := "tokens" in record and token_starts(record["tokens"]):
            output.tally["Token lists joined into text, since CSV cannot hold them"] += 1
        for mention in mentions:
            start, end = mention["start"], mention["end"]
            start, end = (starts[start], starts[end] - 1) if starts else (start, end)
            rows.append(row := dict(shared, start=start, end=end, mention=_inert(mention["text"])))
            for key in ("labels", "scores"):
                if type(mention.get(key)) is list:
                    row[key] = _inert("|".join(map(str, mention[key])))
            output.leave_out("CSV", mention, _HELD)
            if len(text) > _LONG_TEXT:
                shared["text"] = None
        rows += [] if mentions else [shared]
    titles = list(dict.fromkeys(chain(COLUMNS, *rows)))
    table = io.StringIO(newline="")
    writer = csv.writer(table, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(chain([map(_inert, titles)], (map(row.get, titles) for row in rows)))
    output.stream.write(table.getvalue().encode("utf-8-sig"))  # The mark tells Excel that this is UTF-8.


def _inert(cell: Any) -> Any:
    """A cell that no spreadsheet runs as a formula."""
    if isinstance(cell, list | dict):
        cell = encode_jsonl([cell]).decode().rstrip()
    return "'" + cell if isinstance(cell, str) and FORMULA.match(cell) else cell
