"""The quick way through records that all have the same keys: msgspec checks the types.

It only vouches for a batch. On any doubt it gives None, and the batch is read record by record, which names
the fault.
"""

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain, repeat
from typing import Annotated, Any

import msgspec
from msgspec.structs import asdict

from fgt_jax.corpus.formats import Checked
from fgt_jax.corpus.offsets import cuts_a_word, has_wide
from fgt_jax.corpus.options import ReadOptions
from fgt_jax.corpus.records import Record, check_record, text_of
from fgt_jax.corpus.shapes import NAMES, SPAN_LISTS, TAG_LISTS, field_name, parse_labels
from fgt_jax.errors import FgtError

Keys = tuple[tuple[str, ...], tuple[str, ...]]  # A record's, and a mention's. Doccano's mentions have none.

_Filled = str | int | float | bool
_Shallow = _Filled | None | list[_Filled | None] | dict[str, _Filled | None]
_MENTION = {"start": int, "end": int, "text": str, "labels": list[Annotated[str, msgspec.Meta(min_length=1)]]}
_COLUMNS = {alias: name for name in ("text", "start", "end", "labels") for alias in NAMES[name]}
_TELLING = {
    *chain(*NAMES.values(), SPAN_LISTS, TAG_LISTS),
    "answer",
    "scores",
    "annotation_id",
    "mention_span",
}


def find_keys(values: Iterable[Any], options: ReadOptions) -> Keys | None:
    """Those of the first record that has mentions, in our own shape or in doccano's."""
    for value in () if options.offsets else (each for each in values if type(each) is dict):
        if value.keys() - {"id", "Comments"} == {"text", "label"} and not options.label_separator:
            return tuple(value), ()
        with contextlib.suppress(FgtError):
            if "mentions" in value and (mentions := check_record(value, "spans")["mentions"]):
                return tuple(value), tuple(mentions[0])
    return None


def read_json(data: bytes, places: Sequence[int], keys: Keys | None) -> Checked | None:
    try:
        return keys and _from_structs(_decoder(keys).decode_lines(data), places, keys)
    except TypeError, ValueError:  # A key that cannot name a field, or a record that does not fit.
        return None


def read_dicts(values: Sequence[Any], places: Sequence[Any], options: ReadOptions) -> Checked | None:
    """The records are copies."""
    try:
        keys = find_keys(values[:20], options)
        if keys and "answer" in chain(*keys):  # It may reject a mention.
            return None
        return keys and _from_structs(msgspec.convert(values, _records_type(keys, _Filled)), places, keys)
    except TypeError, ValueError:
        return None


def read_columns(
    given: Mapping[Any, Sequence[Any]], places: Sequence[Any], options: ReadOptions, *, join: bool
) -> Checked | None:
    """A mention a row, with its offsets and types. `join` makes one record of neighbours that agree."""
    columns = {_COLUMNS.get(field_name(title), title): cells for title, cells in given.items()}
    others = columns.keys() - _COLUMNS.values()
    if options.offsets or len(given) != 4 + len(others) or not _TELLING.isdisjoint(map(field_name, others)):
        return None
    try:
        starts, ends = (
            msgspec.convert(columns.pop(key), list[int], strict=False) for key in ("start", "end")
        )
        cells = msgspec.convert(columns.pop("labels"), list[str])
        labels = list(map(labels_in, cells, repeat(options.label_separator)))
        filled = chain(
            columns["text"], *(map(str, msgspec.convert(columns[key], list[_Filled])) for key in others)
        )
        if not (all(map(str.strip, filled)) and all(labels)) or any(cell[0] == "[" for cell in set(cells)):
            return None
    except KeyError, TypeError, ValueError:
        return None
    firsts, records, mentions, last = [], [], list[Record](), None
    rows = zip(places, zip(*columns.values(), strict=True), starts, ends, labels, strict=True)
    for place, shared, start, end, names in rows:
        if not join or shared != last:
            last, mentions = shared, []
            firsts.append(place)
            records.append(
                dict(zip(columns, shared, strict=True), mentions=mentions)
                if others
                else {"text": shared[0], "mentions": mentions}
            )
        mentions.append({"start": start, "end": end, "labels": [*names]})
    return vouch(firsts, records)


@lru_cache(maxsize=4096)
def labels_in(cell: str, separator: str | None = None) -> tuple[str, ...]:
    return tuple(parse_labels(cell, ReadOptions(label_separator=separator)))


def vouch(places: Sequence[Any], records: list[Record], has_labels: bool = True) -> Checked | None:
    """For records whose values have the right types: whether their spans are in order and beyond doubt."""
    for record in records:
        text = record.get("text")
        size, start = len(record["tokens"] if text is None else text), -1
        for mention in record["mentions"]:
            if not start < (start := mention["start"]) < (end := mention["end"]) <= size:
                return None
            if "text" in mention:
                if mention["text"] != text_of(record, start, end):
                    return None
            elif text is not None:
                is_joined = (start and text[start - 1] != " ") or (end < size and text[end] not in " .,")
                if is_joined and cuts_a_word(text, start, end):
                    return None
    return Checked(places, records, has_labels) if len(records) == len(places) else None


def _from_structs(parsed: list[Any], places: Sequence[Any], keys: Keys) -> Checked | None:
    records = list(map(asdict, parsed))
    if not keys[1]:
        for record in records:
            spans = record.pop("label")
            record["mentions"] = [
                {"start": a, "end": b, "labels": [*labels_in(cell)]} for a, b, cell in spans
            ]
        return None if has_wide("".join([each.text for each in parsed])) else vouch(places, records)
    for record in records:
        record["mentions"] = list(map(asdict, record["mentions"]))
    return vouch(places, records, "labels" in keys[1])


@lru_cache(maxsize=64)
def _decoder(keys: Keys) -> Any:
    return msgspec.json.Decoder(_records_type(keys, _Shallow).__args__[0])


@lru_cache(maxsize=64)
def _records_type(keys: Keys, other: Any) -> Any:
    def listed(names: tuple[str, ...], types: dict[str, Any]) -> Any:
        fields = [(name, types.get(name, other)) for name in names]
        return list[msgspec.defstruct("Fields", fields, forbid_unknown_fields=True, gc=False)]  # type: ignore[misc]

    spans = {"mentions": listed(keys[1], _MENTION)} if keys[1] else {"label": list[tuple[int, int, str]]}
    return listed(keys[0], {"text": str, "tokens": list[str], **spans})
