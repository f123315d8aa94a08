"""usage: fgt sweep --train=FILES --dev=FILES [--test=FILES] --output=DIR [--configs=A,B] [--vary=SETTING=X,Y]

Train each config with each setting and seed, and list them from the best on dev down. DIR keeps every
model, with its training curves: `tensorboard --logdir=DIR`. Run the command again to resume it.
With --test, each config is tested against the first for a significant difference.
"""

import json
from itertools import product
from pathlib import Path
from typing import Any

from absl import flags

from fgt_jax.cli import options, settings
from fgt_jax.config import load_config
from fgt_jax.reports.tables import format_difference, format_table, percent, span


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("train", None, options.FILES_HELP, values)
    flags.DEFINE_string("dev", None, "Labelled files that the runs are stopped and ranked on.", values)
    flags.DEFINE_string("test", None, "Labelled files for each config's best setting alone.", values)
    flags.DEFINE_string("output", None, "The folder for the runs.", values)
    flags.DEFINE_list("configs", "default", "Config files, or shipped configs' names.", values)
    flags.DEFINE_multi_string(
        "vary", None, "A setting and its values, as dim=32,64. Repeat it for a grid.", values
    )
    flags.DEFINE_integer("seeds", 3, "How many seeds to train each with.", 1, None, values)
    flags.DEFINE_integer("workers", 1, "Runs at a time. Two or more compute on the CPU.", 1, None, values)
    flags.DEFINE_bool("json", False, "Print a JSON list, with scores as fractions.", values)
    options.define_reading(values)
    options.define_labels(values)
    options.define_device(values)
    settings.define(values)


def run(values: flags.FlagValues) -> None:
    from fgt_jax.experiments import Lab, Split, Trial, grid

    options.require(values, "train", "dev", "output", "configs")
    axes = dict(settings.parse_values(values, each) for each in values.vary or ())
    fixed, taxonomy = settings.changes(values), options.taxonomy(values)
    if "seed" in fixed | axes:
        raise flags.Error("a sweep sets the seed itself: give --seeds")
    runs = list(product(values.configs, grid(**axes)))
    for config, point in runs:
        load_config(config, fixed | point)  # Refuse a bad one before any work.
    options.use_device(values)

    workers = 1 if values.device in ("gpu", "tpu") else values.workers
    lab = Lab(Path(values.output).expanduser(), range(values.seeds), workers, keeps_models=True)
    train, dev = (
        lab.keep(options.source(values, files).records("labels")) for files in (values.train, values.dev)
    )
    test = lab.keep(options.source(values, values.test).records("labels")) if values.test else dev
    folds = (Split(train, dev, test),)
    trials = [Trial(config, folds, fixed | point, taxonomy) for config, point in runs]
    rows: list[dict[str, Any]] = []
    ranked = sorted(lab.run(dict(enumerate(trials))).values(), key=lambda each: -each.dev_f1)
    baseline = next(each for each in ranked if each.trial.config == values.configs[0])
    for outcome in ranked:
        row = {
            "config": outcome.trial.config,
            "settings": {key: outcome.trial.changes[key] for key in axes},
            "dev_micro_f1": outcome.dev_f1,
            "by_seed": [result.dev_f1 for (result,) in outcome.results],
            "models": [str(folder / "model") for folder in outcome.folders],
        }
        if values.test and all(other["config"] != row["config"] for other in rows):
            scores = outcome.scores(against=None if outcome is baseline else baseline.predictions())
            row["test_micro_f1"] = scores["micro_f1"]
            row |= {} if outcome is baseline else {"against_first": scores["comparison"]["micro_f1"]}
        rows.append(row)
    print(json.dumps(rows) if values.json else _table(rows))


def _table(rows: list[dict[str, Any]]) -> str:
    cells = [
        [
            " ".join([row["config"], *(f"{key}={value}" for key, value in row["settings"].items())]),
            percent(row["dev_micro_f1"]),
            span([min(row["by_seed"]), max(row["by_seed"])]),
            percent(row["test_micro_f1"]) if "test_micro_f1" in row else "",
            format_difference(row["against_first"]) if "against_first" in row else "",
            row["models"][0],
        ]
        for row in rows
    ]
    return format_table(
        ["run", "dev micro F1", "over seeds", "test", "against the first", "first seed's model"], cells
    )
