"""`EntityTyper`: a trained model behind one call."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import Any

import jax
import numpy as np

from fgt_jax import checkpoint, core
from fgt_jax.corpus import Corpus, Data, Record, in_batches, read
from fgt_jax.errors import FgtError
from fgt_jax.files import PathLike
from fgt_jax.model import Decoding, Model, decode, row_table, score_batch

# Every call is padded to one of these sizes, so there are two compilations at most.
_SMALL, _LARGE = 16, 1024


class EntityTyper:
    """Gives each mention a path in the type tree. Get one from `fgt_jax.train` or `EntityTyper.load`."""

    def __init__(self, model: Model) -> None:
        self.model = model
        rows = row_table(model.buckets, model.extractor)
        self._arrays = jax.device_put((model.params, model.kernel, rows, model.decoding))
        self._labels = [model.taxonomy.path(name) for name in model.taxonomy.names] + [()]

    @classmethod
    def load(cls, path: PathLike) -> "EntityTyper":
        """Open a model folder."""
        return cls(checkpoint.load_model(path))

    def save(self, path: PathLike) -> None:
        """Write a model folder. An older model there is replaced; any other folder is refused."""
        checkpoint.save_model(self.model, path)

    @property
    def types(self) -> tuple[str, ...]:
        """Every type that the model can give."""
        return self.model.taxonomy.names

    def __call__(
        self, text: Any = None, spans: Sequence[Any] | None = None, *, tokens: Sequence[Any] | None = None
    ) -> Any:
        """Type the mentions of one input, or of each in a list. One record comes back for each.

        typer("Zoë sang.", spans=[(0, 3)])                          # Offsets count code points.
        typer(tokens=["Zoë", "sang", "."], spans=[(0, 1)])          # Offsets count tokens.
        typer(["Zoë sang.", "In Łódź."], spans=[[(0, 3)], [(3, 7)]])
        typer({"text": "Zoë sang.", "mentions": [{"start": 0, "end": 3}]})
        """
        if isinstance(text, dict):
            return self([text])[0]
        if tokens is not None:
            return self(_record("tokens", list(tokens), spans))
        if isinstance(text, str):
            return self(_record("text", text, spans))
        records = list(text)
        if records and not isinstance(records[0], dict):
            records = _records(records, spans)
        return [
            record
            for batch in in_batches(read(records))
            for record in self._annotate(batch, *self._decide(Corpus.from_records(batch)))
        ]

    def predict(self, data: Data) -> Iterator[Record]:
        """Stream typed records from files or from any iterable of records, in bounded memory."""
        # One batch is scored on a second thread while this one reads the next and writes the last.
        with ThreadPoolExecutor(1) as worker:
            waiting = []
            for batch in in_batches(read(data)):
                waiting.append((batch, worker.submit(self._decide, Corpus.from_records(batch))))
                if len(waiting) > 1:
                    batch, answer = waiting.pop(0)
                    yield from self._annotate(batch, *answer.result())
            for batch, answer in waiting:
                yield from self._annotate(batch, *answer.result())

    def _decide(self, corpus: Corpus) -> tuple[Corpus, np.ndarray, np.ndarray]:
        """The corpus, with each mention's path and the probabilities along it."""
        count = len(corpus.mention_starts)
        if not count:
            return corpus, np.zeros((0, 1), int), np.zeros((0, 1))
        size = _SMALL if count <= 8 * _SMALL else _LARGE
        ids, values = (_in_blocks(array, size) for array in self.model.extractor(corpus))
        answers = [
            _predict(*self._arrays, *block, self.model.decoder) for block in zip(ids, values, strict=True)
        ]
        paths, probabilities = (np.concatenate(parts)[:count] for parts in zip(*answers, strict=True))
        return corpus, paths, probabilities

    def _annotate(
        self, batch: list[Record], corpus: Corpus, paths: np.ndarray, probabilities: np.ndarray
    ) -> list[Record]:
        # A type's number is above its ancestors', so the largest on a path names the whole path.
        labels = map(self._labels.__getitem__, paths.max(axis=1).tolist())
        scores = probabilities.astype(float).round(4).tolist()
        given = chain.from_iterable(record["mentions"] for record in batch)
        typed = (
            {**mention, "text": text, "labels": list(names), "scores": values[: len(names)]}
            for mention, text, names, values in zip(
                given, corpus.mention_texts(), labels, scores, strict=True
            )
        )
        return [{**record, "mentions": [next(typed) for _ in record["mentions"]]} for record in batch]


@partial(jax.jit, static_argnames="decoder")
def _predict(
    params: core.Params,
    kernel: core.Kernel | None,
    rows: jax.Array,
    decoding: Decoding,
    ids: jax.Array,
    values: jax.Array,
    decoder: str,
) -> tuple[jax.Array, jax.Array]:
    scores = score_batch(params, kernel, rows[ids], values)
    paths, probabilities = jax.vmap(lambda each: decode(each, decoding, decoder))(scores)
    return paths, jax.vmap(lambda each, path: each[path])(probabilities, paths)


def _in_blocks(array: np.ndarray, size: int) -> np.ndarray:
    padded = np.zeros((-(-len(array) // size) * size, array.shape[1]), array.dtype)
    padded[: len(array)] = array
    return padded.reshape(-1, size, array.shape[1])


def _records(inputs: list[Any], spans: Sequence[Any] | None) -> list[Record]:
    if spans is None or len(spans) != len(inputs):
        raise FgtError(
            f"{len(inputs)} texts need {len(inputs)} lists of spans. For tokens, pass tokens=[...]."
        )
    return [
        _record("text" if isinstance(each, str) else "tokens", each, its_spans)
        for each, its_spans in zip(inputs, spans, strict=True)
    ]


def _record(key: str, units: Any, spans: Any) -> Record:
    try:
        return {
            key: units,
            "mentions": [{"start": start.__index__(), "end": end.__index__()} for start, end in spans],
        }
    except (AttributeError, TypeError, ValueError):
        raise FgtError(
            f"Give the mentions as spans=[(start, end), ...], not {spans!r:.40}. For tokens, pass tokens=[...]."
        ) from None
