"""fastText and LightFM behind one interface, and the command that a user of each would write.

    python -m benchmarks.peers train fastText TRAIN.jsonl MODEL RATE EPOCHS (plain | our)
    python -m benchmarks.peers predict fastText MODEL INPUT.jsonl OUTPUT.jsonl PROCESSES

Both learn each mention's deepest type, on two threads. This file loads no JAX, so its timings
hold none of our start-up.
"""

import json
import multiprocessing
import pickle
import sys
import tempfile
import time
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.plain_features import features

DIM, THREADS = 50, 2
LABEL = "__label__"


class FastText:
    """`features` is a line of strings for each mention."""

    def fit(self, features: Any, labels: list[str], rate: float, epochs: int) -> None:
        import fasttext

        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            file.writelines(f"{LABEL}{label} {line}\n" for label, line in zip(labels, features, strict=True))
            file.flush()
            self.model = fasttext.train_supervised(
                file.name, dim=DIM, thread=THREADS, lr=rate, epoch=epochs, verbose=0
            )
        self.types = sorted(set(labels))

    def scores(self, features: Any) -> np.ndarray:
        found = np.zeros((len(features), len(self.types)))
        column = {LABEL + name: number for number, name in enumerate(self.types)}
        for row, names, probabilities in zip(found, *self.model.predict(features, k=-1), strict=True):
            row[[column[name] for name in names]] = probabilities
        return np.log(found + 1e-12)

    def best(self, features: Any) -> Iterable[tuple[str, float]]:
        answers = zip(*self.model.predict(features), strict=True)
        return ((names[0][len(LABEL) :], float(scores[0])) for names, scores in answers)

    def save(self, path: str) -> None:
        self.model.save_model(path)

    def load(self, path: str) -> None:
        import fasttext

        self.model = fasttext.load_model(path)
        self.types = sorted(label.removeprefix(LABEL) for label in self.model.labels)


class LightFm:
    """`features` is a line of strings for each mention, or a sparse matrix."""

    def fit(self, features: Any, labels: list[str], rate: float, epochs: int) -> None:
        from lightfm import LightFM
        from scipy import sparse
        from sklearn.feature_extraction.text import CountVectorizer

        if isinstance(features, list):
            self.vectorizer = CountVectorizer(analyzer=str.split, dtype=np.float32)
            features = self.vectorizer.fit_transform(features)
        types, columns = np.unique(labels, return_inverse=True)
        positives = sparse.coo_matrix((np.ones(len(labels)), (np.arange(len(labels)), columns)))
        model = LightFM(DIM, loss="warp", learning_rate=rate, max_sampled=30, random_state=0)
        model.fit(positives, user_features=features, epochs=epochs, num_threads=THREADS)
        self.types, self.weights = (
            types.tolist(),
            (model.user_embeddings, model.item_embeddings, model.item_biases),
        )

    def scores(self, features: Any) -> np.ndarray:
        table, types, biases = self.weights
        matrix = self.vectorizer.transform(features) if isinstance(features, list) else features
        return (matrix @ table) @ types.T + biases

    def best(self, features: Any) -> Iterable[tuple[str, float]]:
        scores = self.scores(features)
        confidence = 1 / np.exp(scores - scores.max(axis=1, keepdims=True)).sum(axis=1)
        return zip(
            map(self.types.__getitem__, scores.argmax(axis=1).tolist()), confidence.tolist(), strict=True
        )

    def save(self, path: str) -> None:
        Path(path).write_bytes(pickle.dumps(vars(self)))

    def load(self, path: str) -> None:
        vars(self).update(pickle.loads(Path(path).read_bytes()))


PEERS: dict[str, type[FastText | LightFm]] = {"fastText": FastText, "LightFM": LightFm}
_peer: FastText | LightFm


def feature_lines(records: Iterable[dict[str, Any]]) -> list[str]:
    return [
        line
        for record in records
        for line in features(record["tokens"], [(each["start"], each["end"]) for each in record["mentions"]])
    ]


def our_features(records: list[dict[str, Any]], as_strings: bool) -> Any:
    """The features of our default recipe. fastText takes them as strings, and so without their values."""
    from fgt_jax.config import default_config
    from fgt_jax.corpus import Corpus
    from fgt_jax.features import Extractor

    config = default_config()
    groups = {name: weight for name, weight in config.features.items() if weight}
    ids, values = Extractor(groups, config.buckets, config.damping)(Corpus.from_records(records))
    if as_strings:
        return [
            " ".join(map(str, row[filled].tolist())) for row, filled in zip(ids, values != 0, strict=True)
        ]
    from scipy import sparse

    places = np.nonzero(values)
    return sparse.csr_matrix((values[places], (places[0], ids[places])), (len(ids), config.buckets))


def train(data: str, model: str, rate: str, epochs: str, kind: str) -> None:
    """Its last word on standard error is the seconds that it took, less start-up and saving."""
    lines, labels, records, started = [], [], [], time.perf_counter()
    with Path(data).open(encoding="utf-8") as file:
        for record in map(json.loads, file):
            labels += [max(mention["labels"], key=len) for mention in record["mentions"]]
            if kind == "plain":
                lines += feature_lines([record])
            else:
                records.append(record)
    _peer.fit(lines or our_features(records, isinstance(_peer, FastText)), labels, float(rate), int(epochs))
    print(time.perf_counter() - started, file=sys.stderr)
    _peer.save(model)


def predict(model: str, data: str, output: str, processes: str) -> None:
    _peer.load(model)
    with Path(data).open(encoding="utf-8") as source, Path(output).open("w", encoding="utf-8") as target:
        batches = iter(lambda: list(islice(source, 1000)), [])
        if processes == "1":
            target.writelines(map(_type_lines, batches))
        else:
            with multiprocessing.get_context("fork").Pool(int(processes)) as pool:
                target.writelines(pool.imap(_type_lines, batches))


def _type_lines(lines: list[str]) -> str:
    records = [json.loads(line) for line in lines]
    mentions = (mention for record in records for mention in record["mentions"])
    for mention, (label, score) in zip(mentions, _peer.best(feature_lines(records)), strict=True):
        parent = label.rpartition("/")[0]
        mention["labels"], mention["score"] = [parent, label] if score > 0.35 else [parent], round(score, 4)
    return "".join(json.dumps(record) + "\n" for record in records)


def main(job: str, name: str, *arguments: str) -> None:
    global _peer
    _peer = PEERS[name]()
    (train if job == "train" else predict)(*arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
