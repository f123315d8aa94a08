"""Writing CSV that is safe to open in a spreadsheet, and that `tables` reads back."""

import csv
import io
import re
from collections.abc import Iterable
from itertools import accumulate, chain
from typing import Any

from fgt_jax.corpus.formats import Output
from fgt_jax.corpus.formats.jsonl import encode_jsonl
from fgt_jax.corpus.records import Record
from fgt_jax.corpus.shapes import field_name

COLUMNS = ("record", "text", "start", "end", "mention", "labels")
FORMULA = re.compile(r"'*(\s*[-=+@＝＋－＠]|[\t\r\n])")


def write_csv(output: Output, records: Iterable[Record]) -> None:
    """A mention a row. The header needs every key, so the rows are gathered first."""
    rows: list[Record] = []
    for number, record in enumerate(records, 1):
        mentions = record.get("mentions", [])
        labels = [label for mention in mentions for label in mention.get("labels", ())]
        if awkward := next((name for name in labels if re.search(r"[|,;]|\s/|^\s|\s$", name)), None):
            output.refuse(f"CSV cannot hold the type {awkward!r:.40}")
            continue
        others = {key: value for key, value in record.items() if key not in ("text", "tokens", "mentions")}
        clashes = [key for key in others if not key.strip() or field_name(key) in (*COLUMNS, "scores")]
        output.leave_out("CSV", clashes)
        shared = {
            "record": number,
            "text": record["text"] if "text" in record else " ".join(record["tokens"]),
        }
        shared |= {key: value for key, value in others.items() if key not in clashes}
        starts = list(accumulate((len(token) + 1 for token in record.get("tokens", ())), initial=0))
        output.tally["Token lists joined into text, since CSV cannot hold them"] += "tokens" in record
        for mention in mentions:
            start, end = mention["start"], mention["end"]
            start, end = (starts[start], starts[end] - 1) if "tokens" in record else (start, end)
            row = shared | {"start": start, "end": end, "mention": mention["text"]}
            rows.append(
                row
                | {
                    key: "|".join(map(str, mention[key]))
                    for key in ("labels", "scores")
                    if isinstance(mention.get(key), list)
                }
            )
            output.leave_out(
                "CSV", (key for key in mention if key not in ("start", "end", "text", "labels", "scores"))
            )
        rows += [] if mentions else [shared]
    titles = list(dict.fromkeys(chain(COLUMNS, *rows)))
    text = io.StringIO("\ufeff", newline="")  # The mark tells Excel that this is UTF-8.
    text.seek(1)
    table: Iterable[Any] = chain([titles], (map(row.get, titles) for row in rows))
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_inert, row) for row in table)
    output.stream.write(text.getvalue().encode())


def _inert(cell: Any) -> Any:
    """A cell that no spreadsheet runs as a formula."""
    if isinstance(cell, list | dict):
        cell = encode_jsonl([cell]).decode().rstrip()
    return "'" + cell if isinstance(cell, str) and FORMULA.match(cell) else cell
