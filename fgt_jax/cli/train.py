"""usage: fgt train --train=FILES [--dev=FILES] --model=DIR [--config=NAME] [--config.SETTING=VALUE]

Train a typer on labelled mentions, and save it. If it is stopped, the same command resumes it.
"""

import logging
import re
from typing import Any

from absl import flags

import fgt_jax
from fgt_jax import hosts
from fgt_jax.cli import options, settings
from fgt_jax.config import load_config, settings_of


def define_flags(values: flags.FlagValues) -> None:
    define_training(values)
    options.define_distributed(values)


def define_training(values: flags.FlagValues) -> None:
    flags.DEFINE_string("train", None, options.FILES_HELP, values)
    flags.DEFINE_string(
        "dev", None, "Labelled files for early stopping and δ. Default: a slice of --train.", values
    )
    flags.DEFINE_string("model", None, "The folder to save in: new, empty, or an older model.", values)
    flags.DEFINE_string(
        "config", None, "A config file, or a shipped config's name, such as k_wsabie.", values
    )
    flags.DEFINE_multi_string(
        "also", [], "A further source, with its own flags: FILES,weight=0.5,type_map=MAP. Repeatable.", values
    )
    flags.DEFINE_string("start", None, "A model to begin from, with the same types or new ones.", values)
    flags.DEFINE_string("logdir", None, "A folder for training curves, in TensorBoard's format.", values)
    flags.DEFINE_bool("restart", False, "Discard an unfinished run in --model, and begin anew.", values)
    options.define_workers(values)
    options.define_reading(values)
    options.define_labels(values)
    options.define_device(values)
    settings.define(values)


def run(values: flags.FlagValues) -> None:
    options.require(values, "train", "model")
    given = arguments(values)
    if hosts.rank().number:  # The first process tells the story.
        logging.getLogger("fgt_jax").setLevel(logging.ERROR)
    fgt_jax.train(**given)


def arguments(values: flags.FlagValues) -> dict[str, Any]:
    """Those of `fgt_jax.train`."""
    config = settings_of(values.config) | settings.changes(values)
    if not values.start:
        load_config(config)  # A fault is named before JAX loads.
    taxonomy, also = options.taxonomy(values), [_source(values, each) for each in values.also]
    options.use_device(values)
    data = {
        name: options.source(values, getattr(values, name)) for name in ("train", "dev") if values[name].value
    }
    places = {"model": values.model, "start": values.start, "logdir": values.logdir}
    ways = {"restart": values.restart, "workers": values.workers}
    return data | places | ways | {"config": config, "taxonomy": taxonomy, "also": also}


def _source(values: flags.FlagValues, text: str) -> tuple[Any, float]:
    """Data and its weight, from "a.jsonl,b.jsonl,weight=0.5"."""
    own = flags.FlagValues()
    flags.DEFINE_float("weight", 1.0, "", flag_values=own)
    options.define_reading(own)
    options.define_labels(own)
    own.set_default("taxonomy", values.taxonomy)
    own.set_default("separator", values.separator)
    parts = re.findall(r"tag_names=.*|[^,]+", text)  # That list has commas of its own, so it comes last.
    given = [part for part in parts if part.partition("=")[0] in own]
    own(["also", *(f"--{part}" for part in given)])
    return options.source(own, ",".join(part for part in parts if part not in given)), own.weight
