"""CoNLL: a token a line, in columns, and a blank line between sentences."""

import re
import statistics
from collections.abc import Iterable
from itertools import compress, islice, pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from fgt_jax.corpus import tags
from fgt_jax.corpus.formats import Output, Values
from fgt_jax.corpus.records import Record
from fgt_jax.errors import FgtError

_TAB, _NEWLINE = b"\t\n"
_SAMPLE_ROWS = 3000
_PHRASES = re.compile(r"O|[BI]-(NP|VP|PP|ADVP|ADJP|SBAR|PRT|CONJP|INTJ|LST|UCP|NC|VC|PC|AC)")
_TOKEN = re.compile(r"\w[\w\u0300-\u036f]*|\S")


class Layout(NamedTuple):
    by_tabs: bool  # Then a cell may hold spaces.
    columns: int
    token: int
    tag: int  # -1 for the last.
    prefixes: bool | None


def find_layout(head: str, tag_column: str | int | None) -> Layout | None:
    """How the start of a file is laid out, or None if it has no column of tags."""
    lines = (
        line.strip(" \t") for line in re.split("[\r\n]+", head, maxsplit=2 * _SAMPLE_ROWS)[:-1] or [head]
    )
    sample = list(
        islice((line for line in lines if line and not line.startswith(("#", "-DOCSTART-"))), _SAMPLE_ROWS)
    )
    by_tabs = 2 * sum("\t" in line for line in sample) >= len(sample)
    rows = [re.split(r" *\t[\t ]*" if by_tabs else r"[\t ]+", line) for line in sample]
    columns = max(statistics.multimode(map(len, rows)), default=0)
    if columns < 2:
        return None
    cells = list(zip(*(row for row in rows if len(row) == columns), strict=True))
    token = int(columns > 2 and all(re.fullmatch(r"[\d.-]+", cell) for cell in cells[0]))

    def share(column: int, is_tag: Any) -> float:
        return sum(map(bool, map(is_tag, cells[column]))) / len(cells[column])

    if tag_column is not None:
        if str(tag_column) not in map(str, range(token + 2, columns + 1)):
            raise FgtError(f"there is no tag column {tag_column}. Choose from {token + 2} to {columns}.")
        found = [int(tag_column) - 1]
    else:
        later = range(token + 1, columns)
        found = [
            n
            for n in later
            if share(n, lambda cell: cell in tags.OUTSIDE or tags.PREFIXED.match(cell)) >= 0.5
        ]
        found = found or [n for n in later if share(n, tags.OUTSIDE.__contains__) >= 0.2]
        # A column of phrase tags, or of nothing but O, is the answer only if there is no other.
        found = [n for n in found if share(n, _PHRASES.fullmatch) < 1] or found[-1:]
    if len(set(map(cells.__getitem__, found))) > 1:
        numbers = " or ".join(str(n + 1) for n in found)
        raise FgtError(f"the tags may be in column {numbers}. Choose one, as in --tag_column={found[0] + 1}.")
    if not found or 2 * len(cells[0]) < len(rows):
        return None
    tag = found[0]
    return Layout(by_tabs, columns, token, -1 if tag == columns - 1 else tag, tags.has_prefixes(cells[tag]))


