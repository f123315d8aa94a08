"""The baselines: what a user would write in our place, with the usual library. None checks its input.

    python -m benchmarks.timing.plain FUNCTION ARGUMENTS

Each imports only what it needs, so that a command's time holds no start-up but its own.
"""

import csv
import json
import random
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

type Record = dict[str, Any]
type File = str | Path


def lines(path: File) -> Iterator[str]:
    with Path(path).open(encoding="utf-8", newline="") as file:
        yield from file


def jsonl(path: File) -> Iterator[Record]:
    with Path(path).open(encoding="utf-8") as file:
        yield from map(json.loads, file)


def conll(path: File) -> Iterator[Record]:
    tokens: list[str] = []
    mentions: list[Record] = []
    with Path(path).open(encoding="utf-8") as file:
        for line in file:
            if line == "\n":
                yield {"tokens": tokens, "mentions": mentions}
                tokens, mentions = [], []
                continue
            token, tag = line.rstrip("\n").split("\t")
            if tag.startswith("B-"):
                mentions.append({"start": len(tokens), "end": len(tokens) + 1, "labels": tag[2:].split(",")})
            elif tag != "O":
                mentions[-1]["end"] += 1
            tokens.append(token)


def doccano(path: File) -> Iterator[Record]:
    for each in jsonl(path):
        yield _record(each["text"], each["label"])


def nfgec(path: File) -> Iterator[Record]:
    for start, end, tokens, labels in (line.split("\t") for line in lines(path)):
        mention = {"start": int(start), "end": int(end), "labels": labels.split()}
        yield {"tokens": tokens.split(), "mentions": [mention]}


def by_text(rows: Iterable[Any]) -> Iterator[Record]:
    for text, its in groupby(rows, itemgetter(0)):
        yield _record(text, ((int(start), int(end), label) for _, start, end, label in its))


def table(path: File) -> Iterator[Record]:
    return by_text(map(itemgetter("text", "start", "end", "label"), csv.DictReader(lines(path))))


def xlsx(path: File) -> Iterator[Record]:
    import openpyxl

    return by_text(openpyxl.load_workbook(path, read_only=True).active.iter_rows(2, values_only=True))


def parquet(path: File) -> list[Record]:
    import pyarrow.parquet

    return pyarrow.parquet.read_table(path).to_pylist()


def docbin(path: File) -> Iterator[Record]:
    import spacy

    for doc in spacy.tokens.DocBin().from_disk(path).get_docs(spacy.Vocab()):
        yield _record(doc.text, ((each.start_char, each.end_char, each.label_) for each in doc.ents))


def _record(text: str, spans: Iterable[Any]) -> Record:
    return {"text": text, "mentions": [{"start": a, "end": b, "labels": [label]} for a, b, label in spans]}


READERS: dict[str, Callable[[File], Iterable[Record]]] = {
    "tokens.jsonl": jsonl,
    "text.jsonl": jsonl,
    "doccano.jsonl": doccano,
    "list.json": lambda path: json.loads(Path(path).read_bytes()),
    "bio.conll": conll,
    "nfgec.tsv": nfgec,
    "table.csv": table,
    "book.xlsx": xlsx,
    "table.parquet": parquet,
    "docs.spacy": docbin,
    "plain.txt": lambda path: [{"text": Path(path).read_text("utf-8")}],
}


def convert(source: File, output: File) -> None:
    write(READERS[Path(source).name](source), output)


def write(records: Iterable[Record], output: File) -> None:
    if (suffix := Path(output).suffix) == ".parquet":
        import pyarrow.parquet

        return pyarrow.parquet.write_table(pyarrow.Table.from_pylist(list(records)), output)
    with Path(output).open("w", encoding="utf-8", newline="") as file:
        rows = csv.writer(file)
        for record in records:
            if suffix == ".jsonl":
                file.write(json.dumps(record) + "\n")
            elif suffix == ".csv":
                text = record["text"]
                for start, end, labels in map(itemgetter("start", "end", "labels"), record["mentions"]):
                    rows.writerow([text, start, end, text[start:end], "|".join(labels)])
            else:
                tags = ["O"] * len(record["tokens"])
                for start, end, labels in map(itemgetter("start", "end", "labels"), record["mentions"]):
                    tags[start:end] = [f"{'IB'[at == start]}-{','.join(labels)}" for at in range(start, end)]
                file.write("".join(map("{}\t{}\n".format, record["tokens"], tags, strict=True)) + "\n")


