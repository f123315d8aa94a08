"""The names that training marked, found again by their hashes whatever their case."""

import numpy as np

from fgt_jax.features.hashing import SliceHasher
from fgt_jax.features.tables import WordTable
from fgt_jax.features.tokens import Tokens

# The bits of a table's value: these tokens begin a longer name; they are a name with a capital, or without.
GOES_ON, WITH_CAPITAL, WITHOUT_CAPITAL = 1, 2, 4
LONGEST = 12


def match_names(tokens: Tokens, names: WordTable) -> tuple[np.ndarray, np.ndarray]:
    """`[2, matches]` token ranges, overlapping or not, and whether each needs no capital."""
    hasher, first = SliceHasher(tokens.word), np.arange(tokens.record_bounds[-1])
    room = tokens.record_bounds[1:].repeat(np.diff(tokens.record_bounds)) - first
    found = [np.zeros((3, 0), np.intp)]
    for length in range(1, LONGEST + 1):
        if not len(first := first[room[first] >= length]):
            break
        bits = names(hasher(first, first + length))
        is_name = _is_name(bits, tokens.is_capital[first])
        found.append(np.array([first[is_name], first[is_name] + length, bits[is_name]]))
        first = first[bits & GOES_ON != 0]
    matches = np.hstack(found)
    return matches[:2], matches[2] & WITHOUT_CAPITAL != 0


def is_known(tokens: Tokens, names: WordTable) -> np.ndarray:
    """Whether each mention is one of the names."""
    return _is_name(
        names(SliceHasher(tokens.word)(tokens.first, tokens.stop)), tokens.is_capital[tokens.first]
    )


def _is_name(bits: np.ndarray, is_capital: np.ndarray) -> np.ndarray:
    return bits & np.where(is_capital, WITH_CAPITAL, WITHOUT_CAPITAL) != 0
