"""Working out what a record's offsets count, where it may be tokens, code points or UTF-16 units."""

import re
from bisect import bisect_left
from itertools import chain
from typing import Any

from fgt_jax.corpus.records import Record, holds
from fgt_jax.errors import FgtError

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


class _Place(dict[str, Any]):
    """One of several places of a mention that had no offsets, until `settle_repeats`."""


def settle_offsets(record: Record, unit: str | None, *, may_be_utf16: bool) -> None:
    """Leave the record with tokens or with text, and offsets that count them. `unit` is the user's word."""
    text, tokens = record.get("text"), record.get("tokens")
    has_tokens = isinstance(tokens, list) and all(isinstance(token, str) for token in tokens)
    mentions = [each for each in record["mentions"] if isinstance(each, dict)]
    placed = [each for each in mentions if type(each.get("start")) is type(each.get("end")) is int]
    if not isinstance(text, str):
        if not has_tokens or unit in (None, "tokens"):
            return
        text = record["text"] = " ".join(record.pop("tokens"))
    elif "tokens" in record:
        if has_tokens and (
            unit == "tokens" or (unit is None and _counts_tokens(placed, text, record["tokens"]))
        ):
            record["source_text"] = record.pop("text")
            return
        record["source_tokens"] = record.pop("tokens")
    elif unit == "tokens":
        record["tokens"] = record.pop("text").split()
        return

    if unit == "utf16" or (unit is None and _counts_utf16(placed, text, may_be_utf16)):
        for mention, span in zip(placed, _from_utf16(placed, text), strict=True):
            mention["start"], mention["end"] = span
    if any(map(_is_named_only, mentions)):
        record["mentions"] = [found for each in record["mentions"] for found in _placed(each, text)]


def settle_repeats(record: Record, *, is_whole: bool = True) -> None:
    """Of the places of a name that is in the text several times, drop those within another mention.

    That needs all the text's mentions, which a record that `is_whole` has.
    """
    places: dict[str, dict[int, Record]] = {}
    for each in (each for each in record["mentions"] if type(each) is _Place):
        first = places.setdefault(each["text"].strip(), {}).setdefault(each["start"], each)
        if not is_whole or first.get("labels") != each.get("labels"):
            cause = ", and is given different types" * is_whole
            raise FgtError(
                f"{each['text']!r:.60} is in the text several times{cause}. "
                'Say which is meant with "start" and "end".'
            )
    if not places:
        return
    others = [each for each in record["mentions"] if type(each) is not _Place]
    spans = [
        each
        for each in others
        if isinstance(each, dict) and type(each.get("start")) is type(each.get("end")) is int
    ]
    spans += chain.from_iterable(map(dict.values, places.values()))
    reach, free = 0, set()
    for span in sorted(spans, key=lambda each: (each["start"], -each["end"])):
        if span["end"] > reach:
            reach = span["end"]
            free.add(id(span))
    for its in places.values():
        others += map(dict, [each for each in its.values() if id(each) in free] or its.values())
    record["mentions"] = others


def has_wide(text: str) -> bool:
    """Whether any character is two UTF-16 units."""
    return not text.isascii() and bool(_ASTRAL.search(text))


def _counts_tokens(mentions: list[Record], text: str, tokens: list[str]) -> bool:
    def fits(mention: Record, units: str | list[str]) -> bool:
        start, end = mention["start"], mention["end"]
        if not 0 <= start < end <= len(units):
            return False
        if "text" in mention:
            return holds(units[start:end], mention["text"])
        return units is tokens or _is_whole(text, start, end)

    as_tokens, as_text = (all(fits(mention, units) for mention in mentions) for units in (tokens, text))
    if as_tokens and as_text:
        for span in (slice(mention["start"], mention["end"]) for mention in mentions):
            if not holds(tokens[span], text[span]):
                raise FgtError(
                    f"the record has both text and tokens, so a mention may be {text[span]!r:.40} or "
                    f"{' '.join(tokens[span])!r:.40}. Pass --offsets=characters or --offsets=tokens."
                )
    return as_tokens


def cuts_a_word(text: str, start: int, end: int) -> bool:
    """Whether the span cuts a word, or parts a letter from its accent."""
    for at in (start, end):
        pair = text[at - 1 : at + 1] if 0 < at < len(text) else "  "
        # Scripts with no case often have no spaces either.
        if (pair.isalnum() and pair.upper() != pair.lower()) or "\u0300" <= pair[1] <= "\u036f":
            return True
    return False


def _is_whole(text: str, start: int, end: int) -> bool:
    """Whether the span is whole words, with no space at its ends."""
    return (
        end <= len(text) and not cuts_a_word(text, start, end) and text[start:end] == text[start:end].strip()
    )


def shifted_mentions(record: Record) -> list[Record]:
    """Of a record with text. A mention that spells itself out has been checked against it."""
    unspelt = (each for each in record.get("mentions", ()) if "text" not in each)
    return [each for each in unspelt if cuts_a_word(record["text"], each["start"], each["end"])]


def _counts_utf16(mentions: list[Record], text: str, is_likely: bool) -> bool:
    if not has_wide(text):
        return False
    moved = [
        (mention, text[start:end])
        for mention, (start, end) in zip(mentions, _from_utf16(mentions, text), strict=True)
        if (start, end) != (mention["start"], mention["end"])
    ]
    if named := [(mention, shifted) for mention, shifted in moved if "text" in mention]:
        as_points = all(holds(text[each["start"] : each["end"]], each["text"]) for each, _ in named)
        return all(holds(shifted, each["text"]) for each, shifted in named) and (is_likely or not as_points)
    if moved and is_likely:
        as_points = all(_is_whole(text, each["start"], each["end"]) for each in mentions)
        if all(_is_whole(text, *span) for span in _from_utf16(mentions, text)) != as_points:
            return not as_points
        raise FgtError(
            "after an emoji the offsets may count code points or UTF-16 units, and the mention has no text "
            "to settle it. Pass --offsets=utf16 or --offsets=characters."
        )
    return False


def _from_utf16(mentions: list[Record], text: str) -> list[tuple[int, int]]:
    wide = [match.start() + earlier for earlier, match in enumerate(_ASTRAL.finditer(text))]
    spans = ((mention["start"], mention["end"]) for mention in mentions)
    return [(start - bisect_left(wide, start), end - bisect_left(wide, end)) for start, end in spans]


def _is_named_only(mention: Any) -> bool:
    return (
        isinstance(mention, dict)
        and mention.keys().isdisjoint(("start", "end"))
        and isinstance(mention.get("text"), str)
    )


def _placed(mention: Any, text: str) -> list[Any]:
    """A mention that has no offsets, at each place where the text has its words."""
    if not _is_named_only(mention):
        return [mention]
    name = mention["text"].strip()
    spans = [match.span() for match in re.finditer(re.escape(name), text)] if name else []
    whole = [span for span in spans if not cuts_a_word(text, *span)]
    if not whole and len(spans) != 1:
        cause = "only within other words" if spans else "not"
        raise FgtError(
            f"the mention {name!r:.60} is {cause} in the text. "
            'Spell it as the text does, or give "start" and "end".'
        )
    return [
        (_Place if len(whole) > 1 else dict)(mention, start=start, end=end) for start, end in whole or spans
    ]