def read_conll(text: str, first: int, layout: Layout) -> Values:
    """Lines are cut up as arrays; Python sees only the tokens, the tags that are not O, and odd lines."""
    if not layout.by_tabs:
        text = text.replace(" ", "\t")
    elif " " in text:
        text = re.sub(r"(?m)(?<![^\t\n]) +|(?<! ) +(?![^\t\n])", "", text)
        text = re.sub(r"(?m)^(?!#)[^\t\n ]+ [^\t\n]*$", lambda line: line[0].replace(" ", "\t"), text)
    data = np.frombuffer(bytearray(text.replace("\ufeff", "") + "\n", "utf-8"), np.uint8)
    ends = np.flatnonzero(data - np.uint8(_TAB) < 2)  # A tab or a newline.
    starts = np.append(0, ends[:-1] + 1)
    is_filled = ends > starts
    cells_to = is_filled.cumsum()[data[ends] == _NEWLINE]
    starts, ends, counts = starts[is_filled], ends[is_filled], np.diff(cells_to, prepend=0)

    def strings(cells: np.ndarray) -> list[str]:
        edges = np.column_stack([starts[cells], ends[cells] + 1]).ravel()
        inside = np.tile([False, True], len(cells)).repeat(np.diff(edges, prepend=0))
        return data[: len(inside)][inside].tobytes().replace(b"\t", b"\n").decode().split("\n")[:-1]

    lines = np.flatnonzero(counts)
    cells_from, counts = cells_to[lines] - counts[lines], counts[lines]
    initials = data[starts[cells_from]]
    fits = counts > max(layout.token + 1, layout.tag) if layout.by_tabs else counts == layout.columns
    tag_cells = cells_from + np.where(fits, layout.tag + counts * (layout.tag < 0), 0)
    is_outside = (data[starts[tag_cells]] | 32 == ord("o")) & (ends[tag_cells] - starts[tag_cells] == 1)
    tagged = np.flatnonzero(fits & ~is_outside)
    written = strings(tag_cells[tagged])
    parsed = {tag: tags.parse_tag(tag, layout.prefixes) for tag in set(written)}
    is_sound = fits.copy()
    if None in parsed.values():
        is_sound[tagged] = [parsed[tag] is not None for tag in written]

    # Comments and document marks go, and so end the sentence before them.
    is_hash = initials == ord("#")
    is_kept = ~(is_hash & (~is_sound | bool(layout.token)))
    dashed = np.flatnonzero(initials == ord("-"))
    is_kept[dashed] = [cell != "-DOCSTART-" for cell in strings(cells_from[dashed])]
    follows = np.append(False, (np.diff(lines) == 1) & is_kept[:-1])
    is_kept |= is_hash & follows  # Within a sentence, it is a token that lacks its tag.

    rows = np.flatnonzero(is_kept)
    tokens = strings(cells_from[rows] + layout.token * fits[rows])
    opens = np.diff(lines[rows], prepend=-2) > 1
    bounds, sentence_of = np.append(np.flatnonzero(opens), len(rows)), opens.cumsum() - 1
    mentions: list[list[Record]] = [[] for _ in range(len(bounds) - 1)]
    is_marked = (is_kept & is_sound)[tagged]
    marked = (is_kept.cumsum() - 1)[tagged[is_marked]]
    tags.mark(
        map(mentions.__getitem__, sentence_of[marked].tolist()),
        (marked - bounds[sentence_of[marked]]).tolist(),
        map(parsed.__getitem__, compress(written, is_marked.tolist())),  # type: ignore[arg-type]
    )
    values: list[Any] = [
        {"tokens": tokens[start:end], "mentions": found}
        for (start, end), found in zip(pairwise(bounds.tolist()), mentions, strict=True)
    ]
    numbers = (first + lines[rows[bounds[:-1]]]).tolist()

    faulty = np.flatnonzero(~is_sound[rows])[::-1]  # Backwards, so that a sentence's first fault stands.
    for place, row, tag in zip(
        faulty, rows[faulty], strings(tag_cells[rows[faulty]][::-1])[::-1], strict=True
    ):
        numbers[sentence_of[place]] = first + int(lines[row])
        values[sentence_of[place]] = FgtError(
            tags.bad_tag(tag) if fits[row] else _bad_row(counts[row], layout)
        )
    return zip(numbers, values, strict=True)


def _bad_row(count: int, layout: Layout) -> str:
    if count > layout.columns:
        return f"the line has {count} columns, not {layout.columns}. If a token holds a space, use tabs."
    return "the line lacks its tag, or another column. Give each token a tag: O, B-type or I-type."


def write_conll(output: Output, records: Iterable[Record]) -> None:
    """Two columns, with a tab between them: the token and its BIO tag."""
    for record in records:
        mentions = record.get("mentions", [])
        tokens, spans = (
            _tokenized(record, output) if "text" in record else (record["tokens"], _spans(mentions))
        )
        if cause := _obstacle(tokens, spans, mentions):
            output.refuse(f"CoNLL cannot hold {cause}")
        elif not tokens:
            output.tally["Empty records left out, since CoNLL cannot hold them"] += 1
        else:
            column = ["O"] * len(tokens)
            for (start, end), mention in zip(spans, mentions, strict=True):
                name = ",".join(mention["labels"])
                column[start:end] = f"B-{name}", *repeat(f"I-{name}", end - start - 1)
                output.leave_out(
                    "CoNLL", (key for key in mention if key not in ("start", "end", "text", "labels"))
                )
            output.leave_out("CoNLL", (key for key in record if key not in ("text", "tokens", "mentions")))
            output.stream.write(("".join(map("{}\t{}\n".format, tokens, column)) + "\n").encode())


def _spans(mentions: list[Record]) -> list[tuple[int, int]]:
    return [(mention["start"], mention["end"]) for mention in mentions]


def _tokenized(record: Record, output: Output) -> tuple[list[str], list[tuple[int, int]]]:
    text, spans = record["text"], _spans(record.get("mentions", []))
    tokens: list[str] = []
    index = {0: 0}
    for start, end in pairwise(sorted({0, len(text), *(edge for span in spans for edge in span)})):
        tokens += _TOKEN.findall(text, start, end)
        index[end] = len(tokens)
    output.tally["Texts whose spacing changed, since CoNLL holds only tokens"] += " ".join(tokens) != text
    return tokens, [(index[start], index[end]) for start, end in spans]


def _obstacle(tokens: list[str], spans: list[tuple[int, int]], mentions: list[Record]) -> str | None:
    if any(start < end for (_, end), (start, _) in pairwise(spans)):
        return "mentions that overlap"
    if any(start == end for start, end in spans) or not all(mention.get("labels") for mention in mentions):
        return "a mention with no type or no token"
    labels = [label for mention in mentions for label in mention["labels"]]
    for cell in (*tokens, *labels):
        is_awkward = not cell or cell != cell.strip(" ") or re.search("[\t\r\n\ufeff\0]", cell)
        if is_awkward or cell == "-DOCSTART-":
            return f"{cell!r:.40} in a column"
    return next(
        (f"the type {label!r:.40}" for label in labels if "," in label or label != label.strip()), None
    )
