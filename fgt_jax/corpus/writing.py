"""`convert`: any data that we read, in any format that we write."""

import os
from collections.abc import Iterator
from typing import IO

from tqdm.auto import tqdm

from fgt_jax.corpus.formats import Output, conll_out, csv_out, frames, jsonl
from fgt_jax.corpus.options import Tally, report
from fgt_jax.corpus.overwriting import refuse_overwrite
from fgt_jax.corpus.reading import Data, read, refuse
from fgt_jax.corpus.records import Record, add_mention_texts, merge_mentions
from fgt_jax.errors import FgtError
from fgt_jax.files import PathLike, suffix, write_whole
from fgt_jax.taxonomy import Taxonomy

WRITERS = {
    "jsonl": jsonl.write_jsonl,
    "conll": conll_out.write_conll,
    "csv": csv_out.write_csv,
    "parquet": frames.write_parquet,
}
_SUFFIXES = {f".{name}": name for name in WRITERS} | {
    "": "jsonl",
    ".json": "jsonl",
    ".bio": "conll",
    ".iob": "conll",
}


def convert(
    data: Data,
    output: PathLike | IO[bytes],
    *,
    to: str | None = None,
    taxonomy: Taxonomy | PathLike | None = None,
) -> None:
    """Write the records with their mentions in order, once each, with their text and their types' ancestors.

    `to` is jsonl, conll, csv or parquet; by default the output's name tells.
    """
    if isinstance(output, str | os.PathLike):
        to = to or format_of(output)
        refuse_overwrite({"output": output}, {"input": data}, in_place=True)
        with write_whole(output) as file:
            return convert(data, file, to=to, taxonomy=taxonomy)
    if (write := WRITERS.get(to or "jsonl")) is None:
        raise FgtError(f"There is no format {to!r} to write. Choose from: {', '.join(WRITERS)}.")
    source, tree, tally, place = read(data), Taxonomy.of(taxonomy), Tally(), ("", 0)

    def records() -> Iterator[Record]:
        nonlocal place
        for prefix, number, record in source.located(tally):
            place = prefix, number
            yield _tidied(record, tree) if "mentions" in record else record

    def cannot_hold(cause: str) -> None:
        refuse(f"{place[0]}{place[1]}: {cause}. Write JSON Lines or Parquet instead.", source.options, tally)

    hide = True if output.isatty() else None
    with tqdm(records(), "Converting", unit=" records", unit_scale=True, disable=hide, delay=1) as progress:
        write(Output(output, tally, cannot_hold), progress)
    report(tally)


def format_of(path: PathLike) -> str:
    if (format := _SUFFIXES.get(suffix(os.fspath(path)))) is None:
        raise FgtError(f"{path}: the name gives no format that we write. Add --to: {', '.join(WRITERS)}.")
    return format


def _tidied(record: Record, tree: Taxonomy) -> Record:
    merge_mentions(record)
    add_mention_texts(record)
    for mention in record["mentions"]:
        if "labels" in mention and "scores" not in mention:  # Scores pair with the labels as they stand.
            mention["labels"] = list(tree.closure(mention["labels"]))
    return record
