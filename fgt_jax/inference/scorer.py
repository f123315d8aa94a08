"""A model's answers for a corpus, as arrays. A small job needs no JAX, and so no compiling."""

from functools import cached_property
from typing import Any

import numpy as np

from fgt_jax import portable
from fgt_jax.corpus import Corpus
from fgt_jax.inference.wishes import check_type
from fgt_jax.model import Decoding, Model, row_table

_SMALL_JOB = 2_000_000  # Weights read: those of about 400 mentions.
_BLOCK = 1_000_000  # As many as stay in the processor's cache.
_RULED_OUT = -1e4


class Scorer:
    """Where `within` names a type, each mention is taken to be of it."""

    def __init__(self, model: Model) -> None:
        self.model, self._decoding = model, model.decoding

    def __reduce__(self) -> tuple[Any, ...]:
        return Scorer, (self.model,)  # Another process makes its own arrays.

    def scores(self, corpus: Corpus) -> np.ndarray:
        """`[mentions, types]`."""
        return self._run("scores", corpus)[:, : self._decoding.types]

    def probabilities(self, corpus: Corpus, within: str | None = None) -> np.ndarray:
        """`[mentions, types]`."""
        return self._run("probabilities", corpus, within)[:, : self._decoding.types]

    def shares(self, corpus: Corpus, within: str | None = None) -> np.ndarray:
        """`[mentions, types]`: the probability that a path ends at each type."""
        tree, found = self.model.taxonomy, self.probabilities(corpus, within).T.copy()
        for number, name in enumerate(tree.names):  # A type comes before its children, so it is still whole.
            if parent := tree.parents[name]:
                found[tree.index[parent]] -= found[number]
        return found.T.clip(0)

    def paths(self, corpus: Corpus, within: str | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Each mention's types, padded with -1, and their probabilities."""
        types, probabilities = np.split(self._run("paths", corpus, within), 2, axis=1)
        return types.astype(int), probabilities

    @cached_property
    def _rows(self) -> np.ndarray:
        return row_table(self.model.buckets, self.model.extractor)

    @cached_property
    def _compiled(self) -> Any:
        from fgt_jax.inference.compiled import Compiled

        return Compiled(self.model, self._rows)

    def _run(self, wanted: str, corpus: Corpus, within: str | None = None) -> np.ndarray:
        """A row a mention. That of "paths" is its types, then their probabilities."""
        model, decoding = self.model, self._decoding
        if not len(corpus.mention_starts):
            return np.zeros((0, 2 * len(decoding.paths)), np.float32)
        if within:
            paths, number = decoding.paths, check_type(within, model.taxonomy)
            is_allowed = (paths == number).any(axis=1) | np.isin(np.arange(len(paths)), paths[number])
            offsets = np.float32(_RULED_OUT) * ~is_allowed
            if model.decoder == "several_paths":  # Ruling the others out does not rule it in.
                offsets[paths[number][paths[number] >= 0]] = -_RULED_OUT
            decoding = decoding._replace(offsets=offsets)
        ids, values = model.extractor(corpus)
        weights = (ids.size + len(ids) * len(decoding.paths) // 4) * model.params.types.shape[1]
        # On rounded rows NumPy keeps up with XLA, so the bundled model never waits for JAX to load.
        if model.kernel or model.decoder != "best_path" or (weights > _SMALL_JOB and model.steps is None):
            return self._compiled(wanted, decoding, ids, values)
        blocks = (np.array_split(each, 1 + weights // _BLOCK) for each in (self._rows.take(ids), values))
        return np.concatenate(
            [_with_numpy(wanted, model.params, decoding, *each) for each in zip(*blocks, strict=True)]
        )


def _with_numpy(
    wanted: str, params: portable.Params, decoding: Decoding, rows: np.ndarray, values: np.ndarray
) -> np.ndarray:
    features, types = map(np.asarray, params)
    scores = np.matvec(types, np.vecmat(values, features.take(rows, axis=0).astype(np.float32)))
    if wanted == "scores":
        return scores
    scores += 0 if decoding.offsets is None else decoding.offsets
    probabilities = portable.type_probabilities(np, scores * decoding.scale, decoding.paths)
    if wanted == "probabilities":
        return probabilities
    paths = portable.best_path(np, probabilities, decoding.paths, decoding.threshold)
    paths[paths >= decoding.types] = -1
    return np.column_stack([paths, np.take_along_axis(probabilities, paths, axis=1)])
