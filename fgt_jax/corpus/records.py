"""The record, the one form in which text and mentions come in and go out, and its rules."""

from collections.abc import Iterable, Iterator
from typing import Any

from fgt_jax.errors import FgtError

Record = dict[str, Any]


def check_record(record: Any, *, labelled: bool = False) -> Record:
    """Return the record if it is sound. The caller adds the place to any error."""
    if not isinstance(record, dict):
        raise FgtError(
            f'a record is an object such as {{"text": ..., "mentions": [...]}}, not {record!r:.40}.'
        )
    if "tokens" in record:
        units, unit = record["tokens"], "tokens"
        if not _is_strings(units):
            raise FgtError(f'"tokens" must be a list of strings, not {units!r:.40}.')
    else:
        units, unit = record.get("text"), "characters"
        if not isinstance(units, str):
            raise FgtError('the record has no text. Give it a "text" string or a "tokens" list.')
    mentions = record.get("mentions")
    if not isinstance(mentions, list):
        raise FgtError(
            'the record has no "mentions" list, and the mentions must be given. '
            'Add "mentions": [{"start": ..., "end": ...}], or [] if there are none.'
        )
    for mention in mentions:
        if not isinstance(mention, dict):
            raise FgtError(f'a mention is an object with "start" and "end", not {mention!r:.40}.')
        start, end = mention.get("start"), mention.get("end")
        if type(start) is not int or type(end) is not int:
            raise FgtError(f'a mention needs whole numbers for "start" and "end", not {start!r} and {end!r}.')
        if not 0 <= start < end <= len(units):
            raise FgtError(
                f"the span {start} to {end} does not fit {len(units)} {unit}. "
                f"Count {unit} from 0, with the end after the start and not included."
            )
        if "text" in mention and _squeeze(mention["text"]) != _squeeze(units[start:end]):
            raise FgtError(
                f"{unit} {start} to {end} hold {units[start:end]!r}, but the mention says "
                f"{mention['text']!r}. Correct the offsets or the mention's text."
            )
        labels: Any = mention.get("labels")
        if labelled and not (_is_strings(labels) and all(labels)):
            raise FgtError(f'a mention needs "labels", a list of type names, not {labels!r:.40}.')
    return record


def add_mention_texts(record: Record) -> None:
    tokens = record.get("tokens")
    for mention in record["mentions"]:
        start, end = mention["start"], mention["end"]
        mention["text"] = record["text"][start:end] if tokens is None else " ".join(tokens[start:end])


def in_batches(records: Iterable[Record], characters: int = 500_000) -> Iterator[list[Record]]:
    """Group records so that a batch's arrays stay small, whether the records are phrases or books."""
    batch: list[Record] = []
    size = 0
    for record in records:
        batch.append(record)
        size += 6 * len(record["tokens"]) if "tokens" in record else len(record["text"])
        size += 30 * (1 + len(record["mentions"]))
        if size >= characters:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _is_strings(value: Any) -> bool:
    try:
        "".join(value)  # The quickest test that every item is a string.
    except TypeError:
        return False
    return isinstance(value, list)


def _squeeze(text: Any) -> str:
    return "".join(("".join(text) if _is_strings(text) else str(text)).split())
