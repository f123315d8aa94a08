"""Working out what a record's offsets count, where it may be tokens, code points or UTF-16 units."""

import re
from bisect import bisect_left

from fgt_jax.corpus.records import Record, holds
from fgt_jax.errors import FgtError

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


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
    for mention in mentions:
        if "start" not in mention and "end" not in mention and isinstance(mention.get("text"), str):
            mention["start"], mention["end"] = _find(mention["text"].strip(), text)


def _counts_tokens(mentions: list[Record], text: str, tokens: list[str]) -> bool:
    def fits(mention: Record, units: str | list[str]) -> bool:
        start, end = mention["start"], mention["end"]
        if not 0 <= start < end <= len(units):
            return False
        if "text" in mention:
            return holds(units[start:end], mention["text"])
        return units is tokens or not (
            cuts_a_word(text, start, end) or text[start:end] != text[start:end].strip()
        )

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


def shifted_mentions(record: Record) -> list[Record]:
    """Of a record with text. A mention that spells itself out has been checked against it."""
    unspelt = (each for each in record.get("mentions", ()) if "text" not in each)
    return [each for each in unspelt if cuts_a_word(record["text"], each["start"], each["end"])]


def _counts_utf16(mentions: list[Record], text: str, is_likely: bool) -> bool:
    if text.isascii() or not _ASTRAL.search(text):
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
        raise FgtError(
            "after an emoji the offsets may count code points or UTF-16 units, and the mention has no text "
            "to settle it. Pass --offsets=utf16 or --offsets=characters."
        )
    return False


def _from_utf16(mentions: list[Record], text: str) -> list[tuple[int, int]]:
    wide = [match.start() + earlier for earlier, match in enumerate(_ASTRAL.finditer(text))]
    spans = ((mention["start"], mention["end"]) for mention in mentions)
    return [(start - bisect_left(wide, start), end - bisect_left(wide, end)) for start, end in spans]


def _find(name: str, text: str) -> tuple[int, int]:
    """The one place of a mention that has no offsets."""
    spans = [match.span() for match in re.finditer(re.escape(name), text)] if name else []
    spans = [span for span in spans if not cuts_a_word(text, *span)] or spans
    if len(spans) != 1:
        cause = f"is in the text {len(spans)} times" if spans else "is not in the text"
        raise FgtError(
            f'the mention {name!r:.60} {cause}. Spell it as the text does, or give "start" and "end".'
        )
    return spans[0]
