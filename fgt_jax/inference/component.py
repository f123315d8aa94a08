"""The spaCy component "fgt". spaCy imports this module as it starts, so JAX loads only on first use."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span

import fgt_jax
from fgt_jax.corpus import Record
from fgt_jax.corpus.reading import Sound

type Entities = Sequence[Span] | None  # None where nothing has looked for them.

NUMBERS = ["CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"]
_WISHES = {"precision": 0.0, "top_k": 0, "within": None, "depth": None}

Span.set_extension("fgt", default=None, force=True)


class TyperComponent:
    """Refines `doc.ents` if a component before it has set them, and otherwise finds them."""

    def __init__(
        self, model: str | None, config: str | None, skip: list[str], relabel: bool, wishes: dict[str, Any]
    ) -> None:
        self._model, self._config, self._skip, self._relabel, self._wishes = (
            model,
            config,
            skip,
            relabel,
            wishes,
        )
        self._typer: fgt_jax.EntityTyper | None = None

    @property
    def typer(self) -> fgt_jax.EntityTyper:
        """Opened late, since `spacy.load` makes the component before it gives it its own folder."""
        self._typer = self._typer or fgt_jax.EntityTyper.load(self._model, self._config)
        return self._typer

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for batch in batched(docs, batch_size, strict=False):
            found = [doc.ents if doc.has_annotation("ENT_IOB") else None for doc in batch]
            records = list(map(self._record, batch, found, strict=True))
            self.typer.drop_foreign([each for each in records if "mentions" in each], self._wishes["within"])
            typed = self.typer.predict(Sound(records), **self._wishes)
            for doc, entities, record in zip(batch, found, typed, strict=True):
                self._write(doc, entities, record["mentions"])
            yield from batch

    def to_disk(self, path: Path, *, exclude: Iterable[str] = ()) -> None:
        self.typer.save(path)

    def from_disk(self, path: Path, *, exclude: Iterable[str] = ()) -> TyperComponent:
        self._typer = fgt_jax.EntityTyper.load(path, self._config)
        return self

    def _record(self, doc: Doc, entities: Entities) -> Record:
        text = doc.text
        if entities is None:
            return {"text": text}
        spans = ((each.start_char, each.end_char) for each in entities if each.label_ not in self._skip)
        return {"text": text, "mentions": [{"start": a, "end": b} for a, b in spans if text[a:b].strip()]}

    def _write(self, doc: Doc, entities: Entities, mentions: list[Record]) -> None:
        spans, taken = {(each.start_char, each.end_char): each for each in entities or ()}, 0
        is_rewritten = self._relabel or entities is None
        for mention in (each for each in mentions if each["labels"]):
            key = mention["start"], mention["end"]
            span = spans[key] if entities else doc.char_span(*key, alignment_mode="expand")
            if span is None or span.start < taken:  # Two names may lie in one of spaCy's tokens.
                continue
            facts: Record = {
                name: mention[name] for name in ("labels", "scores", "alternatives") if name in mention
            }
            facts["was"], taken = span.label_, span.end
            if is_rewritten:
                span.label_ = mention["labels"][-1]
            span._.fgt, spans[key] = facts, span
        if is_rewritten:
            doc.ents = tuple(spans.values())


@Language.factory(
    "fgt",
    assigns=["doc.ents", "span._.fgt"],
    default_config={"model": None, "config": None, "skip": NUMBERS, "relabel": True, **_WISHES},
)
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    config: str | None,
    skip: list[str],
    relabel: bool,
    precision: float,
    top_k: int,
    within: str | None,
    depth: int | None,
) -> TyperComponent:
    wishes = {"precision": precision, "top_k": top_k, "within": within, "depth": depth}
    return TyperComponent(model, config, skip, relabel, wishes)
