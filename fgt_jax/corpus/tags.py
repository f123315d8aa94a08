"""Mentions from one tag a token: BIO, IOB1, BIOES, BILOU and IO."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from fgt_jax.corpus.records import Record
from fgt_jax.errors import FgtError

OUTSIDE = frozenset({"O", "o"})
PREFIXED = re.compile(r"(?i)([BIESLUM])[-_](\S.*)")
_KEY = 0xFFFF_FFFC  # The bits of a tag's code that number its types.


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


def mentions_from_tags(tags: list[str], prefixes: bool | None) -> list[Record]:
    mentions: list[Record] = []
    open_key = None
    for position, written in enumerate(tags):
        if written in OUTSIDE:
            open_key = None
            continue
        if (tag := parse_tag(written, prefixes)) is None:
            raise FgtError(bad_tag(written))
        if tag.key == open_key and not tag.opens:
            mentions[-1]["end"] += 1
        else:
            mentions.append({"start": position, "end": position + 1, "labels": [*tag.labels]})
        open_key = None if tag.closes else tag.key
    return mentions


class TagCodes(dict[str, int]):
    """Numbers each tag when it is first looked up, so that whole columns of them can be read as arrays."""

    def __init__(self, prefixes: bool | None) -> None:
        self.prefixes = prefixes
        self.keys_seen: dict[frozenset[str], int] = {}
        self.labels: list[tuple[str, ...]] = []

    def __missing__(self, written: str) -> int:
        if written in OUTSIDE or (tag := parse_tag(written, self.prefixes)) is None:
            raise KeyError(written)
        key = self.keys_seen.setdefault(tag.key, len(self.keys_seen))
        self[written] = len(self.labels) << 32 | key << 2 | tag.closes << 1 | tag.opens
        self.labels.append(tag.labels)
        return self[written]

    def spans(self, tags: Iterable[str], places: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray, Any]:
        """The first place, the length and the labels of each mention. Neighbours are `step` apart."""
        codes = np.fromiter(map(self.__getitem__, tags), np.int64, len(places))
        opens = np.ones(len(codes) + 1, bool)
        # A mention goes on where the types are the same, no tag opens or closes, and no token comes between.
        differences = (codes[1:] & _KEY + 1) ^ (codes[:-1] & _KEY + 2)
        np.logical_or(differences, places[1:] - places[:-1] != step, out=opens[1:-1])
        edges = opens.nonzero()[0]
        firsts = edges[:-1]
        return (
            places[firsts],
            edges[1:] - firsts,
            map(self.labels.__getitem__, (codes[firsts] >> 32).tolist()),
        )


def bad_tag(tag: str) -> str:
    return f"{tag!r:.40} is not a tag like the others. Write O, B-type or I-type."
