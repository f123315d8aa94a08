"""The kind and the folded form of each character. Both are part of the model format."""

import sys
import unicodedata

import numpy as np

# One bit a kind, so the kinds within a token can be OR-ed together.
LOWER, UPPER, DIGIT, IDEOGRAPH, SYMBOL, SPACE, SILENT = (1 << bit for bit in range(7))
ALPHANUMERIC = LOWER | UPPER | DIGIT

_SAME_AS = dict.fromkeys('"`´‘’‚“”„«»', "'") | dict.fromkeys("‐‑‒–—―−", "-") | {"…": "."}
# Entries hold `folded << 8 | kind`. Filled on first sight: describing all of Unicode takes a second.
_TABLE = np.zeros(sys.maxunicode + 1, np.uint32)


def classify(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each code point: its form without case or accent, and its kind."""
    entries = _TABLE.take(points)
    if not entries.all():
        for point in set(points[entries == 0].tolist()):
            folded, kind = _describe(chr(point))
            _TABLE[point] = ord(folded) << 8 | kind
        entries = _TABLE.take(points)
    return entries >> 8, entries.astype(np.uint8)


def _describe(char: str) -> tuple[str, int]:
    category = unicodedata.category(char)
    if char.isspace() or category == "Cc" or char == "\u200b":
        return " ", SPACE
    if _is_accent(char) or category == "Cf" or "\ufe00" <= char <= "\ufe0f":
        return " ", SILENT
    if category[0] not in "LMN":
        return _SAME_AS.get(char, char), SYMBOL
    if category == "Lo" and unicodedata.east_asian_width(char) == "W":
        return char, IDEOGRAPH  # These scripts may have no spaces, so each character is a token.
    base, *marks = list(unicodedata.normalize("NFD", char))
    folded = (base if all(map(_is_accent, marks)) else char).lower()[0]
    return folded, DIGIT if category[0] == "N" else UPPER if category in ("Lu", "Lt") else LOWER


def _is_accent(char: str) -> bool:
    return "\u0300" <= char <= "\u036f"
