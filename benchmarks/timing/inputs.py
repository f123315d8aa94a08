"""The first so many sentences of each data set, in every form that a row of the table reads."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
import pandas
import spacy

import fgt_jax
from benchmarks import measuring
from fgt_jax.corpus import Record
from fgt_jax.corpus.builders.public import MULTICONER_PARENTS
from fgt_jax.corpus.formats.jsonl import encode_jsonl

_PATHS = {name: f"/{group}/{name.partition('/')[0]}" for name, group in MULTICONER_PARENTS.items()}
BLANK = spacy.blank("en")


@dataclass(frozen=True)
class Inputs:
    data: Path
    folder: Path
    size: int

    @cached_property
    def records(self) -> list[Record]:
        read = fgt_jax.read(self.data / "multiconer2" / "train.conll.gz", type_map=_PATHS)
        return list(islice((each for each in read if each["mentions"]), self.size))

    @cached_property
    def docs(self) -> list[spacy.tokens.Doc]:
        docs = [spacy.tokens.Doc(BLANK.vocab, each["tokens"]) for each in self.records]
        for doc, record in zip(docs, self.records, strict=True):
            doc.ents = [
                spacy.tokens.Span(doc, m["start"], m["end"], *m["labels"]) for m in record["mentions"]
            ]
        return docs

    @cached_property
    def texts(self) -> list[Record]:
        """`records`, with offsets that count characters."""
        return [
            {
                "text": doc.text.rstrip(),
                "mentions": [
                    {"start": e.start_char, "end": e.end_char, "labels": [e.label_]} for e in doc.ents
                ],
            }
            for doc in self.docs
        ]

    @cached_property
    def frame(self) -> pandas.DataFrame:
        """A mention a row."""
        return pandas.DataFrame(
            {"text": each["text"], "start": mention["start"], "end": mention["end"], "label": label}
            for each in self.texts
            for mention in each["mentions"]
            for label in mention["labels"]
        )

    @cached_property
    def raw(self) -> list[str]:
        """Cased sentences with no mentions marked."""
        read = fgt_jax.read(measuring.fewnerd(self.data, "test"))
        return [" ".join(each["tokens"]) for each in islice(read, self.size)]

    @cached_property
    def typed(self) -> list[Record]:
        """What a system that is wrong on every third record says."""
        wrong = {"labels": ["/Person", "/Person/Artist"], "scores": [0.9, 0.6]}
        return [
            each | {"mentions": [mention | (wrong if n % 3 == 0 else {}) for mention in each["mentions"]]}
            for n, each in enumerate(self.records)
        ]

    @cache  # noqa: B019 (there are a few, and they last as long as the run)
    def file(self, name: str) -> Path:
        (path := self.folder / str(self.size) / name).parent.mkdir(exist_ok=True)
        if isinstance(content := _FILES[name](self, path), bytes):
            path.write_bytes(content)
        return path

    def output(self, suffix: str) -> Path:
        return self.folder / f"output{suffix}"


def _xlsx(inputs: Inputs, path: Path) -> None:
    sheet = (book := openpyxl.Workbook(write_only=True)).create_sheet()
    for cells in (inputs.frame.columns, *inputs.frame.itertuples(index=False)):
        sheet.append(list(cells))
    book.save(path)


_FILES: dict[str, Callable[[Inputs, Path], Any]] = {
    "tokens.jsonl": lambda inputs, _: encode_jsonl(inputs.records),
    "text.jsonl": lambda inputs, _: encode_jsonl(inputs.texts),
    "typed.jsonl": lambda inputs, _: encode_jsonl(inputs.typed),
    "raw.jsonl": lambda inputs, _: encode_jsonl({"text": text} for text in inputs.raw),
    "topics.jsonl": lambda inputs, _: encode_jsonl(
        {"text": each["text"], "topic": each["mentions"][0]["labels"][0].split("/")[1]}
        for each in inputs.texts
    ),
    "wiki.jsonl": lambda inputs, _: encode_jsonl(
        list(islice(fgt_jax.read(inputs.data / "wikipedia" / "biographies.wikitext.jsonl.xz"), inputs.size))
    ),
    "doccano.jsonl": lambda inputs, _: encode_jsonl(
        {"text": each["text"], "label": [[m["start"], m["end"], *m["labels"]] for m in each["mentions"]]}
        for each in inputs.texts
    ),
    "list.json": lambda inputs, _: json.dumps(inputs.texts, indent=1).encode(),
    "nfgec.tsv": lambda inputs, _: "".join(
        f"{mention['start']}\t{mention['end']}\t{' '.join(each['tokens'])}\t{mention['labels'][0]}\n"
        for each in inputs.records
        for mention in each["mentions"]
    ).encode(),
    "plain.txt": lambda inputs, _: "\n".join(each["text"] for each in inputs.texts).encode(),
    "bio.conll": lambda inputs, _: "".join(
        "".join(f"{word}\t{word.ent_iob_}{'-' * bool(word.ent_type)}{word.ent_type_}\n" for word in doc)
        + "\n"
        for doc in inputs.docs
    ).encode(),
    "table.csv": lambda inputs, path: inputs.frame.to_csv(path, index=False),
    "table.parquet": lambda inputs, path: pandas.DataFrame(inputs.texts).to_parquet(path),
    "book.xlsx": _xlsx,
    "docs.spacy": lambda inputs, path: spacy.tokens.DocBin(docs=inputs.docs).to_disk(path),
}