def count(source: File) -> Any:
    """The types, and the texts that occur twice."""
    types, texts = Counter[str](), Counter[str]()
    for record in jsonl(source):
        texts[" ".join(record["tokens"])] += 1
        types.update(label for mention in record["mentions"] for label in mention["labels"])
    return types, [text for text, uses in texts.items() if uses > 1]


def split(source: File, train: File, test: File) -> None:
    from sklearn.model_selection import GroupShuffleSplit

    rows = [each | {"mentions": [mention]} for each in jsonl(source) for mention in each["mentions"]]
    names = [" ".join(each["tokens"][m["start"] : m["end"]]) for each in rows for m in each["mentions"]]
    for side, output in zip(next(GroupShuffleSplit(1).split(rows, groups=names)), (train, test), strict=True):
        write(map(rows.__getitem__, side), output)


def links(corpus: File, entities: File, output: File) -> None:
    """Each link whose page the table has. It finds no unlinked mention."""
    import lzma

    import mwparserfromhell

    with lzma.open(entities, "rt", encoding="utf-8") as file:
        types = dict(line.split("\t")[:2] for line in file)
    pages = (mwparserfromhell.parse(each["text"]) for each in jsonl(corpus))
    write(
        (
            {"text": page.strip_code(), "types": [types.get(str(x.title)) for x in page.filter_wikilinks()]}
            for page in pages
        ),
        output,
    )


def clusters(corpus: File, count: str) -> Any:
    from sklearn.cluster import KMeans
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction import DictVectorizer

    beside: dict[str, Counter[str]] = {}
    for words in (each["text"].split() for each in jsonl(corpus)):
        for at, word in enumerate(words):
            steps = (step for step in (-2, -1, 1, 2) if 0 <= at + step < len(words))
            beside.setdefault(word, Counter()).update(f"{step} {words[at + step]}" for step in steps)
    counts = DictVectorizer().fit_transform(beside.values()).log1p()
    return KMeans(int(count), n_init=1).fit_predict(
        TruncatedSVD(min(100, *counts.shape)).fit_transform(counts)
    )


def topics(source: File) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression

    texts, names = zip(*map(itemgetter("text", "topic"), jsonl(source)), strict=True)
    return LogisticRegression().fit(TfidfVectorizer().fit_transform([*texts, ""]), [*names, ""])


@cache
def parser() -> Any:
    import spacy

    return spacy.load("en_core_web_sm", exclude=["ner", "lemmatizer"])


def parse(records: Iterable[Record]) -> None:
    list(parser().pipe((" ".join(each["tokens"]) for each in records), batch_size=64))


def parse_and_predict(model: str, source: str, output: str) -> None:
    from benchmarks import peers

    parse(jsonl(source))
    peers.main("predict", "fastText", model, source, output, "1")


def scores(gold: File, predicted: File, extra: str = "") -> Any:
    """Strict, macro and micro scores, and those of each type. `extra` names a further step."""
    import numpy as np
    from sklearn import metrics, preprocessing

    sides = [
        [
            {part for name in mention["labels"] for part in (name, name[: name.rfind("/") or None])}
            for record in jsonl(file)
            for mention in record["mentions"]
        ]
        for file in (gold, predicted)
    ]
    true, said = map(preprocessing.MultiLabelBinarizer().fit([*sides[0], *sides[1], "ab"]).transform, sides)
    found = metrics.accuracy_score(true, said), metrics.classification_report(true, said, zero_division=0)
    counts = np.tile([2 * (true & said).sum(axis=1), (true + said).sum(axis=1)], 2 if len(true) < 2 else 1)
    if extra == "report":
        return _page(found[1], true.shape[1])
    from scipy import stats

    def f1(right: Any, total: Any, axis: int) -> Any:
        return right.sum(axis=axis) / total.sum(axis=axis)

    def gap(first: Any, second: Any, axis: int) -> Any:
        return (first - second).sum(axis=axis) / counts[1].sum()

    if extra:
        stats.bootstrap(counts, f1, paired=True, batch=200, method="percentile")
    if extra == "against":
        stats.permutation_test(counts, gap, permutation_type="samples", batch=200)
    return found


def _page(text: str, types: int) -> str:
    import base64
    import io

    from matplotlib.figure import Figure

    axes = (figure := Figure((15, 12))).subplots()
    for number in range(types):
        axes.scatter(*(point := (random.random(), random.random())))
        axes.annotate(f"type {number}", point)
    figure.savefig(picture := io.BytesIO())
    return f"<pre>{text}</pre><img src='data:image/png;base64,{base64.b64encode(picture.getvalue())!r}'>"


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
