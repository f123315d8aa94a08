"""The second paper's Tables 2 to 5, under its protocol and with folds split by person."""

from collections import Counter
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise, product
from statistics import fmean
from typing import Any

from fgt_jax.experiments import Outcome, Trial, grid
from fgt_jax.experiments.lab import records_of
from fgt_jax.papers.folds import DEPTH, PROTOCOLS, contexts, folds
from fgt_jax.papers.study import Study
from fgt_jax.papers.wording import difference, holds, section, slashed
from fgt_jax.reports.markdown import literal, table
from fgt_jax.reports.tables import percent, span

_SETS = {
    "maxent_context": "Context",
    "maxent_clusters": "Context and clusters",
    "maxent_related": "Context and related entities",
    "maxent_class_words": "Context and class words",
    "maxent": "All features",
}
_FAMILIES = {
    "context": ["tagged_context"],
    "clusters": ["context_clusters"],
    "related entities": ["related", "relativity"],
    "class words": ["class_words"],
}
_GRID = grid(learning_rate=[0.1, 0.3])

# The paper's figures. Micro / macro F1 by level, in the order of `_SETS`; then P / R / F1 by class.
_BY_LEVEL = {
    2: ["59.5 / 48.7", "61.2 / 51.4", "61.0 / 50.7", "77.9 / 73.0", "92.1 / 91.6"],
    3: ["52.2 / 41.6", "56.3 / 46.7", "55.0 / 44.9", "67.1 / 64.0", "81.6 / 78.2"],
    4: ["50.8 / 42.1", "55.2 / 46.5", "52.4 / 43.6", "65.2 / 62.9", "79.6 / 76.5"],
}
_BY_CLASS = {
    "/creator": "63.8 / 92.1 / 75.4",
    "/creator/artist": "73.9 / 81.6 / 77.6",
    "/creator/artist/musician": "90.3 / 57.6 / 70.3",
    "/creator/artist/painter": "92.9 / 58.5 / 71.8",
    "/creator/film_maker": "89.5 / 73.1 / 80.5",
    "/communicator": "71.7 / 86.0 / 78.2",
    "/communicator/representative": "97.7 / 72.9 / 83.5",
    "/communicator/writer": "78.9 / 82.5 / 80.7",
    "/communicator/writer/poet": "96.4 / 58.0 / 72.4",
    "/communicator/writer/dramatist": "94.7 / 57.5 / 71.6",
    "/scientist": "54.3 / 90.4 / 67.8",
    "/scientist/physicist": "87.7 / 60.0 / 71.3",
    "/scientist/chemist": "87.9 / 58.2 / 70.0",
    "/scientist/social_scientist": "88.0 / 59.8 / 71.2",
    "/scientist/mathematician": "87.8 / 59.8 / 71.1",
    "/scientist/biologist": "87.3 / 58.5 / 70.1",
    "/health_professional": "84.4 / 97.7 / 90.5",
    "/businessperson": "89.3 / 100.0 / 94.4",
    "/performer": "70.2 / 86.2 / 77.4",
    "/performer/musician": "88.8 / 74.0 / 80.7",
    "/performer/actor": "88.3 / 73.4 / 80.2",
}
_WORDS = {
    "/creator/artist/musician": "ballet NNS 1.0, symphony NN 0.94",
    "/communicator/writer/poet": "ode NNS 1.0, sonnet NN 0.9",
    "/scientist/physicist": "mercury NN 1.0, equation NN 0.9",
}


def class_words(study: Study) -> str:
    words = _systems(study, DEPTH)["maxent", "random"].results[0][0].class_words
    rows = []
    for name in sorted({*_WORDS} & {each.type for each in words}) or [words[0].type]:
        own = [each for each in words if each.type == name]
        shown = ", ".join(
            f"{literal(each.word)} {each.tag} {each.weight:.2f} ({each.uses})" for each in own[:6]
        )
        rows.append([literal(name), _WORDS.get(name, ""), shown, f"{len(own):,}"])
    once = fmean(each.uses == 1 for each in words)
    text = table(["Class", "The paper: word, tag, weight", "Ours, most used first (uses)", "Words"], rows)
    return f"{text}\nOf all {len(words):,} class words, {percent(once, 0)}% were seen once.\n"


def feature_sets(study: Study) -> str:
    runs = _systems(study, DEPTH)
    runs = runs | study.lab.run(
        {("leak", each): _leaking(study, runs["maxent", each].trial) for each in PROTOCOLS}
    )
    names = _SETS | {"leak": "All features, with class words from **both** folds: a leak"}
    rows = []
    for (config, name), printed in zip(names.items(), [*_BY_LEVEL[DEPTH], ""], strict=True):
        cells = []
        for scores in (runs[config, protocol].scores(intervals=True) for protocol in PROTOCOLS):
            cells += [
                f"{_f1s(scores)} ({span(scores['intervals']['micro_f1'], 1)})",
                percent(scores["melamed_resnik"], 1),
            ]
        rows.append([name, printed, *cells])
    header = [
        "Features",
        "The paper: micro / macro F1",
        *(each for name in PROTOCOLS.values() for each in (name, "M–R")),
    ]

    verdicts = []
    for protocol, title in PROTOCOLS.items():
        context, *singles, everything = (runs[config, protocol] for config in _SETS)
        pairs = {f"{_SETS[run.trial.config]} beat context": (run, context) for run in singles}
        pairs["Class words help the most"] = singles[-1], max(singles[:-1], key=_micro)
        pairs["All features are best"] = everything, max(singles, key=_micro)
        verdicts += [(f"{claim} ({title.lower()})", *difference(*pair)) for claim, pair in pairs.items()]
    verdicts.append(_neighbours(study))
    sizes = [
        sum(bool(each["labels"]) for record in records_of(fold.test) for each in record["mentions"])
        for fold in folds(study, "random")
    ]
    people = {each["entity"] for record in contexts(study) for each in record["mentions"] if each["labels"]}
    counted = (
        f"There are {len(people):,} people. The random folds have {sizes[0]:,} and {sizes[1]:,} mentions.\n"
    )
    return section(f"{table(header, rows)}\n{counted}", verdicts)


