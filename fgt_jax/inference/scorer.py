"""A model's answers for a corpus, as arrays. Most models need no JAX for it, and so no compiling."""

import sys
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from fgt_jax.corpus import Corpus
from fgt_jax.decoders import MANY_COLUMNS, answer
from fgt_jax.inference.wishes import check_type
from fgt_jax.model import Model, row_table, score_blocks

_SMALL_JOB = 2_000_000  # Weights read: those of about 400 mentions.
_RULED_OUT = -1e4

type Mentions = Corpus | tuple[np.ndarray, np.ndarray]  # Or what the model's extractor gave for it.


class Scorer:
    """Where `within` names a type, each mention is taken to be of it."""

    def __init__(self, model: Model) -> None:
        self.model, self._decoding = model, model.decoding

    def __reduce__(self) -> tuple[Any, ...]:
        return Scorer, (self.model,)  # Another process makes its own arrays.

    def scores(self, corpus: Mentions) -> np.ndarray:
        """`[mentions, types]`."""
        return self._run("scores", corpus)[:, : self._decoding.types]

    def probabilities(self, corpus: Mentions, within: str | None = None) -> np.ndarray:
        """`[mentions, types]`."""
        return self._run("probabilities", corpus, within)[:, : self._decoding.types]

    def shares(self, corpus: Mentions, within: str | None = None) -> np.ndarray:
        """`[mentions, types]`: the probability that a path ends at each type."""
        tree, found = self.model.taxonomy, self.probabilities(corpus, within).T.copy()
        for number, name in enumerate(tree.names):  # A type comes before its children, so it is still whole.
            if parent := tree.parents[name]:
                found[tree.index[parent]] -= found[number]
        return found.T.clip(0)

    def paths(self, corpus: Mentions, within: str | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Each mention's types, padded with -1, and their probabilities."""
        types, probabilities = np.split(self._run("paths", corpus, within), 2, axis=1)
        return types.astype(int), probabilities

    def slopes(self, ids: np.ndarray, values: np.ndarray, types: Sequence[int]) -> np.ndarray:
        """`[mentions, slots]`: how the score of each mention's type changes with each of its values."""
        if self.model.kernel:
            return self._compiled.slopes(ids, values, np.array(types))
        features, embeddings = map(np.asarray, self.model.params)
        return np.array(
            [features[self._rows[each]] @ embeddings[n] for each, n in zip(ids, types, strict=True)]
        )

    @cached_property
    def _rows(self) -> np.ndarray:
        return row_table(self.model.buckets, self.model.extractor)

    @cached_property
    def _compiled(self) -> Any:
        from fgt_jax.inference.compiled import Compiled

        return Compiled(self.model, self._rows)

    def _run(self, wanted: str, corpus: Mentions, within: str | None = None) -> np.ndarray:
        """A row a mention. That of "paths" is its types, then their probabilities."""
        model, decoding = self.model, self._decoding
        if isinstance(corpus, Corpus) and not len(corpus.mention_starts):
            return np.zeros((0, 2 * len(decoding.paths)), np.float32)
        if within:
            paths, number = decoding.paths, check_type(within, model.taxonomy)
            is_allowed = (paths == number).any(axis=1) | np.isin(np.arange(len(paths)), paths[number])
            offsets = np.float32(_RULED_OUT) * ~is_allowed
            if model.decoder == "several_paths":  # Ruling the others out does not rule it in.
                offsets[paths[number][paths[number] >= 0]] = -_RULED_OUT
            decoding = decoding._replace(offsets=offsets)
        ids, values = corpus if isinstance(corpus, tuple) else model.extractor(corpus)
        weights = (ids.size + len(ids) * len(decoding.paths) // 4) * model.params.types.shape[1]
        repays_jax = weights > _SMALL_JOB and (len(decoding.paths) > MANY_COLUMNS or _has_accelerator())
        if model.kernel or callable(model.decoder) or repays_jax:
            return self._compiled(wanted, decoding, ids, values)
        blocks = score_blocks(model.params, self._rows.take(ids), values)
        return np.concatenate([answer(wanted, each, decoding, model.decoder) for each in blocks])


def _has_accelerator() -> bool:
    """On a CPU, NumPy keeps up with XLA. An accelerator repays loading JAX only if the caller has done so."""
    return "jax" in sys.modules and sys.modules["jax"].default_backend() != "cpu"
