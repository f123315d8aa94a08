"""The rows of Shimaoka et al. 2017: start, end, tokens and types, with tabs between them and no header."""

import re

from fgt_jax.corpus.blocks import Block
from fgt_jax.corpus.formats import Values
from fgt_jax.errors import FgtError

ROW = re.compile(r'[ \t]*"?(-?[0-9]{1,9})"? *\t *"?(-?[0-9]{1,9})"? *\t([^\t]*)\t([^\t]*)')
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def read_nfgec(block: Block) -> Values:
    return _read_rows(block.text(), block.lines.start)


def _read_rows(text: str, first: int) -> Values:
    for number, line in enumerate(text.split("\n"), first):
        if row := ROW.match(line):
            tokens, labels = (_unquoted(cell).split() for cell in row.group(3, 4))
            yield (
                number,
                {
                    "tokens": tokens,
                    "mentions": [{"start": int(row[1]), "end": int(row[2]), "labels": labels}],
                },
            )
        elif line.strip():
            yield number, FgtError("the row is not start, end, tokens and types. Put a tab between the four.")


def _unquoted(cell: str) -> str:
    """A spreadsheet puts quotes round a cell. A sentence's own quotes are tokens, with spaces beside them."""
    quoted = _QUOTED.fullmatch(cell.strip())
    return quoted[1].replace('""', '"') if quoted and ('""' in quoted[1] or quoted[1][:1] != " ") else cell
