"""Which columns of a CoNLL file hold the tokens and the tags."""

import csv
import re
import statistics
from collections import Counter
from functools import lru_cache
from typing import Any, NamedTuple

from fgt_jax.corpus import tags
from fgt_jax.corpus.blocks import MOST_BYTES
from fgt_jax.errors import FgtError

_PHRASES = re.compile(r"O|[BI]-(NP|VP|PP|ADVP|ADJP|SBAR|PRT|CONJP|INTJ|LST|UCP|NC|VC|PC|AC)")
_PLAIN_TAG = re.compile(r"O|[BI]-.+")
_MISC_TAG = re.compile(r"(?:^|\|)(?:name=|NE=|(?=[BILUES]-))([^|]+)")
_MISC = 9  # The last column of CoNLL-U.
NO_WORD = re.compile(r"\d+[-.]\d+")  # CoNLL-U's ids for a contraction and for an empty node.


class Layout(NamedTuple):
    by_tabs: bool  # Then a cell may hold spaces.
    columns: int
    token: int
    tag: int  # -1 for the last.
    prefixes: bool | None
    expects_comments: bool = False
    delimiter: str | None = None  # Set if a spreadsheet has saved the file, with its quoting.
    in_misc: bool = False  # The tag is one of the attributes in CoNLL-U's last column.

    @property
    def is_numbered(self) -> bool:
        return self.token == 1 and self.tag != 0


@lru_cache(maxsize=1)  # It is asked once to tell the format, and again to read it.
def find_layout(head: str, tag_column: str | int | None) -> Layout | None:
    """How the start of a file is laid out, or None if it has no column of tags."""
    head = head.replace("\r", "\n")
    is_quoted = '"' in head and re.search(r'(?m)^""""\t|\t"(O|[BI]-.*)"\t*$', head)
    if not is_quoted and (layout := _find_columns(head, tag_column)):
        return layout
    for delimiter in "\t" if is_quoted else ",;":
        layout = _find_columns(as_tabs(head, delimiter), tag_column)
        if layout and (is_quoted or (layout.by_tabs and layout.columns == 2)):
            return layout._replace(delimiter=delimiter)
    return None


def is_short_prose(lines: list[str]) -> bool:
    """In a page of sentences, an "o" or an "E-Class" may line up as a column of tags by chance."""
    lines = [line.strip() for line in lines if not line.startswith(("#", "-DOCSTART-"))]
    rows = [line.split() for line in lines]
    if 2 * sum("\t" in line for line in lines) >= len(lines):
        return False
    is_long, is_narrow = len(rows) >= 10, 2 * sum(len(row) <= 2 for row in rows) > len(rows)
    if is_narrow and (is_long or min(map(len, rows)) < 2):
        return False
    if len(rows) == 1 and not is_narrow:
        return True
    if 2 * sum(row[-1] in tags.OUTSIDE for row in rows) >= len(rows):
        return False
    # Unlike sentences, rows have one length. A few may be faulty.
    width, most = max(statistics.multimode(map(len, rows))), 0.8 * len(rows)
    columns = list(zip(*(row for row in rows if len(row) == width), strict=True))

    def has_tags(column: tuple[str, ...]) -> bool:
        # Inside a line, "o" and "e-mail" are more likely words.
        count = sum(is_bio(cell) and (column is columns[-1] or cell[0].isupper()) for cell in column)
        return count >= most or (is_long and len(column) >= most and 5 * column.count("O") >= len(column))

    return not any(map(has_tags, columns if is_narrow else columns[1:]))


def assume_layout(head: str) -> Layout:
    """For a file that is said to be CoNLL, and has no tag that we can recognize."""
    if any(len(cells_of(line, "\t" in line)) > 2 for line in head.splitlines() if not line.startswith("#")):
        raise FgtError("no column holds tags such as O and B-type. Name one, as in --tag_column=4.")
    return Layout("\t" in head, 2, 0, -1, None, expects_comments=True)


def as_tabs(text: str, delimiter: str) -> str:
    csv.field_size_limit(MOST_BYTES)
    return "\n".join("\t".join(next(csv.reader([line], delimiter=delimiter))) for line in text.split("\n"))


