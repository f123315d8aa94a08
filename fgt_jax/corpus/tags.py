"""Mentions from one tag a token: BIO, IOB1, BIOES, BILOU and IO."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple

from fgt_jax.corpus.records import Record
from fgt_jax.errors import FgtError

OUTSIDE = frozenset({"O", "o"})
PREFIXED = re.compile(r"(?i)([BIESLUM])[-_](\S.*)")


class Tag(NamedTuple):
    opens: bool
    closes: bool
    labels: tuple[str, ...]
    key: frozenset[str]  # FIGER lists a mention's labels in any order from token to token.


def has_prefixes(tags: Iterable[str]) -> bool | None:
    """True for BIO and its kin, false for IO, and None if no tag tells."""
    votes = [bool(PREFIXED.match(tag)) for tag in tags if tag not in OUTSIDE]
    return 2 * sum(votes) >= len(votes) if votes else None


@lru_cache(maxsize=1 << 14)
def parse_tag(tag: str, prefixes: bool | None) -> Tag | None:
    """None if this is not a mention's tag in that scheme."""
    match = None if prefixes is False else PREFIXED.fullmatch(tag)
    prefix, names = (match[1].upper(), match[2]) if match else ("I", tag)
    labels = tuple(dict.fromkeys(name.strip() for name in names.split(",")))
    if (prefixes and not match) or not all(labels):
        return None
    return Tag(prefix in "BSU", prefix in "ELSU", labels, frozenset(labels))


def mark(targets: Iterable[list[Record]], positions: Iterable[int], tags: Iterable[Tag]) -> None:
    """For each tagged token, add a mention to its sentence's list, or lengthen the last one."""
    last: Record = {}
    open_key = None
    for mentions, position, (opens, closes, labels, key) in zip(targets, positions, tags, strict=False):
        if not opens and mentions and last["end"] == position and key == open_key:
            last["end"] = position + 1
        else:
            last = {"start": position, "end": position + 1, "labels": [*labels]}
            mentions.append(last)
        open_key = None if closes else key


def mentions_from_tags(tags: list[str]) -> list[Record]:
    positions = [position for position, tag in enumerate(tags) if tag not in OUTSIDE]
    prefixes, parsed = has_prefixes(tags), []
    for position in positions:
        if (tag := parse_tag(tags[position], prefixes)) is None:
            raise FgtError(bad_tag(tags[position]))
        parsed.append(tag)
    mentions: list[Record] = []
    mark(repeat(mentions), positions, parsed)
    return mentions


def bad_tag(tag: str) -> str:
    return f"{tag!r:.40} is not a tag like the others. Write O, B-type or I-type."
