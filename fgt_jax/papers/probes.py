"""What the first paper leaves untested: each feature's worth, label noise, and the parts of the kernel."""

from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from fgt_jax.config import load_config
from fgt_jax.corpus import Record
from fgt_jax.experiments.lab import records_of
from fgt_jax.papers.study import Study, relabelled
from fgt_jax.papers.systems import NAMES, system
from fgt_jax.papers.wording import difference, holds, section, slashed
from fgt_jax.reports.markdown import literal, table
from fgt_jax.reports.plots import plot_curves
from fgt_jax.reports.tables import percent
from fgt_jax.taxonomy import Taxonomy

_NOISE = (0.3, 0.6)
_KINDS = {"extra": "A wrong path added", "swapped": "The path replaced"}
_UNSEEN: dict[str, object] = {"floor": 0.8, "in_training": False}
_KERNELS: dict[str, dict[str, object]] = {
    "As printed": {},
    "Nearest by cosine": {"similarity": "cosine"},
    "A warm-up of 5 passes, not 2": {"warmup": 5},
    "N = 2,000": {"neighbours": 2000},
    "Floor 0.5": {"floor": 0.5},
    "Floor 0.8": {"floor": 0.8},
    "Floor 0.8, left out of the steps": _UNSEEN,
    "That, by influence": _UNSEEN | {"similarity": "influence"},
    "Nearest mentions, not features: `k_wsabie`": dict(load_config("k_wsabie").kernel),
}


def ablation(study: Study) -> str:
    whole = system(study, "wsabie")
    groups = study.some(name for name, weight in load_config("wsabie").features.items() if weight)
    trials = {f"without `{name}`": whole.trial.but({f"features.{name}": 0.0}) for name in groups}
    trials["with the WARP sum as printed"] = whole.trial.but({"divide_by_rank": False})
    trials["with 16 times the hashed ids"] = whole.trial.but({"buckets": 16_000_000})
    runs = study.lab.run(trials)
    rows = [
        [name, percent(run.scores()["micro_f1"]), difference(run, whole)[1]] for name, run in runs.items()
    ]
    header = [f"WSABIE on {literal(study.name)}", "F1", "Change (95% interval)"]
    verdict = "Hashing to a million ids regularizes", *difference(whole, runs["with 16 times the hashed ids"])
    return section(table(header, [["all nine", percent(whole.scores()["micro_f1"]), ""], *rows]), [verdict])


def noise(study: Study) -> str:
    clean, rates = (
        {config: system(study, config) for config in ("wsabie", "flat", "binary")},
        study.some(_NOISE),
    )
    folds = {key: (study.main._replace(train=_noisy(study, *key)),) for key in product(_KINDS, rates)}
    runs = study.lab.run(
        {(config, *key): replace(clean[config].trial, folds=folds[key]) for config in clean for key in folds}
    )
    f1s = {
        kind: {
            config: [
                each.scores()["micro_f1"] for each in (run, *(runs[config, kind, rate] for rate in rates))
            ]
            for config, run in clean.items()
        }
        for kind in _KINDS
    }
    names = NAMES | {"wsabie": "WARP"}
    plot_curves(
        [100 * rate for rate in (0, *rates)],
        {
            _KINDS[kind]: {names[config]: [100 * f1 for f1 in curve] for config, curve in curves.items()}
            for kind, curves in f1s.items()
        },
        ("Training mentions with noise (%)", "Test micro F1"),
        study.lab.folder / "noise.png",
    )
    verdicts = []
    for kind, curves in f1s.items():
        costs = {names[config]: curve[0] - np.array(curve[1:]) for config, curve in curves.items()}
        is_least = (costs["WARP"] <= np.min(list(costs.values()), axis=0)).all()
        evidence = ", ".join(f"{name} {slashed(*cost)}" for name, cost in costs.items())
        claim = f"Ranking loses the least at each rate: {_KINDS[kind].lower()}"
        verdicts.append((claim, holds(is_least), f"F1 lost at {slashed(*rates, digits=0)}%: {evidence}"))
    return section("![Micro F1 against label noise](noise.png)\n", verdicts)


def kernel(study: Study) -> str:
    printed = study.trial("k_wsabie_printed", study.main)
    trials = {"No kernel": study.trial("wsabie", study.main)}
    trials |= {name: printed.but({"kernel": _KERNELS[name]}) for name in study.some(_KERNELS)}
    runs = study.lab.run(trials)
    rows = (
        [name, percent(run.dev_f1), f"{100 * (run.dev_f1 - runs['No kernel'].dev_f1):+.2f}"]
        for name, run in runs.items()
    )
    return table(["Kernel", f"Dev F1 on {literal(study.name)}", "Change"], rows)


def _noisy(study: Study, kind: str, rate: float) -> Path:
    """The training set, with a share of its mentions given another path, drawn evenly from those in use."""
    records, tree, random = records_of(study.main.train), Taxonomy(), np.random.default_rng(0)
    ends = sorted(
        {name for record in records for each in record["mentions"] for name in tree.deepest(each["labels"])}
    )

    def change(mention: Record) -> list[str]:
        labels = mention["labels"]
        if (
            not labels
            or random.random() >= rate
            or not (others := [name for name in ends if name not in labels])
        ):
            return labels
        return [*(labels if kind == "extra" else ()), others[random.integers(len(others))]]

    return study.lab.keep(relabelled(records, change))
