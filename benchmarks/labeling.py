"""`fgt label`: what a typer learns from a wiki or from ten names a class, and how fast seeds are matched."""

import json
import lzma
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import fgt_jax
from benchmarks import measuring
from benchmarks.figer import scores_table
from fgt_jax.reports.markdown import table

# The flags of `fgt label` for each row, and of `fgt train`.
_WIKI_RUNS = {
    "no flags (`--prune=general`)": ("", ""),
    "`--prune=none`": ("--prune=none", ""),
    "`--prune=general,siblings`": ("--prune=general,siblings", ""),
    "`--prune=general,coarse`": ("--prune=general,coarse", ""),
    "`--prune=general,rare`": ("--prune=general,rare", ""),
    "`--noguess`": ("--noguess", ""),
    "`--config.candidates=all`": ("", "--config.candidates=all"),
}
_FEWNERD_TO_GUIDE = {
    **{"/location/GPE": "country", "/location/bodiesofwater": "river", "/other/disease": "disease"},
    **{"/other/chemicalthing": "element", "/other/livingthing": "animal"},
}


def wiki(data: Path, scratch: Path, rounds: int) -> str:
    figer = data / "figer"
    inputs = f"--corpus={data / 'wikipedia'}", f"--entities={figer / 'entity_types.tsv.xz'}"
    dev = list(fgt_jax.read(figer / "wiki_gold_dev.json", type_map=figer / "wiki_gold_to_figer.txt"))

    def label(flag: str) -> int:
        outputs = (
            f"--output={scratch / f'{flag}.jsonl'}".replace(",", "+"),
            f"--report={scratch / f'{flag}.json'}",
        )
        measuring.run(measuring.fgt("label", *inputs, *outputs, *flag.split()))
        return json.loads((scratch / f"{flag}.json").read_bytes())["mentions"]

    def train(flags: tuple[str, str]) -> fgt_jax.EntityTyper:
        records, model = (
            str(scratch / f"{flags[0]}.jsonl").replace(",", "+"),
            scratch / f"model{''.join(flags)}",
        )
        measuring.run(measuring.fgt("train", f"--train={records}", f"--model={model}", *flags[1].split()))
        return fgt_jax.EntityTyper.load(model)

    with ThreadPoolExecutor(2) as pool:  # Nothing here is timed.
        flags = dict.fromkeys(flag for flag, _ in _WIKI_RUNS.values())
        mentions = dict(zip(flags, pool.map(label, flags), strict=True))
        more_seeds = [("", f"--config.seed={seed}") for seed in range(1, rounds)]
        typers = list(pool.map(train, [*_WIKI_RUNS.values(), *more_seeds]))
    rows = [
        [name, f"{mentions[flag]:,}", *_scores(fgt_jax.evaluate(dev, typer))]
        for (name, (flag, _)), typer in zip(_WIKI_RUNS.items(), typers, strict=False)
    ]
    defaults = [typers[0], *typers[len(_WIKI_RUNS) :]]
    return "\n".join(
        [
            scores_table(f"No flags, {rounds} seeds", defaults, dev, figer / "test.bio"),
            table(["On dev, one seed", "Mentions", "Strict", "Macro F1", "Micro F1"], rows),
        ]
    )


def guide(data: Path, scratch: Path, rounds: int) -> str:
    """The commands of docs/guide.md."""
    texts, labelled = scratch / "texts", scratch / "labelled.jsonl"
    texts.mkdir()
    for number, article in enumerate(fgt_jax.read(data / "wikipedia" / "articles.jsonl.xz")):
        (texts / f"{number}.txt").write_text(article["text"], encoding="utf-8")
    report = fgt_jax.label(texts, labelled, seeds=Path(__file__).with_name("guide_seeds.csv"))
    rows = []
    for seed in range(rounds):
        fgt_jax.split(labelled, scratch / "train.jsonl", scratch / "test.jsonl", share=0.3, seed=seed)
        scores = fgt_jax.evaluate(scratch / "test.jsonl", fgt_jax.train(scratch / "train.jsonl"))
        rows.append([f"held-out names, `--seed={seed}`", *_guide_scores(scores)])
    gold = fgt_jax.read(
        measuring.fewnerd(data, "test"), type_map=fgt_jax.TypeMap(_FEWNERD_TO_GUIDE, drop_unmapped=True)
    )
    rows.append(["Few-NERD test", *_guide_scores(fgt_jax.evaluate(gold, fgt_jax.train(labelled)))])
    return table(["Scored on", "Mentions", "Micro F1", "Always the largest class"], rows) + (
        f"\n`fgt label` found {report['mentions']:,} mentions, and dropped "
        f"{', '.join(each['name'] for each in report['dropped'])}.\n"
    )


def speed(data: Path, scratch: Path, rounds: int) -> str:
    seeds, articles = (
        data / "people" / "seeds.tsv",
        lzma.decompress((data / "wikipedia" / "articles.jsonl.xz").read_bytes()),
    )
    lines, commands = articles.splitlines(keepends=True), {}
    for name, chosen in {"a twentieth": lines[::20], "all": lines, "all, three times": lines * 3}.items():
        corpus = scratch / f"{len(chosen)}.jsonl"
        corpus.write_bytes(b"".join(chosen))
        flags = f"--corpus={corpus}", f"--seeds={seeds}", f"--output={scratch / 'labelled.jsonl'}"
        commands[name, "fgt-jax"] = measuring.fgt("label", *flags)
        peer = measuring.peer(corpus, seeds, module="phrase_matcher")
        commands[name, "spaCy, large cache"] = [*peer, 1_000_000, 1]
        if name == "all":
            commands[name, "spaCy as it comes"] = [*peer, 10_000, 1]
            commands[name, "spaCy, large cache, two processes"] = [*peer, 1_000_000, 2]
            commands[name, "fgt-jax, `--workers=1`"] = measuring.fgt("label", *flags, "--workers=1")
    costs = measuring.side_by_side(commands, rounds)
    rows = [
        [
            *key,
            f"{cost.seconds:.1f}",
            f"{cost.seconds / costs[key[0], 'fgt-jax'].seconds:.1f}×",
            f"{cost.mebibytes:.0f}",
        ]
        for key, cost in costs.items()
    ]
    return table(["Articles", "System", "Seconds", "Against fgt-jax", "Peak MiB"], rows)


def _scores(scores: dict[str, Any]) -> list[str]:
    return measuring.percent(scores[key] for key in measuring.MEASURES)


def _guide_scores(scores: dict[str, Any]) -> list[str]:
    largest = max(row["gold"] for row in scores["by_type"].values()) / scores["mentions"]
    return [f"{scores['mentions']:,}", f"{100 * scores['micro_f1']:.2f}", f"{100 * largest:.2f}"]
