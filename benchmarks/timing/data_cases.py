"""The rows for readers, writers, labellers and reports."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any

from spacy import displacy

import fgt_jax
from benchmarks import measuring, phrase_matcher
from benchmarks.timing import plain as baselines
from benchmarks.timing.inputs import Inputs
from benchmarks.timing.jobs import TYPICAL, Case, command, plain, warm

_LIBRARIES = {"xlsx": "openpyxl", "parquet": "pyarrow", "spacy": "spaCy", "csv": "`csv`"}
_LIBRARIES |= dict.fromkeys(["json", "jsonl"], "`json`")


def _both(
    feature: str,
    function: Callable[[Inputs], Any],
    flags: Callable[[Inputs], list[Any]],
    baseline_name: str,
    baseline: Callable[[Inputs], list[Any]],
    **sizes: int,
) -> Iterator[Case]:
    """`baseline` gives the name of a function in `plain.py`, and its arguments."""
    call = warm(lambda inputs: getattr(baselines, (given := baseline(inputs))[0])(*given[1:]))
    yield Case(feature, "Python", warm(function), baseline_name, call, **sizes)
    ours, other = command(lambda each: measuring.fgt(*flags(each))), command(lambda x: plain(*baseline(x)))
    yield Case(feature, "command", ours, baseline_name, other, **sizes)


def _library(name: str) -> str:
    return _LIBRARIES.get(name.rpartition(".")[2], "a loop")


def _reader(name: str) -> Iterator[Case]:
    yield Case(
        *(f"read `{name}`", "Python", warm(lambda x: iter(fgt_jax.read(x.file(name))))),
        *(_library(name), warm(lambda x: iter(baselines.READERS[name](x.file(name))))),
    )
    yield Case(
        f"read `{name}`",
        "command",
        command(
            lambda x: measuring.fgt("convert", f"--input={x.file(name)}", f"--output={x.output('.jsonl')}")
        ),
        *(_library(name), command(lambda x: plain("convert", x.file(name), x.output(".jsonl")))),
    )


def _writer(name: str, suffix: str) -> Iterator[Case]:
    return _both(
        f"write `{suffix}`",
        lambda x: fgt_jax.convert(x.file(name), x.output(suffix)),
        lambda x: ["convert", f"--input={x.file(name)}", f"--output={x.output(suffix)}"],
        *(_library(suffix), lambda x: ["convert", x.file(name), x.output(suffix)]),
    )


def formats(*_: object) -> Iterator[Case]:
    for name in baselines.READERS:
        yield from _reader(name)
    yield Case(
        *("read dicts", "Python", warm(lambda x: iter(fgt_jax.read(x.records)))),
        *("`deepcopy`", warm(lambda x: map(deepcopy, x.records))),
    )
    yield Case(
        *("read a DataFrame", "Python", warm(lambda x: iter(fgt_jax.read(x.frame)))),
        *("`itertuples`", warm(lambda x: baselines.by_text(x.frame.itertuples(index=False)))),
    )
    for suffix in (".jsonl", ".conll", ".csv", ".parquet"):
        yield from _writer("text.jsonl" if suffix == ".csv" else "tokens.jsonl", suffix)
    yield from _both(
        *("check", lambda x: fgt_jax.check(x.file("tokens.jsonl"))),
        lambda x: ["check", f"--input={x.file('tokens.jsonl')}"],
        *("`Counter`", lambda x: ["count", x.file("tokens.jsonl")]),
    )


def _wiki(guess: bool) -> Iterator[Case]:
    def table(inputs: Inputs) -> Any:
        return inputs.data / "figer" / "entity_types.tsv.xz"

    return _both(
        "label a wiki (articles)" + ", no guesses" * (not guess),
        lambda x: fgt_jax.label(x.file("wiki.jsonl"), x.output(".jsonl"), entities=table(x), guess=guess),
        lambda x: [
            *("label", f"--corpus={x.file('wiki.jsonl')}", f"--entities={table(x)}"),
            *(f"--output={x.output('.jsonl')}", f"--guess={guess}"),
        ],
        *("its links alone", lambda x: ["links", x.file("wiki.jsonl"), table(x), x.output(".jsonl")]),
        typical=5,
    )


def labellers(large: Inputs) -> Iterator[Case]:
    seeds = large.data / "people" / "seeds.tsv"
    yield Case(
        "label from seeds",
        "Python",
        warm(lambda x: fgt_jax.label(x.file("raw.jsonl"), x.output(".jsonl"), seeds=seeds)),
        "`PhraseMatcher`",
        warm(lambda x: phrase_matcher.count(str(x.file("raw.jsonl")), str(seeds), 10**6, 1, 0)),
        *(500, 50),
    )
    flags = f"--seeds={seeds}", f"--output={large.output('.jsonl')}"
    yield Case(
        *("label from seeds", "command"),
        command(lambda x: measuring.fgt("label", f"--corpus={x.file('raw.jsonl')}", *flags)),
        "`PhraseMatcher`",
        command(lambda x: measuring.peer(x.file("raw.jsonl"), seeds, 10**6, 1, module="phrase_matcher")),
        *(500, 50),
    )
    yield from _wiki(guess=False)
    yield from _wiki(guess=True)
    sides = large.output("-train.jsonl"), large.output("-test.jsonl")
    yield from _both(
        *("split", lambda x: fgt_jax.split(x.file("tokens.jsonl"), *sides)),
        lambda x: ["split", f"--input={x.file('tokens.jsonl')}", f"--train={sides[0]}", f"--test={sides[1]}"],
        *("scikit-learn", lambda x: ["split", x.file("tokens.jsonl"), *sides]),
        least=5,
    )
    table = large.output(".tsv")
    yield from _both(
        "induce clusters",
        lambda x: fgt_jax.induce_clusters(x.file("raw.jsonl"), table, clusters=50, min_count=1),
        lambda x: [
            "clusters",
            f"--corpus={x.file('raw.jsonl')}",
            f"--output={table}",
            "--clusters=50",
            "--min_count=1",
        ],
        *("scikit-learn", lambda x: ["clusters", x.file("raw.jsonl"), "50"]),
        typical=500,
        least=5,
    )
    yield from _both(
        *("train topics", lambda x: fgt_jax.train_topics(x.file("topics.jsonl"), table)),
        lambda x: ["topics", f"--train={x.file('topics.jsonl')}", f"--output={table}"],
        *("scikit-learn", lambda x: ["topics", x.file("topics.jsonl")]),
    )


def _report(feature: str, extra: str, options: Callable[[Inputs], dict[str, Any]]) -> Iterator[Case]:
    def given(inputs: Inputs) -> dict[str, Any]:
        return {"data": inputs.file("tokens.jsonl"), "predictions": inputs.file("typed.jsonl")} | options(
            inputs
        )

    return _both(
        *(feature, lambda x: fgt_jax.evaluate(**given(x))),
        lambda x: ["evaluate", *(f"--{name}={value}" for name, value in given(x).items() if value)],
        "scikit-learn" + {"": "", "report": ", Matplotlib"}.get(extra, ", SciPy"),
        lambda x: ["scores", x.file("tokens.jsonl"), x.file("typed.jsonl"), extra],
        typical=400 if extra in ("intervals", "against") else TYPICAL,  # SciPy is slow.
    )


def reports(large: Inputs) -> Iterator[Case]:
    fgt_jax.train(large.records, model=(model := large.folder / "reported"), config={"epochs": 1})
    yield from _report("scores", "", lambda _: {})
    yield from _report("intervals", "intervals", lambda _: {"intervals": True})
    yield from _report("significance", "against", lambda x: {"against": x.file("tokens.jsonl")})
    yield from _report(
        "HTML report of a model",
        "report",
        lambda x: {"predictions": None, "model": model, "report": x.output(".html")},
    )
    yield Case(
        *("highlight", "Python", warm(lambda x: fgt_jax.highlight(x.texts))),
        *("displaCy", warm(lambda x: displacy.render(x.docs, "ent", jupyter=False))),
    )
