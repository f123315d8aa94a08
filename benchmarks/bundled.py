"""The bundled model: its types and probabilities, its finder, and its speed on raw text."""

import statistics
import timeit
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import spacy
from spacy.tokens import Doc

import fgt_jax
from benchmarks import measuring, spacy_peer
from fgt_jax import checkpoint, core
from fgt_jax.corpus import Record
from fgt_jax.corpus.formats.jsonl import encode_jsonl
from fgt_jax.inference.component import NUMBERS
from fgt_jax.reports.markdown import table
from fgt_jax.reports.verdicts import calibration, verdicts

_SAMPLE_WORDS = 150_000


def accuracy(data: Path, scratch: Path, rounds: int) -> str:
    typer, test = fgt_jax.EntityTyper.load(), list(fgt_jax.read(measuring.fewnerd(data, "test")))
    rows = []
    for precision in (0.0, 0.8, 0.9, 0.95):
        typed = typer(test, precision=precision)
        scores, judged = (
            fgt_jax.evaluate(test, predictions=typed),
            verdicts(test, typed, typer.model.taxonomy),
        )
        given = [each for each in judged if each.predicted]
        shares = (
            sum(each.is_right for each in given) / len(given),
            len(given) / len(judged),
            sum(each.predicted.count("/") > 1 for each in given) / len(judged),
        )
        figures = measuring.percent([*map(scores.__getitem__, measuring.MEASURES), *shares])
        rows.append([str(precision or "none"), *figures, f"{calibration(judged)[0]:.3f}"])
    header = [
        "`precision`",
        "Strict",
        "Macro F1",
        "Micro F1",
        "Deepest type is right",
        "Typed",
        "Fine type",
        "ECE",
    ]
    size = sum(file.stat().st_size for file in checkpoint.BUNDLED.rglob("*") if file.is_file())
    return table(header, rows) + f"\nThe model takes {size / 1e6:.2f} MB, with its finder.\n"


def finding(data: Path, scratch: Path, rounds: int) -> str:
    files = {"wiki_gold_dev": "figer/wiki_gold_dev.json", "wikigold": "wikigold/wikigold.conll"}
    sets = {name: list(fgt_jax.read(data / file)) for name, file in files.items()}
    sets["wikigold in lower case"] = [
        each | {"tokens": [token.lower() for token in each["tokens"]]} for each in sets["wikigold"]
    ]
    typer, nlp = fgt_jax.EntityTyper.load(), spacy_peer.load()
    rows = [
        [name, *_span_scores(gold, typer(_raw(gold))), _span_scores(gold, _by_spacy(nlp, gold))[-1]]
        for name, gold in sets.items()
    ]
    music = {name: list(fgt_jax.read(data / "crossner_music" / f"{name}.txt")) for name in ("train", "test")}
    for finder in ("bundled", "own"):
        found = fgt_jax.train(music["train"], config={"finder": finder})(_raw(music["test"]))
        rows.append(
            [f"CrossNER music, trained with `finder={finder}`", *_span_scores(music["test"], found), ""]
        )
    header = ["Data", "P", "R", "F1", "spaCy's F1"]
    return f"{table(header, rows)}\n{_people(data, scratch, sets['wikigold'])}"


def _people(data: Path, scratch: Path, gold: list[Record]) -> str:
    articles, seeds = data / "wikipedia" / "articles.jsonl.xz", data / "people" / "seeds.tsv"
    fgt_jax.label(articles, scratch / "people.jsonl", seeds=seeds)
    touched: dict[str, list[bool]] = {"PER": [], "LOC": [], "ORG": []}
    for record, found in zip(gold, fgt_jax.train(scratch / "people.jsonl")(_raw(gold)), strict=True):
        for each in record["mentions"]:
            is_touched = any(each["start"] < end and start < each["end"] for start, end in _spans(found))
            touched.get(each["labels"][0], []).append(is_touched)
    kinds = *touched.values(), touched["LOC"] + touched["ORG"]
    header = [
        "Trained from the people seeds",
        "People",
        "Places",
        "Organisations",
        "Places and organisations",
    ]
    return table(header, [["Per cent typed", *measuring.percent(map(statistics.fmean, kinds))]])


