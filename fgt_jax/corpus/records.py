"""The record, the one form in which text and mentions come in and go out, and its rules."""

from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any, Literal

from fgt_jax.errors import FgtError

Record = dict[str, Any]
Need = Literal["text", "spans", "labels"]  # What a record must have; each includes those before it.

LABEL_KEYS = ("labels", "label", "types", "type", "entity_type", "entity_group", "tag", "class", "category")
_OTHER_LABEL_KEYS = frozenset(LABEL_KEYS[1:])


def check_record(record: Any, need: Need) -> Record:
    """Return the record if it is sound. The caller adds the place to any error.

    Where labels are needed, the mentions come back in order, with one for each span.
    """
    # Every record of every file passes here, so the tests are inline and the messages are elsewhere.
    try:
        if "tokens" in record:
            units = record["tokens"]
            "".join(units)  # The quickest test that every token is a string.
            is_sound = type(units) is list and "text" not in record
        else:
            units = record["text"]
            is_sound = type(units) is str
    except KeyError, TypeError:
        is_sound = False
    if not is_sound:
        raise FgtError(_no_text(record))
    mentions = record.get("mentions")
    if type(mentions) is not list:
        if need == "text" and "mentions" not in record:
            return record
        raise FgtError(
            'the record marks no mentions, and they must be given. In a table, name a column "mention". '
            'In JSON, add "mentions": [{"start": ..., "end": ...}], or [] if it has none. '
            "Or name the format with --format."
        )
    size, previous, in_order = len(units), -1, True
    for mention in mentions:
        try:
            start, end = mention["start"], mention["end"]
        except KeyError, TypeError:
            raise FgtError(
                f'a mention needs a "start" and an "end", and {mention!r:.60} lacks one. Add it.'
            ) from None
        if type(start) is not int or type(end) is not int or not 0 <= start < end <= size:
            raise FgtError(_bad_span(start, end, units))
        if "text" in mention and not holds(units[start:end], mention["text"]):
            raise FgtError(
                f"{_unit(units)} {start} to {end} hold {units[start:end]!r:.80}, but the mention says "
                f"{mention['text']!r:.80}. Correct the offsets or the mention's text."
            )
        labels = mention.get("labels")
        if type(labels) is list:
            for label in labels:
                if type(label) is not str or not label:
                    raise FgtError(f"the label {label!r:.40} is not a type's name. Write each as a string.")
        elif need == "labels" or labels is not None or not _OTHER_LABEL_KEYS.isdisjoint(mention):
            raise FgtError(f'the mention at {start} to {end} has no type. Give it "labels", a list of names.')
        if start <= previous:
            in_order = False
        previous = start
    if not in_order and need == "labels":
        merge_mentions(record)
    return record


def holds(units: str | list[str], text: Any) -> bool:
    """Whether these characters or tokens are that text, spacing aside."""
    return units == text or squeeze(units) == squeeze(text)


def squeeze(text: Any) -> str:
    return "".join("".join(map(str, text) if isinstance(text, list) else str(text)).split())


def units_of(record: Record) -> Any:
    """What the record's offsets count: its tokens, or else its text."""
    return record["tokens"] if "tokens" in record else record["text"]


def text_of(record: Record, start: int | None = None, end: int | None = None) -> str:
    """The record's text, or a span of it. Tokens are joined by spaces."""
    return " ".join(record["tokens"][start:end]) if "tokens" in record else record["text"][start:end]


def token_starts(tokens: Iterable[str]) -> list[int]:
    """Where each token starts in `text_of`, and where one more would."""
    return list(accumulate((len(token) + 1 for token in tokens), initial=0))


def merge_mentions(record: Record) -> None:
    """Sort the mentions, and join those that share a span into one with all their labels."""
    if len(record["mentions"]) < 2:
        return
    by_span: dict[tuple[int, int], Record] = {}
    for mention in record["mentions"]:
        first = by_span.setdefault((mention["start"], mention["end"]), mention)
        if first is not mention:
            if new := [label for label in mention.get("labels", ()) if label not in first.get("labels", ())]:
                first["labels"] = [*first.get("labels", ()), *new]
                mention.pop("scores", None), first.pop("scores", None)  # They no longer pair with the labels.
            first |= mention | first
    record["mentions"] = [by_span[span] for span in sorted(by_span)]


def add_mention_texts(record: Record) -> None:
    for mention in record["mentions"]:
        mention["text"] = text_of(record, mention["start"], mention["end"])


def in_batches(records: Iterable[Record], characters: int = 500_000) -> Iterator[list[Record]]:
    """Group records so that a batch's arrays stay small, whether the records are phrases or books."""
    batch: list[Record] = []
    size = 0
    for record in records:
        batch.append(record)
        size += 6 * len(record["tokens"]) if "tokens" in record else len(record["text"])
        size += 30 * (1 + len(record.get("mentions", ())))
        if size >= characters:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _unit(units: Any) -> str:
    return "tokens" if isinstance(units, list) else "characters"


def _no_text(record: Any) -> str:
    if not isinstance(record, dict):
        return f'{record!r:.40} is not a record. Write an object: {{"text": ..., "mentions": [...]}}.'
    if "tokens" in record:
        return f'"tokens" is {record["tokens"]!r:.40}. Make it a list of strings.'
    return 'the record has no text. Give it a "text" string or a "tokens" list.'


def _bad_span(start: Any, end: Any, units: Any) -> str:
    span, unit = f"the span {start!r:.20} to {end!r:.20}", _unit(units)
    if type(start) is not int or type(end) is not int:
        return f'{span} is not made of whole numbers. Correct its "start" and "end".'
    if start >= end:
        cause = "is empty" if start == end else "ends before it starts"
        return f"{span} {cause}. Make the end one more than the last of its {unit}."
    if unit == "tokens" and start >= 0 and end <= len(" ".join(units)):
        return (
            f"{span} runs past the record's {len(units)} tokens. Count tokens from 0; "
            "or, if these are character offsets, pass --offsets=characters."
        )
    return f"{span} lies outside the record's {len(units)} {unit}. Count {unit} from 0."
