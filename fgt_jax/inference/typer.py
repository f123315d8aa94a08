"""`EntityTyper`: a trained model behind one call."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from fgt_jax import checkpoint
from fgt_jax.corpus import Corpus, Data, Record, in_batches, read
from fgt_jax.corpus.formats.frames import read_frame
from fgt_jax.corpus.options import ReadOptions
from fgt_jax.corpus.records import add_mention_texts
from fgt_jax.errors import FgtError
from fgt_jax.features.class_words import ClassWord
from fgt_jax.files import PathLike
from fgt_jax.inference.explaining import Explanation, explain, type_vectors
from fgt_jax.inference.finding import MentionFinder
from fgt_jax.inference.scorer import Scorer
from fgt_jax.inference.wishes import Wishes, check_type, likeliest
from fgt_jax.model import Model

if TYPE_CHECKING:
    from fgt_jax.config import Config


class EntityTyper:
    """Gives each mention a path in the type tree. Get one from `fgt_jax.train` or `EntityTyper.load`."""

    def __init__(self, model: Model) -> None:
        self.model, self.scorer = model, Scorer(model)
        self._labels = [list(model.taxonomy.path(name)) for name in model.taxonomy.names] + [[]]

    @classmethod
    def load(cls, path: PathLike | None = None, config: Config = None) -> "EntityTyper":
        """Open a model folder, or the bundled model. `config` holds any functions of yours that it names."""
        return cls(checkpoint.bundled_model() if path is None else checkpoint.load_model(path, config))

    def save(self, path: PathLike) -> None:
        """Write a model folder. An older model there is replaced; any other folder is refused."""
        checkpoint.save_model(self.model, path)

    @property
    def types(self) -> tuple[str, ...]:
        """Every type that the model can give."""
        return self.model.taxonomy.names

    @property
    def class_words(self) -> tuple[ClassWord, ...]:
        """The nouns and verbs specific to each type, if the model has the feature group `class_words`."""
        return self.model.extractor.class_words

    @cached_property
    def finder(self) -> MentionFinder:
        if not self.model.finder:
            raise FgtError(
                "A record marks no mentions, and this model has no finder. Give the spans "
                '("mentions": [{"start": ..., "end": ...}]), or train it again with --config.finder=bundled.'
            )
        return MentionFinder(self.model.finder)

    def __call__(
        self,
        text: Any = None,
        spans: Sequence[Any] | None = None,
        *,
        tokens: Sequence[Any] | None = None,
        **wishes: Any,
    ) -> Any:
        """Type the mentions of one input, or of each in a list. One record comes back for each.

        typer("Zoë sang in Łódź.")                                  # With no spans, it finds them.
        typer("Zoë sang.", spans=[(0, 3)])                          # Offsets count code points.
        typer(tokens=["Zoë", "sang", "."], spans=[(0, 1)])          # Offsets count tokens.
        typer(["Zoë sang.", "In Łódź."], spans=[[(0, 3)], [(3, 7)]])
        typer({"text": "Zoë sang.", "mentions": [{"start": 0, "end": 3}]})

        `wishes` are `precision`, `top_k`, `within` and `depth`.
        """
        if tokens is not None:
            text = {"tokens": tokens if isinstance(tokens, str) else list(tokens)}
        if isinstance(text, str | dict):
            return self([text], [spans], **wishes)[0]
        if not isinstance(text, Iterable):
            raise FgtError(f"{text!r:.40} is no text. Give a string, a record, or a list of either.")
        is_table = read_frame(text, ReadOptions()) is not None
        if is_table and spans is None:
            return list(self.predict(text, **wishes))
        inputs = list(read(text) if is_table else text)
        if spans is not None and len(spans) != len(inputs):
            raise FgtError(
                f"{len(inputs)} texts need {len(inputs)} lists of spans. For tokens, pass tokens=[...]."
            )
        return list(
            self.predict(
                list(map(_record, inputs, repeat(None) if spans is None else spans, strict=False)), **wishes
            )
        )

    def predict(self, data: Data, **wishes: Any) -> Iterator[Record]:
        """Stream typed records from files or from any iterable of records, in bounded memory."""
        asked = Wishes.of(wishes)
        for batch in in_batches(read(data).records("text")):
            yield from self.type_records(batch, asked)

    def type_scores(self, records: Sequence[Record]) -> np.ndarray:
        """`[mentions, types]`: the score of each of `types`, before any decoding."""
        return self.scorer.scores(Corpus.from_records(read(records).records("spans")))

    def type_probabilities(self, records: Sequence[Record]) -> np.ndarray:
        """`[mentions, types]`: the probability of each of `types`."""
        return self.scorer.probabilities(Corpus.from_records(read(records).records("spans")))

    def explain(
        self, text: Any = None, spans: Sequence[Any] | None = None, *, type: str | None = None, **options: Any
    ) -> list[Explanation]:
        """For each mention of a call's input: what spoke for and against its deepest type, or `type`."""
        tree, typed = self.model.taxonomy, self(text, spans, **options)
        wanted = None if type is None else check_type(type, tree)
        records = typed if isinstance(typed, list) else [typed]
        if not (mentions := _mentions(records)):
            return []
        corpus = Corpus.from_records(records)
        numbers = [tree.index[each["labels"][-1]] if each["labels"] else -1 for each in mentions]
        if wanted is not None:
            numbers = [wanted] * len(mentions)
        elif -1 in numbers:
            numbers = np.where(
                np.less(numbers, 0), self.scorer.scores(corpus).argmax(axis=1), numbers
            ).tolist()
        return explain(self.scorer, corpus, [each["text"] for each in mentions], numbers)

    def nearest_types(self, type: str, count: int = 5) -> list[tuple[str, float]]:
        """The types that the same features speak for, each with its cosine."""
        vectors, number = type_vectors(self.model), check_type(type, self.model.taxonomy)
        cosines = vectors @ vectors[number]
        return [(self.types[n], float(cosines[n])) for n in np.argsort(-cosines) if n != number][:count]

    def type_records(
        self, given: Iterable[Record], wishes: Wishes, retire: Callable[[Record], object] = bool
    ) -> list[Record]:
        """Type checked records in place. `retire` is called on a marked one once its text has been read."""
        if wishes.within is not None:
            check_type(wishes.within, self.model.taxonomy)
        records: list[Record] = []
        raw: list[Record] = []
        mentions: list[Record] = []

        def marked() -> Iterator[Record]:
            for record in given:
                records.append(record)
                if "mentions" not in record:
                    raw.append(record)
                    continue
                yield record
                add_mention_texts(record)
                retire(record)
                mentions.extend(record["mentions"])

        corpus = Corpus.from_records(marked())
        if mentions:
            self._annotate(corpus, mentions, wishes)
        if raw:
            self._find_and_annotate(raw, wishes)
        return records

    def _find_and_annotate(self, records: Sequence[Record], wishes: Wishes) -> None:
        """Write the mentions of raw records: only those that get a type."""
        self.finder(records)
        self._keep_within(records, wishes.within)
        for record in records:
            add_mention_texts(record)
        self._annotate(Corpus.from_records(records), mentions := _mentions(records), wishes)
        _keep(records, [mention["labels"] for mention in mentions])

    def drop_foreign(self, records: Sequence[Record], within: str | None) -> None:
        """Of names that another tool found, keep those that the model's own finder would."""
        if self.model.finder:
            _keep(records, self.finder.is_ours(Corpus.from_records(records)))
        self._keep_within(records, within)

    def _keep_within(self, records: Sequence[Record], within: str | None) -> None:
        if within is not None:
            column = check_type(within, self.model.taxonomy)
            _keep(records, self.scorer.probabilities(Corpus.from_records(records))[:, column] > 0.5)

    def _annotate(self, corpus: Corpus, mentions: list[Record], wishes: Wishes) -> None:
        """Write "labels" and "scores" on the corpus's mentions."""
        features = self.model.extractor(corpus) if mentions else corpus
        types, probabilities = self.scorer.paths(features, wishes.within)
        probabilities = probabilities.astype(float).round(4)
        if wishes.precision:
            types[probabilities < wishes.precision] = -1
        if wishes.depth:
            types[(self.model.taxonomy.paths[types, wishes.depth :] >= 0).any(axis=2)] = -1
        if self.model.decoder == "several_paths":
            for mention, row, scores in zip(mentions, types.tolist(), probabilities.tolist(), strict=True):
                found = {self.types[n]: score for n, score in zip(row, scores, strict=True) if n >= 0}
                mention["labels"] = names = self._likeliest_last(found)
                mention["scores"] = [found[name] for name in names]
        else:  # A type's number is above its ancestors', so the largest on a path names the whole path.
            for mention, end, scores in zip(
                mentions, types.max(axis=1).tolist(), probabilities.tolist(), strict=True
            ):
                names = mention["labels"] = self._labels[end].copy()
                mention["scores"] = scores if len(scores) == len(names) else scores[: len(names)]
        if wishes.top_k:
            others = likeliest(self.scorer.shares(features, wishes.within), self.model.taxonomy, wishes)
            for mention, alternatives in zip(mentions, others, strict=True):
                mention["alternatives"] = alternatives

    def _likeliest_last(self, scores: dict[str, float]) -> list[str]:
        """Each type follows its ancestors, and the last is where the best path ends."""
        index = self.model.taxonomy.index
        return sorted(
            scores, key=lambda name: [(scores.get(each, 1), each) for each in self._labels[index[name]]]
        )


def _mentions(records: Sequence[Record]) -> list[Record]:
    return [mention for record in records for mention in record["mentions"]]


def _keep(records: Sequence[Record], verdicts: Iterable[Any]) -> None:
    verdicts = iter(verdicts)
    for record in records:
        record["mentions"] = [mention for mention in record["mentions"] if next(verdicts)]


def _record(given: Any, spans: Any) -> Record:
    record = (
        given if isinstance(given, dict) else {"tokens" if isinstance(given, list | tuple) else "text": given}
    )
    if spans is None:
        return record
    try:
        return record | {
            "mentions": [{"start": start.__index__(), "end": end.__index__()} for start, end in spans]
        }
    except AttributeError, TypeError, ValueError:
        raise FgtError(
            f"Give the mentions as spans=[(start, end), ...], not {spans!r:.40}. Tokens go in tokens=[...]."
        ) from None