def _raw(records: list[Record]) -> list[Record]:
    return [{"tokens": each["tokens"]} for each in records]


def _spans(record: Record) -> set[tuple[int, int]]:
    return {(each["start"], each["end"]) for each in record["mentions"]}


def _span_scores(gold: list[Record], found: Iterable[Record]) -> list[str]:
    pairs = zip(map(_spans, gold), map(_spans, found), strict=True)
    counts = [(len(true & said), len(said), len(true)) for true, said in pairs]
    return measuring.percent(core.scores_from_counts(*map(sum, zip(*counts, strict=True))))


def _by_spacy(nlp: spacy.Language, gold: list[Record]) -> Iterable[Record]:
    """Names only, less a leading "the"."""
    for doc in nlp.pipe(Doc(nlp.vocab, each["tokens"]) for each in gold):
        names = (each for each in doc.ents if each.label_ not in NUMBERS)
        yield {
            "mentions": [{"start": each.start + (each[0].lower_ == "the"), "end": each.end} for each in names]
        }


def speed(data: Path, scratch: Path, rounds: int) -> str:
    articles = [each["text"] for each in fgt_jax.read(data / "wikipedia" / "articles.jsonl.xz")]
    paragraphs = [part for text in articles for part in text.split("\n\n") if part.strip()]
    sets = {"one": ["Madonna starred in Dick Tracy."], "small": _sample(paragraphs), "large": paragraphs}
    for name, texts in sets.items():
        (scratch / name).write_bytes(encode_jsonl({"text": text} for text in texts))
    words, output = (
        {name: sum(len(text.split()) for text in texts) for name, texts in sets.items()},
        scratch / "out.jsonl",
    )
    commands = {("`fgt predict`", "one"): measuring.fgt("predict", f"--text={sets['one'][0]}")}
    for name in ("small", "large"):
        commands["`fgt predict`", name] = measuring.fgt(
            "predict", f"--input={scratch / name}", f"--output={output}"
        )
    for name, processes in (("one", 1), ("small", 1), ("small", 2)):
        title = "spaCy" + ", two processes" * (processes == 2)
        commands[title, name] = measuring.peer(scratch / name, output, processes, module="spacy_peer")
    rows = [
        [system, f"{words[name]:,}", f"{seconds:.2f}", f"{words[name] / seconds:,.0f}", f"{memory:,.0f}"]
        for (system, name), (seconds, memory) in measuring.side_by_side(commands, rounds).items()
    ]
    whole = table(["Whole command", "Words", "Seconds", "Words/s", "Peak MiB"], rows)
    return f"{whole}\n{_warm(sets['small'], words['small'], rounds)}"


def _sample(paragraphs: list[str]) -> list[str]:
    return paragraphs[:: sum(len(each.split()) for each in paragraphs) // _SAMPLE_WORDS]


def _warm(texts: list[str], words: int, rounds: int) -> str:
    blank = spacy.blank("en")
    blank.add_pipe("fgt")
    peer, typer = spacy_peer.load(), fgt_jax.EntityTyper.load()
    systems: dict[str, tuple[Callable, Callable]] = {
        "spaCy": (peer, partial(peer.pipe, batch_size=64)),
        "`EntityTyper`": (typer, typer),
        "`fgt` in a blank spaCy pipeline": (blank, blank.pipe),
    }
    rows, speeds = [], []
    for name, (one, many) in systems.items():
        list(many(texts[:500]))
        speeds.append(words / _median_seconds(lambda many=many: list(many(texts)), rounds))
        single = _median_seconds(partial(one, "Madonna starred in Dick Tracy."), 101)
        rows.append([name, f"{speeds[-1]:,.0f}", f"{speeds[-1] / speeds[0]:.1f}×", f"{1000 * single:.1f}"])
    return table(["Warm, in one process", "Words/s", "Against spaCy", "One sentence (ms)"], rows)


def _median_seconds(job: Callable, rounds: int) -> float:
    return statistics.median(timeit.repeat(job, number=1, repeat=rounds))
