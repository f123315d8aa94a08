"""CoNLL: a token a line, in columns, and a blank line between sentences."""

import codecs
import contextlib
import re
import statistics
from collections import Counter
from functools import lru_cache
from itertools import groupby, takewhile
from typing import Any, NamedTuple

import numpy as np

from fgt_jax.corpus import tags
from fgt_jax.corpus.blocks import Block
from fgt_jax.corpus.formats import Checked, Values
from fgt_jax.errors import FgtError

_TAB, _NEWLINE = b"\t\n"
_PHRASES = re.compile(r"O|[BI]-(NP|VP|PP|ADVP|ADJP|SBAR|PRT|CONJP|INTJ|LST|UCP|NC|VC|PC|AC)")


class Layout(NamedTuple):
    by_tabs: bool  # Then a cell may hold spaces.
    columns: int
    token: int
    tag: int  # -1 for the last.
    prefixes: bool | None
    expects_comments: bool = False


@lru_cache(maxsize=1)  # It is asked once to tell the format, and again to read it.
def find_layout(head: str, tag_column: str | int | None) -> Layout | None:
    """How the start of a file is laid out, or None if it has no column of tags."""
    lines = (line.strip(" \t") for line in head.replace("\r", "\n").split("\n"))
    sample = [line for line in lines if line and not line.startswith(("#", "-DOCSTART-"))]
    by_tabs = 2 * sum("\t" in line for line in sample) >= len(sample)
    rows = [_cells(line, by_tabs) for line in sample]
    columns = max(statistics.multimode(map(len, rows)), default=0)
    if columns < 2:
        return None
    cells = list(zip(*(row for row in rows if len(row) == columns), strict=True))
    token = int(columns > 2 and all(re.fullmatch(r"[\d.-]+", cell) for cell in cells[0]))

    def share(column: int, is_tag: Any) -> float:
        return sum(count for cell, count in Counter(cells[column]).items() if is_tag(cell)) / len(cells[0])

    if tag_column is not None:
        if str(tag_column) not in map(str, range(token + 2, columns + 1)):
            raise FgtError(f"there is no tag column {tag_column}. Choose from {token + 2} to {columns}.")
        found = [int(tag_column) - 1]
    else:
        later = range(token + 1, columns)
        found = [n for n in later if share(n, _is_bio) >= 0.5]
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


def read_conll(block: Block, layout: Layout, codes: tags.TagCodes) -> Values:
    # With a blank line before it and after it, the first sentence and the last are like any other.
    data, first = b"".join([b"\n\n", block.data, b"\n\n"]), block.lines.start - 2
    # An unexpected comment has no sound tag, and so sends its block the slow way.
    if (
        layout.expects_comments
        or data.rfind(b"DOCSTART-") > 0
        or (b"\xef" in data and codecs.BOM_UTF8 in data)
    ):
        data = _without_marks(f"\n\n{block.text()}\n\n", layout).encode()
    with contextlib.suppress(KeyError, UnicodeDecodeError):
        if checked := _read_regular(data, first, layout, codes):
            return checked
    return _read_each(_without_marks(f"\n\n{block.text()}", layout), first, layout)


def _without_marks(text: str, layout: Layout) -> str:
    """Comments and document marks become blank lines. A "#" that has its tag is a token."""

    def is_comment(line: str) -> bool:
        cells = _cells(line, layout.by_tabs)
        if layout.token or _fault(cells, layout):
            return True
        # Among tags that have no prefix, any word looks like one.
        return line.startswith("# ") and "\t" not in line and not _is_bio(cells[layout.tag])

    def blank(run: re.Match[str]) -> str:
        lines = run[0].split("\n")[2:]
        count = len(list(takewhile(is_comment, lines)))
        return "\n".join([""] * (2 + count) + lines[count:])

    text = text.replace("\ufeff", "")  # Joined files have one each.
    if "-DOCSTART-" in text:
        text = re.sub(r"\n[ \t]*-DOCSTART-(?![^ \t\n]).*", "\n", text)
    return re.sub(r"\n[ \t]*\n#.*(?:\n#.*)*", blank, text) if "\n#" in text else text


def _is_bio(cell: str) -> bool:
    return cell in tags.OUTSIDE or bool(tags.PREFIXED.match(cell))


