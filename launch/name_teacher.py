"""A published NER model, run by our encoder. It marks the names that the bundled finder learns from."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import huggingface_hub
import jax
import numpy as np
import safetensors.numpy
import tokenizers
from tqdm import tqdm

from fgt_jax.encoder import Encoder, pieces
from fgt_jax.encoder.bert import Bert, Weights

NAME = "dslim/distilbert-NER"  # Apache 2.0. Its tags are O, then B and I for each of four types.
_LENGTH, _HEIGHT = 96, 10


def mark_names(sentences: Sequence[list[str]]) -> list[list[tuple[int, int]]]:
    """The token ranges of each sentence's names. A sentence must be under 50 tokens or so."""
    encoder = Encoder.pretrained(NAME, _LENGTH)
    stored = safetensors.numpy.load_file(huggingface_hub.hf_hub_download(NAME, "model.safetensors"))
    tokenizer: Any = tokenizers.Tokenizer.from_str(encoder.tokenizer).compile()
    plain = {"padding": None, "truncation": None}
    opening, closing = tokenizer.encode("", **plain).ids
    spans, firsts = [], []
    for sentence in sentences:
        words = [each.ids for each in tokenizer.encode_batch(sentence, add_special_tokens=False, **plain)]
        window = [opening, *list(chain.from_iterable(words))[: _LENGTH - 2], closing]
        spans.append(pieces.Span(window, 0, len(window)))
        firsts.append(np.cumsum([1, *map(len, words[:-1])]).clip(max=len(window) - 1))

    @jax.jit
    def tag(weights: Weights, rows: pieces.Rows) -> jax.Array:
        states = Bert(encoder.shape).apply({"params": weights}, rows.ids, rows.positions, rows.texts)
        return (states @ stored["classifier.weight"].T + stored["classifier.bias"]).argmax(axis=-1)

    found: list[list[tuple[int, int]]] = [[] for _ in sentences]
    weights, blocks = (
        jax.device_put(encoder.weights),
        pieces.in_blocks(spans, pieces.pack(spans, _LENGTH), _LENGTH, _HEIGHT),
    )
    for rows, numbers in tqdm(list(blocks), "Marking names"):
        tags, numbers = np.asarray(tag(weights, rows)), numbers.reshape(rows.starts.shape)
        for row, place in np.argwhere(numbers >= 0):
            number = numbers[row, place]
            found[number] = _ranges(tags[row, rows.starts[row, place] + firsts[number]].tolist())
    return found


def _ranges(tags: list[int]) -> list[tuple[int, int]]:
    ranges: list[tuple[int, int]] = []
    for place, tag in enumerate(tags):
        if tag and tag % 2 == 0 and ranges and ranges[-1][1] == place:
            ranges[-1] = ranges[-1][0], place + 1
        elif tag:
            ranges.append((place, place + 1))
    return ranges
