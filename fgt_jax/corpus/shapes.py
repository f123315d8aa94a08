"""The shapes in which other tools write a record, each turned into ours. The input is never changed."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from fgt_jax.corpus import label_studio
from fgt_jax.corpus.offsets import settle_offsets, settle_repeats
from fgt_jax.corpus.options import ReadOptions, Tally
from fgt_jax.corpus.records import LABEL_KEYS, Record
from fgt_jax.corpus.tags import has_prefixes, mentions_from_tags
from fgt_jax.errors import FgtError

# Each field's names, best first.
NAMES = {
    "text": ("text", "sentence", "sent", "context", "content"),
    "tokens": ("tokens", "words"),
    "start": ("start", "start_offset", "start_char", "char_start", "start_index", "begin"),
    "end": ("end", "end_offset", "end_char", "char_end", "end_index"),
    "mention": ("mention", "mention_text", "entity", "entity_text", "span", "surface", "name"),
    "labels": (*LABEL_KEYS, "y_str"),
}
MENTION_LISTS = ("mentions", "spans", "entities", "ents", "annotations")
SPAN_LISTS = (*MENTION_LISTS, "label", "labels")  # The last two may hold types instead.
_REJECTED = ("reject", "ignore")
TAG_LISTS = ("ner_tags", "fine_ner_tags", "tags", "ner", "labels", "label")
_LISTS = frozenset((*SPAN_LISTS, *TAG_LISTS))


def to_record(value: Any, options: ReadOptions, tally: Tally, *, is_row: bool = False) -> Any:
    """Our record for `value`, still to be checked. What is not recognized is left for the check to name.

    For a row of a table, the caller joins it to its neighbours and then calls `settle_repeats`.
    """
    if isinstance(value, list | tuple) and len(value) == 2 and isinstance(value[1], dict):
        value = {"text": value[0], **value[1]}  # spaCy's training pairs.
    if not isinstance(value, dict):
        return value
    record, unit = dict(value), options.offsets
    if "text" in record and record.keys() <= {"text", "id", "file", "title"}:  # Raw text, as it mostly comes.
        return record
    may_be_utf16 = False  # Tools that run in a browser count as JavaScript does.
    if isinstance(record.get("data"), dict) and "annotations" in record:
        label_studio.from_json(record, NAMES["text"], tally)
        may_be_utf16 = True
    elif label_studio.has_min_spans(record):
        label_studio.from_json_min(record, NAMES["text"])
        may_be_utf16 = True
    elif "mention_span" in record:
        _from_context(record)
    _rename(record, "text", "tokens")
    if record.get("mentions", ()) is None:
        record["mentions"] = []
    for key in [key for key, each in record.items() if type(each) is list and key not in _LISTS]:
        if "mentions" not in record and field_name(key) in _LISTS - record.keys():
            record[field_name(key)] = record.pop(key)
    if isinstance(record.get("tokens"), tuple):
        record["tokens"] = list(record["tokens"])

    if "mentions" not in record and (tags := _pop_tags(record, options)) is not None:
        record["mentions"], unit = mentions_from_tags(tags, has_prefixes(tags)), "tokens"
    elif (spans := _pop_spans(record)) is not None:
        may_be_utf16 = may_be_utf16 or _is_doccano(value, spans)
        if any(isinstance(span, dict) and "token_start" in span for span in spans) and "text" in record:
            unit = unit or "characters"  # Prodigy gives both.
        record["mentions"] = list(_mentions(spans, record, options, tally))
    elif label_studio.is_empty_min(record):
        label_studio.from_json_min(record, NAMES["text"])
    else:
        return record
    settle_offsets(record, unit, may_be_utf16=may_be_utf16)
    if not is_row:
        settle_repeats(record, is_whole=any(isinstance(value.get(key), list) for key in MENTION_LISTS))
    return record


def _is_doccano(value: Record, spans: list[Any]) -> bool:
    """spaCy's triples look the same, but are under "entities" and count code points."""
    if spans and isinstance(spans[0], dict):
        return "start_offset" in spans[0]
    return any(type(value.get(key)) is list and value[key] == spans for key in ("label", "labels"))


