"""CSV and TSV, as far as their rows of cells."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import NamedTuple

from fgt_jax.corpus.blocks import MOST_BYTES
from fgt_jax.corpus.formats.tables import TITLE_ROWS, Rows, known_columns
from fgt_jax.errors import FgtError


class Dialect(NamedTuple):
    delimiter: str
    header: str = ""


def find_dialect(
    head: str, columns: Callable[[list[str]], Sized] = known_columns, least: int = 2
) -> Dialect | None:
    """The delimiter under which one of the first rows is a header: it has `least` known `columns`."""
    lines = re.split(r"\r\n?|\n", head, maxsplit=TITLE_ROWS)[:TITLE_ROWS]
    for line in (line for line in lines if len(line) < 10_000):
        for delimiter in ",;\t|":
            row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            if len(row) > 1 and len(columns(row)) >= least:
                return Dialect(delimiter, line)
    return None


def read_rows(lines: Iterable[str], dialect: Dialect) -> Rows:
    csv.field_size_limit(MOST_BYTES)
    delimiter, number = dialect.delimiter, 1
    width = dialect.header.count(delimiter)

    def quoted() -> Iterator[str]:
        for at, line in enumerate(lines, 1):
            # Many programs write TSV with no quoting, and then a cell may well start with a quote.
            if at == number and '"' in line and line.count("\t") == width and not _parses(line):
                line = "\t".join(
                    '"' + cell.replace('"', '""') + '"' for cell in line.rstrip("\r\n").split("\t")
                )
            yield line

    is_spaced = 0 < width == dialect.header.count(delimiter + " ")  # Typed as "a, b, c".
    source = quoted() if delimiter == "\t" and width else lines
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
    try:
        for row in reader:
            yield number, row
            number = reader.line_num + 1
    except csv.Error as error:
        raise FgtError(
            f"{number}: the quotes in this row do not pair up ({error}). Put quotes round a cell that "
            'holds one, and double those inside: "a ""b"" c".'
        ) from None


def _parses(line: str) -> bool:
    try:
        return bool(list(csv.reader([line], delimiter="\t", strict=True)))
    except csv.Error:
        return False