def _cells(line: str, by_tabs: bool) -> list[str]:
    if by_tabs and "\t" in line.strip(" \t"):
        cells = line.split("\t")
        return list(filter(None, (cell.strip(" ") for cell in cells) if " " in line else cells))
    return list(filter(None, line.replace("\t", " ").split(" ")))


def _fault(cells: list[str], layout: Layout) -> str | None:
    if len(cells) > layout.columns and not layout.by_tabs:
        return f"the line has {len(cells)} columns, not {layout.columns}. If a token holds a space, use tabs."
    if len(cells) <= (max(layout.token + 1, layout.tag) if layout.by_tabs else layout.columns - 1):
        return "the line lacks its tag, or another column. Give each token a tag: O, B-type or I-type."
    tag = cells[layout.tag]
    return None if tag in tags.OUTSIDE or tags.parse_tag(tag, layout.prefixes) else tags.bad_tag(tag)


def _read_each(text: str, first: int, layout: Layout) -> Values:
    """Line by line, however untidy the lines are."""
    numbered = enumerate((_cells(line, layout.by_tabs) for line in text.split("\n")), first)
    for is_sentence, lines in groupby(numbered, lambda line: bool(line[1])):
        if is_sentence:
            numbers, rows = zip(*lines, strict=True)
            faults = [
                (n, fault) for n, row in zip(numbers, rows, strict=True) if (fault := _fault(row, layout))
            ]
            if faults:
                yield faults[0][0], FgtError(faults[0][1])
            else:
                mentions = tags.mentions_from_tags([row[layout.tag] for row in rows], layout.prefixes)
                yield numbers[0], {"tokens": [row[layout.token] for row in rows], "mentions": mentions}


def _read_regular(text: bytes, first: int, layout: Layout, codes: tags.TagCodes) -> Checked | None:
    """What `_read_each` gives, worked out on arrays. None unless every line has every cell and no more."""
    if b" " in text:
        if not layout.by_tabs:
            text = text.replace(b" ", b"\t")
        elif re.search(rb" (?:[\t\n]|(?<=[\t\n] ))", text):
            return None
    width, back = layout.columns, layout.columns - 1 - layout.tag % layout.columns
    data = np.frombuffer(text, np.uint8)
    is_newline, ends = data == _NEWLINE, (data <= _NEWLINE).nonzero()[0]
    is_last = is_newline.take(ends)
    ends -= 1
    lasts = data.take(ends)
    is_empty = lasts <= _NEWLINE
    is_row_end, blanks = is_last > is_empty, is_empty.nonzero()[0]
    # No row has more cells than the width, and on average they have that many.
    if (
        data.min() < _TAB
        or np.count_nonzero(is_row_end) * width + len(blanks) != len(ends)
        or (is_row_end[width:] > is_last[:-width]).any()
        or not (is_last[blanks] & is_last[blanks - 1]).all()
    ):
        return None
    cells = str((data - is_newline).data, "utf-8").split("\t")  # A newline less one is a tab.
    ends -= 1
    is_outside = (lasts == ord("O")) & (data.take(ends) <= _NEWLINE)
    tagged = (is_row_end[back:] > is_outside[: len(ends) - back]).nonzero()[0]
    starts, lengths, labels = codes.spans(map(cells.__getitem__, tagged.tolist()), tagged, width)
    offsets = (starts - blanks[blanks.searchsorted(starts) - 1] - 1) // width
    spans = zip(offsets.tolist(), (offsets + lengths).tolist(), labels, strict=True)
    mentions = [{"start": start, "end": end, "labels": [*names]} for start, end, names in spans]

    filled = (blanks[1:] - blanks[:-1] > 1).nonzero()[0]
    lefts, rights = blanks[filled] + 1, blanks[filled + 1]
    bounds = (lefts + layout.token, rights, starts.searchsorted(lefts), starts.searchsorted(rights))
    records = [
        {"tokens": cells[left:right:width], "mentions": mentions[low:high]}
        for left, right, low, high in zip(*map(np.ndarray.tolist, bounds), strict=True)
    ]
    return Checked((first + filled + 1 + (lefts - filled - 1) // width).tolist(), records)