@lru_cache(maxsize=4096)
def field_name(key: Any) -> str:
    """A key or a column's title without its case and spacing: "Start " and "startOffset" are ours."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(key)).lower()))


def _rename(fields: Record, *wanted: str) -> None:
    """Move each wanted field to our name for it."""
    if missing := [name for name in wanted if name not in fields]:
        keys = {field_name(key): key for key in fields if key not in wanted and key != "mentions"}
        for name in missing:
            if found := next(filter(keys.__contains__, NAMES[name]), None):
                is_spare = name in ("text", "tokens") and ("text" in fields or "tokens" in fields)
                if not is_spare:
                    fields[name] = fields.pop(keys[found])


def _pop_tags(record: Record, options: ReadOptions) -> list[str] | None:
    tokens = record.get("tokens")
    if not isinstance(tokens, list) or "start" in record:
        return None
    keys = [
        key
        for key in ([options.tag_column] if options.tag_column in record else TAG_LISTS)
        if isinstance(record.get(key), list) and all(isinstance(tag, str | int) for tag in record[key])
    ]
    if not keys:
        return None
    if len(keys) > 1:
        raise FgtError(f"both {keys[0]!r} and {keys[1]!r} hold tags. Choose one with --tag_column={keys[1]}.")
    tags = record.pop(keys[0])
    if len(tags) != len(tokens):
        raise FgtError(f"there are {len(tokens)} tokens and {len(tags)} tags. Give each token one tag.")
    return [_name(tag, options).strip() for tag in tags]


def _name(label: Any, options: ReadOptions) -> Any:
    if not isinstance(label, int):
        return label
    if not 0 <= label < len(options.tag_names or ()):
        raise FgtError(
            f"the tag {label} is a number with no name. List the names: --tag_names=O,B-PER,I-PER,..."
        )
    return (options.tag_names or ())[label]


def _pop_spans(record: Record) -> list[Any] | None:
    lists = []
    for key in SPAN_LISTS:
        spans = record.get(key)
        if isinstance(spans, dict) and spans and all(isinstance(column, list) for column in spans.values()):
            spans = [dict(zip(spans, row, strict=False)) for row in zip(*spans.values(), strict=False)]
        if isinstance(spans, list | tuple) and (
            key == "mentions" or not any(isinstance(x, str | int) for x in spans)
        ):
            lists.append((key, list(spans)))
    is_one_mention = not record.keys().isdisjoint(("start", "mention")) and not any(
        spans for _, spans in lists
    )
    if lists and (lists[0][0] == "mentions" or not is_one_mention):
        filled = [pair for pair in lists if pair[1] or pair[0] == "mentions"] or lists
        if len(filled) > 1 and filled[0][0] != "mentions":
            raise FgtError(
                f'both {filled[0][0]!r} and {filled[1][0]!r} hold spans. Rename one to "mentions".'
            )
        del record[filled[0][0]]
        return filled[0][1]
    # One mention a record, with its fields beside the text.
    fields = dict(record)
    _rename(fields, "start", "end", "mention", "labels")
    is_marked = "start" in fields or "end" in fields or "mention" in record
    if "mentions" in record or not (is_marked or {"mention", "labels"} <= fields.keys()):
        return None
    span: Record = {
        name: fields.pop(name) for name in ("start", "end", "mention", "labels", "scores") if name in fields
    }
    if "mention" in span:
        span["text"] = span.pop("mention")
    record.clear()
    record |= fields
    return [span]


def _mentions(spans: list[Any], record: Record, options: ReadOptions, tally: Tally) -> Iterable[Any]:
    for span in spans:
        if isinstance(span, list | tuple) and len(span) in (2, 3):
            span = dict(zip(("start", "end", "labels"), span, strict=False))
        if not isinstance(span, dict):
            yield span
            continue
        mention = {key: value for key, value in span.items() if value is not None or key not in LABEL_KEYS}
        if record.get("answer") in _REJECTED or span.get("answer") in _REJECTED:
            tally["Mentions skipped because their answer was rejected"] += 1
            continue
        _rename(mention, "start", "end", "labels")
        first, last = mention.pop("token_start", None), mention.pop("token_end", None)
        if "start" not in mention and first is not None:
            mention["start"], mention["end"] = _from_token_range(record.get("tokens"), first, last)
        for key in mention.keys() & {"start", "end"}:
            mention[key] = _whole_number(mention[key])
        if mention.get("start") == mention.get("end") == -1:
            tally["Mentions skipped because they have no position (-1 to -1)"] += 1
            continue
        if "labels" in mention:
            mention["labels"] = parse_labels(mention["labels"], options)
        yield mention


def _from_token_range(tokens: Any, first: Any, last: Any) -> tuple[int, int]:
    """Prodigy's `token_end` is inclusive."""
    try:
        if not 0 <= first <= last:
            raise IndexError
        return (
            (tokens[first]["start"], tokens[last]["end"])
            if isinstance(tokens[0], dict)
            else (first, last + 1)
        )
    except LookupError, TypeError:
        raise FgtError(
            f'the record has no tokens {first!r:.20} to {last!r:.20}. Give "start" and "end".'
        ) from None


def _whole_number(value: Any) -> Any:
    if type(value) is int or isinstance(value, bool):
        return value
    match = re.fullmatch(r"([-+]?\d{1,12})(?:[.,]00?)?|(\d(?:\.\d+)?[eE]\+?0?\d)", str(value).strip())
    return int(number) if match and (number := float(match[1] or match[2])).is_integer() else value


def parse_labels(labels: Any, options: ReadOptions) -> list[Any]:
    if isinstance(labels, list | tuple):
        return [_name(label, options) for label in labels]
    cell = _name(labels, options)
    if not isinstance(cell, str):
        return [cell]
    if options.label_separator:
        names = cell.split(options.label_separator)
    elif cell.lstrip().startswith("/"):
        names = re.split(r"\||[\s,;](?=/)", cell)
        names = [name.rstrip(",; ") for name in names]
    elif "|" not in cell and (mark := re.search("[,;]", cell)):
        raise FgtError(
            f"{cell!r:.60} may be one type or several. "
            f"Pass --label_separator='{mark[0]}' for several, or --label_separator='|' for one."
        )
    else:
        names = cell.split("|")
    return [name.strip() for name in names if name.strip()]


def _from_context(record: Record) -> None:
    """UFET."""
    left, words, right = (
        record.pop(key, None) for key in ("left_context_token", "mention_span", "right_context_token")
    )
    if not (isinstance(left, list) and isinstance(words, str) and isinstance(right, list)):
        raise FgtError(
            'a "mention_span" needs the lists "left_context_token" and "right_context_token". Add them.'
        )
    record |= {
        "tokens": left + words.split() + right,
        "start": len(left),
        "end": len(left) + len(words.split()),
    }