def depths(study: Study) -> str:
    scores = {
        depth: {key: run.scores() for key, run in _systems(study, depth).items()}
        for depth in study.some([DEPTH, 2, 3], 2)
    }
    rows = [
        [
            depth,
            name,
            printed,
            *(
                f"{_f1s(each)} / {percent(each['melamed_resnik'], 1)}"
                for each in (scores[depth][config, protocol] for protocol in PROTOCOLS)
            ),
        ]
        for depth in sorted(scores)
        for (config, name), printed in zip(_SETS.items(), _BY_LEVEL[depth], strict=True)
    ]
    header = [
        "Level",
        "Features",
        "The paper: micro / macro F1",
        *(f"{name}: micro / macro / M–R" for name in PROTOCOLS.values()),
    ]
    falls = [
        scores[above][key]["micro_f1"] > scores[below][key]["micro_f1"]
        for above, below in pairwise(sorted(scores))
        for key in scores[DEPTH]
    ]
    verdict = "F1 falls with depth", holds(all(falls)), f"in {sum(falls)} of {len(falls)} steps down a level"
    return section(table(header, rows), [verdict])


def classes(study: Study) -> str:
    scores = [_systems(study, DEPTH)["maxent", protocol].scores()["by_type"] for protocol in PROTOCOLS]
    measures = "precision", "recall", "f1", "melamed_resnik"
    rows = [
        [
            literal(name),
            _BY_CLASS.get(name, ""),
            f"{row['gold']:,}",
            *(slashed(*map(each[name].get, measures), digits=1) if name in each else "" for each in scores),
        ]
        for name, row in scores[0].items()
    ]
    header = [
        "Class",
        "The paper: P / R / F1",
        "Mentions",
        *(f"{name}: P / R / F1 / M–R" for name in PROTOCOLS.values()),
    ]
    return table(header, rows)


def families(study: Study) -> str:
    whole, names = {each: _systems(study, DEPTH)["maxent", each] for each in PROTOCOLS}, study.some(_FAMILIES)
    runs = study.lab.run(
        {
            (name, each): whole[each].trial.but({f"features.{group}": 0.0 for group in _FAMILIES[name]})
            for name, each in product(names, PROTOCOLS)
        }
    )
    rows = (
        [f"without {name}", *(difference(runs[name, each], whole[each])[1] for each in PROTOCOLS)]
        for name in names
    )
    return table(["Change in micro F1 (95% interval)", *PROTOCOLS.values()], rows)


@cache
def _systems(study: Study, depth: int) -> dict[tuple[str, str], Outcome]:
    """Each feature set under each protocol. Its settings are tuned at full depth, on one fold."""
    keys = list(product(_SETS, PROTOCOLS))
    grids = [
        [study.trial(config, folds(study, protocol)[0]).but(point) for point in study.some(_GRID)]
        for config, protocol in keys
    ]
    study.lab.tune(
        [trial for each in grids for trial in each]
    )  # All at once, so that the workers start once.
    best = (study.lab.tune(each)[0].trial for each in grids)
    return study.lab.run(
        {
            key: replace(trial, folds=folds(study, key[1], depth))
            for key, trial in zip(keys, best, strict=True)
        }
    )


def _leaking(study: Study, trial: Trial) -> Trial:
    """The mistake that the package rules out, made by hand as a feature group of one's own."""
    fold = trial.folds[0]
    both = study.lab.keep(record for each in trial.folds for record in records_of(each.train))
    (fitted,) = study.lab.tune([replace(trial, folds=(fold._replace(train=both),))])
    types = {each.word: each.type for each in fitted.results[0][0].class_words}
    return trial.but({"features.class_words": 0.0, "features.leaked": partial(_leaked, types)})


def _leaked(types: dict[str, str], before: list[str], mention: list[str], after: list[str]) -> list[Any]:
    return [types.get(word.lower()) for word in before[-3:] + after[:3]]


def _neighbours(study: Study) -> tuple[str, str, str]:
    labelled = [[each for each in record["mentions"] if each["labels"]] for record in contexts(study)]
    same = [
        a["labels"] == b["labels"]
        for each in labelled
        for a, b in pairwise(each)
        if a["entity"] != b["entity"]
    ]
    sizes = Counter(mention["labels"][0] for each in labelled for mention in each)
    share, chance = fmean(same or [0]), sum((size / sizes.total()) ** 2 for size in sizes.values())
    evidence = f"{percent(share, 0)}% of {len(same):,} pairs of neighbours; by chance, {percent(chance, 0)}%"
    return "People named together tend to share a class", holds(share > 2 * chance), evidence


def _micro(run: Outcome) -> float:
    return run.scores()["micro_f1"]


def _f1s(scores: dict[str, Any]) -> str:
    """Path counts: pooled, and averaged over the classes."""
    return slashed(
        scores["micro_f1"], fmean(row["f1"] for row in scores["by_type"].values() if row["gold"]), digits=1
    )
