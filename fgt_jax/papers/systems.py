"""The first paper's systems, each tuned on dev over a grid of one size, and its Tables 2, 3, 4 and 6."""

from collections import Counter
from functools import cache
from itertools import pairwise, product
from typing import Any

import fgt_jax
from fgt_jax.experiments import Outcome, Split, grid
from fgt_jax.experiments.lab import records_of
from fgt_jax.papers.study import Study
from fgt_jax.papers.wording import difference, holds, micro, section, settings
from fgt_jax.reports.markdown import literal, table
from fgt_jax.reports.tables import percent, span
from fgt_jax.taxonomy import Taxonomy

NAMES = {
    "flat": "FLAT",
    "binary": "BINARY",
    "wsabie": "WSABIE",
    "k_wsabie_printed": "K-WSABIE as printed",
    "k_wsabie": "K-WSABIE with our kernel",
}
_EMBEDDINGS = list(NAMES)[2:]


_DROPOUTS = {"rare_dropout": [0.0, 0.5, 1.5], "dropout": [0.0, 0.15]}
_GRIDS = {
    **dict.fromkeys(["flat", "binary"], grid(learning_rate=[0.05, 0.1], **_DROPOUTS)),
    "wsabie": grid(learning_rate=[0.01, 0.02], **_DROPOUTS),
    "k_wsabie": grid(
        kernel__centres=[512, 2048], kernel__sharpness=[25.0, 40.0, 60.0], kernel__floor=[0.0, 0.3]
    ),
}
_FIGER_GRIDS = {
    **dict.fromkeys(["flat", "binary"], grid(learning_rate=[0.03, 0.1], dropout=[0.15, 0.4])),
    **dict.fromkeys(["wsabie", "k_wsabie"], grid(learning_rate=[0.007, 0.02], dropout=[0.15, 0.4])),
}

# The paper's figures.
_COUNTS = {"GFT dev": (3934, 2215, 251), "GFT test": (7975, 2994, 335), "FIGER": (568, 210)}
_ON_GFT = {
    "flat": "79.22 / 60.18 / 68.40",
    "binary": "80.05 / 62.20 / 70.01",
    "wsabie": "80.58 / 66.20 / 72.68",
    "k_wsabie_printed": "80.11 / 67.01 / 72.98",
}
_ON_FIGER = {"wsabie": "81.85 / 63.75 / 71.68", "k_wsabie_printed": "82.23 / 64.55 / 72.35"}
_GFT_LEVELS = {"1": "85.22 / 80.55 / 82.82", "2": "56.02 / 37.14 / 44.67", "3": "65.12 / 7.89 / 14.07"}
_FIGER_LEVELS = {"1": "82.82 / 70.42 / 76.12", "2": "68.28 / 47.14 / 55.77"}


def tuned(study: Study, config: str, *, on_figer: bool = False) -> list[Outcome]:
    """The config's grid, from the best on dev down. A kernel starts from WSABIE's best settings."""
    split, grids = (study.figer, _FIGER_GRIDS) if on_figer else (study.main, _GRIDS)
    trial = study.trial(config, split)
    if config.startswith("k_"):
        trial = trial.but(tuned(study, "wsabie", on_figer=on_figer)[0].trial.changes)
    return study.lab.tune([trial.but(point) for point in study.some(grids.get(config, [{}]))])


@cache
def system(study: Study, config: str, *, on_figer: bool = False) -> Outcome:
    """The tuned config, with every seed."""
    return study.lab.run({config: tuned(study, config, on_figer=on_figer)[0].trial})[config]


def counts(study: Study) -> str:
    tree = Taxonomy()

    def by_level(file: Any, expand: Any = tree.with_ancestors) -> tuple[int, ...]:
        labels = (expand(each["labels"]) for record in records_of(file) for each in record["mentions"])
        found = Counter(len(tree.path(name)) for names in labels for name in names)
        return tuple(found[level] for level in range(1, max(found) + 1))

    name = literal(study.name)
    ours = {f"{name} {part}": by_level(file) for part, file in zip(Split._fields, study.main, strict=True)}
    ours |= {
        "FIGER training": by_level(study.figer.train),
        "FIGER test, as released": by_level(study.figer.test, set),
    }
    rows = {f"The paper's {key}": value for key, value in _COUNTS.items()} | ours
    depth = max(map(len, rows.values()))
    return table(
        ["Labels", "Total", *(f"Level {level + 1}" for level in range(depth))],
        (
            [key, *(f"{n:,}" for n in (sum(row), *row)), *[""] * (depth - len(row))]
            for key, row in rows.items()
        ),
    )


