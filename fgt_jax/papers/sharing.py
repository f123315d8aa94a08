"""Whether types share what they learn: the first paper's Table 5 and Figure 3, and its idea of flattening."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import jax
import numpy as np

from fgt_jax import core
from fgt_jax.corpus import Record
from fgt_jax.experiments import Split
from fgt_jax.experiments.lab import records_of
from fgt_jax.papers.study import Study, relabelled
from fgt_jax.papers.systems import system
from fgt_jax.papers.wording import difference, holds, micro, section
from fgt_jax.reports.markdown import literal, table
from fgt_jax.reports.plots import plot_types
from fgt_jax.reports.tables import percent
from fgt_jax.taxonomy import Taxonomy

_TREE = Taxonomy()
_NO_TREE = "This needs types with subtypes, written as paths: /person/artist.\n"


def coarse(study: Study) -> str:
    """Both models answer with the top level alone, and are stopped and tuned on that."""
    train, dev, test = (
        _kept(study, file, lambda each: sorted({_TREE.path(name)[0] for name in each["labels"]}))
        for file in study.main
    )
    trial = system(study, "wsabie").trial.but({"decoder": _top_level})
    sets = {"Coarse only": train, "All": study.main.train}
    runs = study.lab.run(
        {name: replace(trial, folds=(Split(file, dev, test),)) for name, file in sets.items()}
    )
    rows = zip(
        runs,
        ["82.41 / 77.87 / 80.07", "85.18 / 79.28 / 82.12"],
        (micro(run.scores()) for run in runs.values()),
        strict=True,
    )
    header = ["Training labels", "The paper, on GFT: P / R / F1", f"Ours, on {literal(study.name)}"]
    verdict = "Fine labels help with coarse types", *difference(runs["All"], runs["Coarse only"])
    return section(table(header, rows), [verdict])


def flattening(study: Study) -> str:
    whole = system(study, "wsabie")
    types = whole.results[0][0].types
    other = "/other" if "/other" in types else next(iter(types))
    # A child keeps its whole name, as "/other:food", so that it meets no type of the top level.
    lifted = {
        name: name.replace(f"{other}/", f"{other}:", 1) for name in types if other in _TREE.path(name)[:-1]
    }
    if not lifted:
        return _NO_TREE

    def flattened(mention: Record) -> list[str]:
        return sorted(lifted.get(name, name) for name in _TREE.deepest(mention["labels"]))

    train, dev = (_kept(study, file, flattened) for file in study.main[:2])
    flat = study.lab.run({"": replace(whole.trial, folds=(Split(train, dev, study.main.test),))})[""]
    back = {lifted.get(name, name): name for name in types}
    rows = []
    for name, scores in (("As it is", whole.scores()), ("Flattened", flat.scores(prediction_map=back))):
        below = [row for key, row in scores["by_type"].items() if key in lifted]
        counts = np.sum(
            [(row["correct"], row["predicted"], row["gold"]) for row in below] or [(0, 0, 0)],
            axis=0,
        )
        rows.append([name, micro(scores), percent(float(core.scores_from_counts(*counts).f1))])
    header = [literal(other), f"On {literal(study.name)}: P / R / F1", "F1 on its subtypes"]
    return section(table(header, rows), [("Flattening may help", *difference(flat, whole, first_map=back))])


def embeddings(study: Study) -> str:
    types = system(study, "wsabie").results[0][0].types
    vectors, tops = np.array(list(types.values())), np.array([_TREE.path(name)[0] for name in types])
    if len(set(tops)) == len(tops):
        return _NO_TREE
    variance = plot_types(list(types), vectors, _TREE, study.lab.folder / "types.png")
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    nearest = (unit @ unit.T - 2 * np.eye(len(unit))).argmax(axis=1)
    share = (tops[nearest] == tops).mean()
    chance = sum(count * (count - 1) for count in Counter(tops).values()) / (len(tops) * (len(tops) - 1))
    evidence = f"the nearest type by cosine shares it for {share:.0%} of types; by chance, {chance:.0%}"
    verdicts = [
        ("Types cluster by their top level", holds(share > (1 + chance) / 2), evidence),
        (
            "Two components hold little of the variance: 14%",
            holds(variance < 0.5),
            f"{percent(variance, 0)}%",
        ),
    ]
    return section("![The type embeddings, on their first two principal components](types.png)\n", verdicts)


def _kept(study: Study, file: Path, change: Callable[[Record], list[str]]) -> Path:
    return study.lab.keep(relabelled(records_of(file), change))


def _top_level(scores: jax.Array, paths: jax.Array, threshold: jax.Array) -> jax.Array:
    return core.decode_top_k(scores, paths, threshold)[0]
