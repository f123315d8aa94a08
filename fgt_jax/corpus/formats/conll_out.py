"""Writing CoNLL."""

import re
from collections.abc import Iterable
from itertools import pairwise, repeat

from fgt_jax.corpus.formats import Output
from fgt_jax.corpus.records import Record

_TOKEN = re.compile(r"\w[\w\u0300-\u036f]*|\S")
_HELD, _HELD_BY_RECORD = {"start", "end", "text", "labels"}, {"text", "tokens", "mentions"}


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
                output.leave_out("CoNLL", mention, _HELD)
            output.leave_out("CoNLL", record, _HELD_BY_RECORD)
            output.stream.write("\n".join([*map("\t".join, zip(tokens, column, strict=True)), "\n"]).encode())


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
    joined = "".join(cells := [*tokens, *labels])
    is_plain = all(cells) and joined.isprintable() and not re.search(' |-DOCSTART-|""""', joined)
    for cell in () if is_plain else cells:
        is_awkward = not cell or cell != cell.strip(" ") or re.search("[\t\r\n\ufeff\0]", cell)
        if is_awkward or cell in ("-DOCSTART-", '""""'):
            return f"{cell!r:.40} in a column"
    return next(
        (f"the type {label!r:.40}" for label in labels if "," in label or label != label.strip()), None
    )