def systems(study: Study) -> str:
    runs = {config: system(study, config) for config in NAMES}
    pairs = [*product(_EMBEDDINGS, ["flat", "binary"]), *product(_EMBEDDINGS[1:], ["wsabie"])]
    verdicts = [(f"{NAMES[a]} beats {NAMES[b]}", *difference(runs[a], runs[b])) for a, b in pairs]
    return section(_results(runs, _ON_GFT, "GFT", study.name), verdicts)


def figer(study: Study) -> str:
    runs = {config: system(study, config, on_figer=True) for config in NAMES}
    text = _results(runs, _ON_FIGER, "FIGER", "FIGER", as_released=True)
    verdicts = [
        (f"{NAMES[each]} beats WSABIE", *difference(runs[each], runs["wsabie"], as_released=True))
        for each in _EMBEDDINGS[1:]
    ]
    if not study.is_quick:
        theirs = study.file("figer/ling_weld_output.bio")
        scores = fgt_jax.evaluate(runs["wsabie"].gold, predictions=theirs, as_released=True, intervals=True)
        interval = span(scores["intervals"]["micro_f1"], 1)
        text += f"| Ling and Weld's own output | – / – / 69.30 | {micro(scores)} | {interval} |  |  |  |\n"
        for config in _EMBEDDINGS:
            verdicts.append(
                (f"{NAMES[config]} beats Ling and Weld", *difference(runs[config], theirs, as_released=True))
            )
    return section(text, verdicts)


def levels(study: Study) -> str:
    main = system(study, "wsabie").scores()["by_level"]
    on_figer = system(study, "wsabie", on_figer=True).scores(as_released=True)["by_level"]
    rows = [
        [level, printed.get(level, ""), micro(ours[level], "") if level in ours else "", literal(name)]
        for name, printed, ours in ((study.name, _GFT_LEVELS, main), ("FIGER", _FIGER_LEVELS, on_figer))
        for level in sorted({*printed, *ours})
    ]
    f1s = [[row["f1"] for row in scores.values()] for scores in (main, on_figer)]
    is_harder = all(above > below for each in f1s for above, below in pairwise(each))
    verdicts = [("Deeper types are harder", holds(is_harder), "the table, on both sets")]
    if min(map(len, f1s)) > 1:
        evidence = f"{percent(f1s[1][1])} against {percent(f1s[0][1])} on {literal(study.name)}"
        verdicts.append(("FIGER's second level is the easier", holds(f1s[1][1] > f1s[0][1]), evidence))
    header = ["Level", "The paper (GFT, then FIGER): P / R / F1", "Ours", "Our data"]
    return section(table(header, rows), verdicts)


def _results(
    runs: dict[str, Outcome], printed: dict[str, str], theirs: str, ours: str, **options: Any
) -> str:
    rows = []
    for config, run in runs.items():
        scores = run.scores(intervals=True, **options)
        by_seed = (fgt_jax.evaluate(run.gold, predictions=each, **options) for each in run.predictions())
        rows.append(
            [
                *(
                    NAMES[config],
                    printed.get(config, ""),
                    micro(scores),
                    span(scores["intervals"]["micro_f1"], 1),
                ),
                ", ".join(percent(each["micro_f1"]) for each in by_seed),
                *(percent(run.dev_f1), settings(run.trial.changes)),
            ]
        )
    header = [
        "System",
        f"The paper, on {theirs}: P / R / F1",
        f"Ours, on {literal(ours)}",
        "95% interval of F1",
    ]
    return table([*header, "F1 by seed", "Dev F1", "Chosen on dev"], rows)
