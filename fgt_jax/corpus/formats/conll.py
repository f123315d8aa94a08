"""CoNLL: a token a line, in columns, and a blank line between sentences."""

import codecs
import contextlib
import re
from itertools import groupby, takewhile

import numpy as np

from fgt_jax.corpus import tags
from fgt_jax.corpus.blocks import Block
from fgt_jax.corpus.formats import Checked, Values
from fgt_jax.corpus.formats.conll_layout import NO_WORD, Layout, as_tabs, cells_of, is_bio, misc_tag
from fgt_jax.errors import FgtError

_NEWLINE = ord("\n")


def read_conll(block: Block, layout: Layout, codes: tags.TagCodes) -> Values:
    if layout.delimiter:
        block = block._replace(data=as_tabs(block.text(), layout.delimiter).encode())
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
        if not layout.in_misc and (checked := _read_regular(data, first, layout, codes)):
            return checked
    return _read_each(_without_marks(f"\n\n{block.text()}", layout), first, layout)


def _without_marks(text: str, layout: Layout) -> str:
    """Comments and document marks become blank lines. A "#" that has its tag is a token."""

    def is_comment(line: str) -> bool:
        cells = cells_of(line, layout.by_tabs)
        if layout.token or _fault(cells, layout):
            return True
        # Among tags that have no prefix, any word looks like one.
        return line.startswith("# ") and "\t" not in line and not is_bio(cells[layout.tag])

    def blank(run: re.Match[str]) -> str:
        lines = run[0].split("\n")[2:]
        count = len(list(takewhile(is_comment, lines)))
        return "\n".join([""] * (2 + count) + lines[count:])

    text = text.replace("\ufeff", "")  # Joined files have one each.
    if "-DOCSTART-" in text:
        text = re.sub(r"\n[ \t]*-DOCSTART-(?![^ \t\n]).*", "\n", text)
    return re.sub(r"\n[ \t]*\n#.*(?:\n#.*)*", blank, text) if "\n#" in text else text


def _fault(cells: list[str], layout: Layout) -> str | None:
    if len(cells) > layout.columns and not layout.by_tabs:
        return f"the line has {len(cells)} columns, not {layout.columns}. If a token holds a space, use tabs."
    last = max(layout.token + (layout.tag != 0), layout.tag) if layout.by_tabs else layout.columns - 1
    if len(cells) <= last:
        return "the line lacks its tag, or another column. Give each token a tag: O, B-type or I-type."
    tag = _tag(cells, layout)
    return None if tag in tags.OUTSIDE or tags.parse_tag(tag, layout.prefixes) else tags.bad_tag(tag)


def _tag(cells: list[str], layout: Layout) -> str:
    return misc_tag(cells[layout.tag]) if layout.in_misc else cells[layout.tag]


def _read_each(text: str, first: int, layout: Layout) -> Values:
    """Line by line, however untidy the lines are."""
    numbered = list(enumerate((cells_of(line, layout.by_tabs) for line in text.split("\n")), first))
    if layout.is_numbered:
        numbered = [(n, row) for n, row in numbered if not (row and NO_WORD.fullmatch(row[0]))]
    for is_sentence, lines in groupby(numbered, lambda line: bool(line[1])):
        if is_sentence:
            numbers, rows = zip(*lines, strict=True)
            faults = [
                (n, fault) for n, row in zip(numbers, rows, strict=True) if (fault := _fault(row, layout))
            ]
            if faults:
                yield faults[0][0], FgtError(faults[0][1])
            else:
                mentions = tags.mentions_from_tags([_tag(row, layout) for row in rows], layout.prefixes)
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
        np.count_nonzero(is_row_end) * width + len(blanks) != len(ends)
        or (is_row_end[width:] > is_last[:-width]).any()
        or not (is_last[blanks] & is_last[blanks - 1]).all()
    ):
        return None
    if layout.is_numbered:  # An id with a hyphen or a dot is no word's.
        marks = ((data == ord("-")) | (data == ord("."))).nonzero()[0]
        if is_last.take(ends.searchsorted(marks) - 1).any():
            return None
    cells = str((data - is_newline).data, "utf-8").split("\t")  # A newline less one is a tab.
    if len(cells) != len(ends) + 1:  # A control character was taken for the end of a cell.
        return None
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
