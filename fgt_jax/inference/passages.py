"""Cutting a text where no name can go on: at a tab, a web or mail address, or a line break but a wrap."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

_ADDRESS = re.compile(r"(?<![\w.+-])(?:(?:\w+://|www\.)\S+|[\w.+-]+@[\w-]+(?:\.[\w-]+)+)")
_NARROWEST, _USUAL, _WIDEST = 25, 60, 130  # The widths that text is wrapped to.
_RAGGED = 12
_PROSE = re.compile(r"(?<!\S)[a-z]{3}")
# Up to a tab or the end. A longer run is cut after a sentence, or else after a word, or else anywhere.
_CUTS = re.compile("|".join(rf"[^\t]{{1,50000}}{end}" for end in (r"(?![^\t])", r"(?<=[.!?])\s", r"\s", "")))


def passages(text: str) -> Iterator[tuple[int, str]]:
    r"""Each with its offset.

    >>> list(passages("Paris\nLondon\tRome"))
    [(0, 'Paris\n'), (6, 'London'), (13, 'Rome')]
    """
    lines = text.splitlines(keepends=True)
    if "@" in text or "://" in text or "www." in text:
        text = _ADDRESS.sub(lambda match: "\t" * len(match[0]), text)
    widths = [len(line.rstrip()) for line in lines]
    starts = list(accumulate(map(len, lines), initial=0))
    cuts = [starts[n] for n in range(1, len(lines)) if not _is_wrapped(lines, widths, n)]
    for start, end in pairwise([0, *cuts, len(text)]):
        yield from ((match.start(), match[0]) for match in _CUTS.finditer(text, start, end))


def _is_wrapped(lines: list[str], widths: list[int], number: int) -> bool:
    """Whether this line goes on from the last: a line of prose, which had no room for its first word."""
    if not (widths[number] and widths[number - 1]):
        return False
    if (word := lines[number].split(None, 1)[0])[0].islower():
        return True
    *_, second, width = sorted(widths[max(number - 3, 0) : number + 2])
    is_margin = _NARROWEST <= width <= _WIDEST and (width >= _USUAL or width - second < _RAGGED)
    return is_margin and widths[number - 1] + 1 + len(word) > width and bool(_PROSE.search(lines[number - 1]))