def _find_columns(head: str, tag_column: str | int | None) -> Layout | None:
    lines = (line.strip(" \t") for line in head.split("\n"))
    sample = [line for line in lines if line and not line.startswith(("#", "-DOCSTART-"))]
    by_tabs = 2 * sum("\t" in line for line in sample) >= len(sample)
    rows = [cells_of(line, by_tabs) for line in sample]
    columns = max(statistics.multimode(map(len, rows)), default=0)
    if columns < 2:
        return None
    cells = list(zip(*(row for row in rows if len(row) == columns), strict=True))
    token = int(columns > 2 and "1" in cells[0] and all(re.fullmatch(r"[\d.-]+", cell) for cell in cells[0]))
    if token:
        rows = [row for row in rows if not NO_WORD.fullmatch(row[0])]
        cells = list(zip(*(row for row in rows if len(row) == columns), strict=True))

    def share(column: int, is_tag: Any) -> float:
        return sum(count for cell, count in Counter(cells[column]).items() if is_tag(cell)) / len(cells[0])

    if token and columns == _MISC + 1 and _has_misc_tags(cells[_MISC], tag_column):
        prefixes = tags.has_prefixes(map(misc_tag, cells[_MISC]))
        return Layout(by_tabs, columns, token, _MISC, prefixes, expects_comments=True, in_misc=True)
    if columns == 2 and tag_column in (None, 1, "1") and 2 * len(cells[0]) >= len(rows):
        prefixes = tags.has_prefixes(cells[0])
        is_tag_first = share(0, _PLAIN_TAG.fullmatch) > max(0.5, share(1, is_bio)) and (by_tabs or prefixes)
        if is_tag_first or tag_column is not None:
            return Layout(by_tabs, columns, 1, 0, prefixes, expects_comments=not prefixes)
    if tag_column is not None:
        if str(tag_column) not in map(str, range(token + 2, columns + 1)):
            raise FgtError(f"there is no tag column {tag_column}. Choose from {token + 2} to {columns}.")
        found = [int(tag_column) - 1]
    else:
        later = range(token + 1, columns)
        found = [n for n in later if share(n, is_bio) >= 0.5]
        found = found or [n for n in later if share(n, tags.OUTSIDE.__contains__) >= 0.2]
        # A column of phrase tags, or of nothing but O, is the answer only if there is no other.
        found = [n for n in found if share(n, _PHRASES.fullmatch) < 1] or found[-1:]
    if len(set(map(cells.__getitem__, found))) > 1:
        numbers = " or ".join(str(n + 1) for n in found)
        raise FgtError(f"the tags may be in column {numbers}. Choose one, as in --tag_column={found[0] + 1}.")
    if not found or 2 * len(cells[0]) < len(rows):
        return None
    tag = found[0]
    prefixes = tags.has_prefixes(cells[tag])
    expects_comments = bool(token) or "\n# " in head or not (by_tabs or prefixes)
    return Layout(by_tabs, columns, token, -1 if tag == columns - 1 else tag, prefixes, expects_comments)


def _has_misc_tags(cells: tuple[str, ...], tag_column: str | int | None) -> bool:
    is_chosen = str(tag_column) == str(_MISC + 1)
    if is_chosen and all(cell == "_" or "=" in cell for cell in cells):
        return True  # The first mention may come later.
    return (is_chosen or tag_column is None) and any("=" in cell and _MISC_TAG.search(cell) for cell in cells)


def misc_tag(cell: str) -> str:
    return match[1] if (match := _MISC_TAG.search(cell)) else "O"


def is_bio(cell: str) -> bool:
    return cell in tags.OUTSIDE or bool(tags.PREFIXED.match(cell))


def cells_of(line: str, by_tabs: bool) -> list[str]:
    if by_tabs and "\t" in line.strip(" \t"):
        cells = line.split("\t")
        return list(filter(None, (cell.strip(" ") for cell in cells) if " " in line else cells))
    cells = list(filter(None, line.replace("\t", " ").split(" ")))
    # Among lines with tabs, a space may stand for one only before what is plainly a tag.
    return [line] if by_tabs and cells and not is_bio(cells[-1]) else cells
