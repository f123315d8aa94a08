"""The rows for feature groups, scorers, decoders, the finder and training."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import spacy
from sklearn.feature_extraction import FeatureHasher

import fgt_jax
from benchmarks import measuring, peers, spacy_peer
from benchmarks.timing import plain as baselines
from benchmarks.timing.inputs import BLANK, Inputs
from benchmarks.timing.jobs import TYPICAL, Case, Job, command, inner_and_whole, plain, warm
from fgt_jax.corpus import Corpus
from fgt_jax.features import GROUPS
from fgt_jax.features.groups import needs

_ENCODER = "intfloat/e5-small-v2"
_PARSED, _ENCODED, _RAW = 100, 30, 300  # Typical inputs for slow work.
# A config, and changes to it.
_MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "`default`": ("default", {}),
    "scorer `table`": ("default", {"scorer": "table"}),
    "kernel of features": ("default", {"kernel.neighbours": 200, "kernel.warmup": 1}),
    "kernel of mentions": ("default", {"kernel.centres": 2048}),
    **{
        f"decoder `{name}`": ("default", {"decoder": name})
        for name in ("several_paths", "top_k", "top_k_softmax")
    },
    **{f"`{name}`": (name, {}) for name in ("people", "vectors", "wsabie", "maxent", "few_examples")},
}
_WISHES = {"precision": 0.9, "top_k": 3, "within": "/Person", "depth": 1}


def groups(large: Inputs) -> Iterator[Case]:
    """Each alone, with the cost of finding the tokens."""
    config = {"features": dict.fromkeys(GROUPS, 1.0), "vectors": _ENCODER, "epochs": 1, "finder": "none"}
    whole = fgt_jax.train(large.records[:1000], config=config).model.extractor
    hasher = FeatureHasher(input_type="string")
    hashed = warm(lambda x: hasher.transform(map(str.split, peers.feature_lines(x.records))))

    def case(name: str) -> Case:
        parses = "parser" in needs({name: 1.0})
        extractor = replace(whole, groups={name: 1.0}, parser=whole.parser * parses)
        ours = warm(lambda x: extractor(Corpus.from_records(x.records)))
        if parses:
            return Case(
                f"`{name}`",
                "Python",
                ours,
                "spaCy's parse",
                warm(lambda x: baselines.parse(x.records)),
                _PARSED,
            )
        return Case(f"`{name}`", "Python", ours, "plain features", hashed)

    return map(case, GROUPS)


def models(large: Inputs) -> Iterator[Case]:
    for name, (config, changes) in _MODELS.items():
        typical = {"wsabie": _PARSED, "maxent": _PARSED, "few_examples": _ENCODED}.get(config, TYPICAL)
        settings = fgt_jax.config.load_config(config, changes | {"epochs": 2})
        fgt_jax.train(large.records[: 10 * typical], model=large.folder / "model", config=settings)
        yield from _typing(name, large, typical, {})
        if name == "`default`":
            yield from _typing("with all four wishes", large, typical, _WISHES)
            yield _explaining(large)


def _typing(name: str, large: Inputs, typical: int, wishes: dict[str, Any]) -> Iterator[Case]:
    typer, nlp = (
        fgt_jax.EntityTyper.load(folder := large.folder / "model"),
        spacy.blank("en", vocab=BLANK.vocab),
    )
    nlp.add_pipe("fgt", config={"model": str(folder), "relabel": False, **wishes})
    flags = (
        f"--model={folder}",
        f"--output={large.output('.jsonl')}",
        *map("--{0[0]}={0[1]}".format, wishes.items()),
    )
    ours = {
        "Python": warm(lambda x: typer(x.records, **wishes)),
        "command": command(lambda x: measuring.fgt("predict", f"--input={x.file('tokens.jsonl')}", *flags)),
        "spaCy": warm(lambda x: nlp.pipe(x.docs)),
    }
    peer, others = _pytorch(large) if typical == _ENCODED else _fasttext(large, parses=typical == _PARSED)
    for (interface, job), other in zip(ours.items(), others, strict=True):
        yield Case(name, interface, job, peer, other, typical)


@cache
def _trained(large: Inputs) -> tuple[peers.FastText, Path]:
    measuring.run(_fasttext_training(large, file := large.folder / "fasttext"))
    (model := peers.FastText()).load(str(file))
    return model, file


def _fasttext_training(inputs: Inputs, file: Path) -> list[Any]:
    command = measuring.peer("train", "fastText", inputs.file("tokens.jsonl"), file, 0.25, 5, "plain")
    # On two threads fastText leaves most of its table unset, so a tiny one needs its memory cleared.
    return ["env", "MALLOC_PERTURB_=255", *command] if inputs.size < TYPICAL else command


def _fasttext(large: Inputs, parses: bool) -> tuple[str, list[Job]]:
    model, file = _trained(large)

    def on_records(records: list[Any]) -> list[Any]:
        if parses:
            baselines.parse(records)
        return list(model.best(peers.feature_lines(records)))

    def on_docs(inputs: Inputs) -> None:
        entities = [doc.ents for doc in inputs.docs]
        records = [
            {
                "tokens": [word.text for word in doc],
                "mentions": [{"start": e.start, "end": e.end} for e in its],
            }
            for doc, its in zip(inputs.docs, entities, strict=True)
        ]
        for span, answer in zip((each for its in entities for each in its), on_records(records), strict=True):
            span._.fgt = answer

    def arguments(inputs: Inputs) -> list[Any]:
        files = file, inputs.file("tokens.jsonl"), inputs.output(".jsonl")
        return (
            plain("parse_and_predict", *files) if parses else measuring.peer("predict", "fastText", *files, 1)
        )

    jobs = [warm(lambda x: on_records(x.records)), command(arguments), warm(on_docs)]
    return "spaCy's parse, " * parses + "fastText", jobs


def _pytorch(large: Inputs) -> tuple[str, list[Job]]:
    inner, whole = inner_and_whole(
        lambda x: measuring.torch_peer("embed", _ENCODER, x.file("tokens.jsonl"), large.output(".npy"))
    )
    return "PyTorch", [inner, whole, inner]


def _explaining(large: Inputs) -> Case:
    typer, model = fgt_jax.EntityTyper.load(large.folder / "model"), _trained(large)[0]

    def leaving_each_out(inputs: Inputs) -> Iterator[Any]:
        for words in map(str.split, peers.feature_lines(inputs.records)):
            yield list(model.best([" ".join(words[:at] + words[at + 1 :]) for at in range(len(words))]))

    ours = warm(lambda x: typer.explain(x.records))
    return Case("explain", "Python", ours, "fastText, less each feature", warm(leaving_each_out), _PARSED)


def finding(large: Inputs) -> Iterator[Case]:
    typer, peer, nlp, output = (
        fgt_jax.EntityTyper.load(),
        spacy_peer.load(),
        spacy.blank("en"),
        large.output(".jsonl"),
    )
    nlp.add_pipe("fgt")
    other = warm(lambda x: peer.pipe(x.raw, batch_size=64))
    yield Case("raw text", "Python", warm(lambda x: typer(x.raw)), "spaCy's NER", other, _RAW)
    yield Case("raw text", "spaCy", warm(lambda x: nlp.pipe(x.raw)), "spaCy's NER", other, _RAW)
    yield Case(
        *("raw text", "command"),
        command(lambda x: measuring.fgt("predict", f"--input={x.file('raw.jsonl')}", f"--output={output}")),
        "spaCy's NER",
        command(lambda x: measuring.peer(x.file("raw.jsonl"), output, 1, module="spacy_peer")),
        _RAW,
    )


def training(large: Inputs) -> Iterator[Case]:
    """Five passes each."""
    folder, config = large.folder / "trained", {"epochs": 5, "finder": "none"}

    inner, whole = inner_and_whole(lambda x: _fasttext_training(x, large.output(".bin")))
    yield Case("train", "Python", warm(lambda x: fgt_jax.train(x.records, config=config)), "fastText", inner)
    flags = f"--model={folder}", *map("--config.{0[0]}={0[1]}".format, config.items())
    yield Case(
        *("train", "command"),
        command(lambda x: measuring.fgt("train", f"--train={x.file('tokens.jsonl')}", *flags)),
        *("fastText", whole),
    )
