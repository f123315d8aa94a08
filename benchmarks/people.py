"""Typing people from context alone, after training on seed names. The peer is a linear SVM."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.svm import LinearSVC

import fgt_jax
from benchmarks import measuring
from fgt_jax import core
from fgt_jax.config import load_config
from fgt_jax.corpus import Record
from fgt_jax.reports.markdown import table

_TREE = fgt_jax.Taxonomy()


def measure(data: Path, scratch: Path, rounds: int) -> str:
    corpus, seeds = data / "wikipedia" / "articles.jsonl.xz", data / "people" / "seeds.tsv"
    header, *lines = seeds.read_text(encoding="utf-8").splitlines()
    for half in (0, 1):
        chosen = [line for line in lines if zlib.crc32(line.split("\t")[2].encode()) % 2 == half]
        (scratch / "half.tsv").write_text("\n".join([header, *chosen]), encoding="utf-8")
        fgt_jax.label(corpus, scratch / f"{half}.jsonl", seeds=scratch / "half.tsv")
    fgt_jax.label(corpus, scratch / "all.jsonl", seeds=seeds)
    fgt_jax.split(scratch / "all.jsonl", scratch / "2.jsonl", scratch / "3.jsonl", by="document", share=0.5)
    splits = {"by person": (0, 1), "by person, halves swapped": (1, 0), "by document": (2, 3)}
    rows = []
    for name, sides in splits.items():
        train, test = (list(fgt_jax.read(scratch / f"{side}.jsonl")) for side in sides)
        test = list(_hidden(test))
        typers = (fgt_jax.train(train, config=_recipe(seed)) for seed in range(rounds))
        ours = [_f1(fgt_jax.evaluate(test, typer)) for typer in typers]
        peer = _f1(fgt_jax.evaluate(test, predictions=_svm(train, test)))
        rows.append(
            [name, _counts(train), _counts(test), measuring.mean_and_range(ours), f"{100 * peer:.2f}"]
        )
    return table(["Split", "Training mentions (people)", "Test", "`people`", "Linear SVM"], rows)


def _recipe(seed: int) -> Any:
    config = load_config("people")
    config.seed = seed
    return config


def _hidden(records: list[Record]) -> Iterator[Record]:
    """A record for each full name of a person of one class, with "_" for each of that person's mentions."""
    for record in records:
        for mention in record["mentions"]:
            is_full = mention["source"] == "name" and mention["end"] - mention["start"] > 1
            if len(_TREE.deepest(mention["labels"])) == 1 and is_full:
                tokens = record["tokens"].copy()
                for other in record["mentions"]:
                    if other["entity"] == mention["entity"]:
                        tokens[other["start"] : other["end"]] = "_" * (other["end"] - other["start"])
                kept = {key: mention[key] for key in ("start", "end", "labels", "entity")}
                yield {"tokens": tokens, "mentions": [kept]}


def _svm(train: list[Record], test: list[Record]) -> list[Record]:
    """TF-IDF of the paragraph, with C chosen on folds split by person. It does better without surnames."""
    vectorizer = TfidfVectorizer(
        preprocessor=lambda record: " ".join(record["tokens"]).lower(), sublinear_tf=True
    )
    records = list(_hidden(train))
    mentions = [record["mentions"][0] for record in records]
    search = GridSearchCV(LinearSVC(random_state=0), {"C": [0.03, 0.1, 0.3, 1, 3]}, cv=GroupKFold(3))
    search.fit(
        vectorizer.fit_transform(records),
        [mention["labels"][-1] for mention in mentions],
        groups=[mention["entity"] for mention in mentions],
    )
    return [
        record | {"mentions": [record["mentions"][0] | {"labels": [str(name)]}]}
        for record, name in zip(test, search.predict(vectorizer.transform(test)), strict=True)
    ]


def _f1(scores: dict[str, Any]) -> float:
    """Micro F1 without the root, which every mention has."""
    levels = [row for level, row in scores["by_level"].items() if level != "1"]
    return core.scores_from_counts(
        *(sum(row[key] for row in levels) for key in ("correct", "predicted", "gold"))
    ).f1


def _counts(records: list[Record]) -> str:
    people = [mention["entity"] for record in records for mention in record["mentions"]]
    return f"{len(people):,} ({len(set(people)):,})"
