"""A made-up language with ten thousand types, for lack of a public set of that size."""

from itertools import product
from pathlib import Path
from string import ascii_lowercase

import numpy as np

from fgt_jax.corpus.formats.jsonl import encode_jsonl

BRANCHES = 20, 20, 25
_WORDS, _CONTEXT = 100_000, 12
_CUES = 40, 10, 4  # The words that hint at a type of each level. Types share some.
_CUE_CHANCE, _HEAD_CHANCE, _HEADS = 0.1, 0.4, 5


def write(file: Path, count: int, seed: int) -> None:
    """Records of one mention each. All seeds speak the same language."""
    language, random = np.random.default_rng(0), np.random.default_rng([1, seed])
    letters = language.choice(list(ascii_lowercase), (_WORDS, 9)).tolist()
    words = np.array(["".join(each[: 4 + n % 6]) for n, each in enumerate(letters)], object)
    types = [f"/a{a}/b{b}/c{c}" for a, b, c in product(*map(range, BRANCHES))]
    leaves = language.permutation(len(types))[_zipf(random, len(types), 0.7, count)]

    context = _zipf(random, _WORDS, 1.0, (count, _CONTEXT))
    levels = random.random(context.shape) // _CUE_CHANCE
    for level, (size, cues) in enumerate(zip(np.cumprod(BRANCHES), _CUES, strict=True)):
        own = language.integers(_WORDS, size=(size, cues))
        hints = own[(leaves * size // len(types))[:, None], random.integers(cues, size=context.shape)]
        context = np.where(levels == level, hints, context)
    names = random.integers(_WORDS, size=(count, 2))
    heads = language.integers(_WORDS, size=(len(types), _HEADS))[leaves, random.integers(_HEADS, size=count)]
    names[:, 1] = np.where(random.random(count) < _HEAD_CHANCE, heads, names[:, 1])

    start, capitals = _CONTEXT // 2, np.array([word.title() for word in words], object)
    sentences = np.hstack([words[context[:, :start]], capitals[names], words[context[:, start:]]])
    file.write_bytes(
        encode_jsonl(
            {
                "tokens": tokens.tolist(),
                "mentions": [{"start": start, "end": start + 2, "labels": [types[n]]}],
            }
            for tokens, n in zip(sentences, leaves.tolist(), strict=True)
        )
    )


def _zipf(random: np.random.Generator, size: int, power: float, shape: int | tuple[int, int]) -> np.ndarray:
    weights = np.arange(1, size + 1) ** -power
    return random.choice(size, shape, p=weights / weights.sum())
