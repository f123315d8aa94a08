"""The rows of Shimaoka et al. 2017: start, end, tokens and types, with tabs between them and no header."""

import re

from fgt_jax.corpus.blocks import Block
from fgt_jax.corpus.formats import Values
from fgt_jax.corpus.formats.uniform import vouch
from fgt_jax.errors import FgtError

ROW = re.compile(r'[ \t]*"?(-?[0-9]{1,9})"? *\t *"?(-?[0-9]{1,9})"? *\t([^\t]*)\t([^\t]*)')
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def read_nfgec(block: Block) -> Values:
    values = list(_read_rows(block.text(), block.lines.start))
    records = [value for _, value in values if type(value) is dict]
    return vouch([place for place, _ in values], records) or values


def _read_rows(text: str, first: int) -> Values:
    for number, line in enumerate(text.split("\n"), first):
        if row := ROW.match(line):
            start, end, tokens, labels = row.groups()
            if '"' in line:
                tokens, labels = _unquoted(tokens), _unquoted(labels)
            mention = {"start": int(start), "end": int(end), "labels": labels.split()}
            yield number, {"tokens": tokens.split(), "mentions": [mention]}
        elif line.strip():
            yield number, FgtError("the row is not start, end, tokens and types. Put a tab between the four.")


def _unquoted(cell: str) -> str:
    """A spreadsheet puts quotes round a cell. A sentence's own quotes are tokens, with spaces beside them."""
    quoted = _QUOTED.fullmatch(cell.strip())
    return quoted[1].replace('""', '"') if quoted and ('""' in quoted[1] or quoted[1][:1] != " ") else cell
