"""`EntityTyper`: a trained model behind one call."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import jax
import numpy as np

from fgt_jax import checkpoint, core
from fgt_jax.corpus import Corpus, Data, Record, in_batches, read
from fgt_jax.errors import FgtError
from fgt_jax.files import PathLike
from fgt_jax.model import Decoding, Model, decode, row_table, score_batch

# Every call is padded to one of these sizes, so there are two compilations at most.
_SMALL, _LARGE = 8, 496

_Answer = tuple[jax.Array, jax.Array]  # Each mention's last type or -1, and the probabilities along its path.


class EntityTyper:
    """Gives each mention a path in the type tree. Get one from `fgt_jax.train` or `EntityTyper.load`."""

    def __init__(self, model: Model) -> None:
        self.model = model
        rows = row_table(model.buckets, model.extractor)
        self._arrays = jax.device_put((model.params, model.kernel, rows, model.decoding))
        self._labels = [list(model.taxonomy.path(name)) for name in model.taxonomy.names] + [[]]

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
        return list(self.predict(records))

    def predict(self, data: Data) -> Iterator[Record]:
        """Stream typed records from files or from any iterable of records, in bounded memory."""
        return self.annotate(read(data))

    def annotate(self, records: Iterable[Record]) -> Iterator[Record]:
        """Write types on the records that `fgt_jax.read` gives, in place."""
        # JAX scores one batch in the background while the next is read.
        waiting: list[Record] = []
        answers: list[_Answer] = []
        for batch in in_batches(records):
            started = self._decide(Corpus.from_records(batch))
            yield from self._annotate(waiting, answers)
            waiting, answers = batch, started
        yield from self._annotate(waiting, answers)

    def _decide(self, corpus: Corpus) -> list[_Answer]:
        count = len(corpus.mention_starts)
        if not count:
            return []
        size = _SMALL if count <= 6 * _SMALL else _LARGE
        ids, values = (_in_blocks(array.T, size) for array in self.model.extractor(corpus))
        return [
            _predict(*self._arrays, *block, self.model.decoder) for block in zip(ids, values, strict=True)
        ]

    def _annotate(self, batch: list[Record], answers: list[_Answer]) -> list[Record]:
        if not answers:
            return batch
        ends, probabilities = (np.concatenate(parts) for parts in zip(*answers, strict=True))
        labels = map(self._labels.__getitem__, ends.tolist())
        typed = zip(labels, probabilities.astype(float).round(4).tolist(), strict=True)
        for record in batch:
            tokens = record.get("tokens")
            for mention in record["mentions"]:
                names, scores = next(typed)
                start, end = mention["start"], mention["end"]
                mention["text"] = record["text"][start:end] if tokens is None else " ".join(tokens[start:end])
                mention["labels"] = names.copy()
                mention["scores"] = scores if len(scores) == len(names) else scores[: len(names)]
        return batch


@partial(jax.jit, static_argnames="decoder")
def _predict(
    params: core.Params,
    kernel: core.Kernel | None,
    rows: jax.Array,
    decoding: Decoding,
    ids: jax.Array,
    values: jax.Array,
    decoder: str,
) -> _Answer:
    scores = score_batch(params, kernel, rows[ids].T, values.T)
    paths, probabilities = jax.vmap(lambda each: decode(each, decoding, decoder))(scores)
    # A type's number is above its ancestors', so the largest on a path names the whole path.
    return paths.max(axis=1), jax.vmap(lambda each, path: each[path])(probabilities, paths)


def _in_blocks(array: np.ndarray, size: int) -> np.ndarray:
    """`[slots, mentions]` as `[blocks, slots, size]`, padded with zeros."""
    blocks = np.zeros((-(-array.shape[1] // size), len(array), size), array.dtype)
    for number, block in enumerate(blocks):
        part = array[:, number * size : (number + 1) * size]
        block[:, : part.shape[1]] = part
    return blocks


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
            f"Give the mentions as spans=[(start, end), ...], not {spans!r:.40}. Tokens go in tokens=[...]."
        ) from None
