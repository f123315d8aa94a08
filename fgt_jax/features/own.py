"""A user's own feature group: a plain function from the words round a mention to its features."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from fgt_jax.features.tokens import Slots, Tokens

OwnGroup = Callable[[list[str], list[str], list[str]], Iterable[object] | None]

_CONTEXT = 100  # Tokens a side, so that the cost of a mention does not follow the length of its record.


def name_of(function: Callable[..., Any]) -> str:
    """All that a model stores of a user's function."""
    function = getattr(function, "func", function)  # That of a `partial`.
    return getattr(function, "__name__", type(function).__name__)


def named_features(
    function: OwnGroup, tokens: Tokens, damping: float
) -> Iterator[list[tuple[int, Any, str]]]:
    """Each mention's features in the order of its slots: hash, value and name."""
    words = tokens.strings
    left = np.maximum(tokens.record_first, tokens.first - _CONTEXT)
    right = np.minimum(tokens.record_stop, tokens.stop + _CONTEXT)
    for low, first, stop, high in np.column_stack([left, tokens.first, tokens.stop, right]).tolist():
        given = function(words[low:first], words[first:stop], words[stop:high])
        if not isinstance(given, Mapping):
            listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
            names = {str(feature) for feature in listed if feature is not None}
            given = dict.fromkeys(names, max(len(names), 1) ** -damping)
        # A string as a value, as in {"suffix": "ing"}, names a feature.
        pairs = (
            (f"{name}={value}", 1) if isinstance(value, str) else (str(name), value or 0)
            for name, value in given.items()
        )
        yield sorted((zlib.crc32(name.encode(errors="surrogatepass")), value, name) for name, value in pairs)


def slots_for(most: int) -> int:
    """As many as the fullest mention needs, rounded up so that few sizes are ever compiled."""
    return 1 << max(most - 1, 0).bit_length()


def own_group(function: OwnGroup, tokens: Tokens, damping: float) -> Slots:
    found = list(named_features(function, tokens, damping))
    counts = np.array(list(map(len, found)), np.intp)
    is_filled = np.arange(slots_for(int(counts.max(initial=1)))) < counts[:, None]
    slots = np.zeros(is_filled.shape, [("hash", np.uint32), ("value", np.float32)])
    slots[is_filled] = np.array([each[:2] for features in found for each in features], slots.dtype)
    return slots["hash"].T, slots["value"].T
