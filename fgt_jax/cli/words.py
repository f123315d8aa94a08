"""usage: fgt words --model=DIR [--top=N] [--json]

List the nouns and verbs that a model found to be specific to each class.
"""

import json
from itertools import groupby, islice

from absl import flags

import fgt_jax
from fgt_jax.cli import options
from fgt_jax.errors import FgtError
from fgt_jax.reports.tables import format_table


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("model", None, "A folder that `fgt train` wrote.", values)
    options.define_own_config(values)
    flags.DEFINE_integer("top", 10, "The commonest words to list for each class; 0 is all.", 0, None, values)
    flags.DEFINE_bool("json", False, "Print JSON Lines.", values)


def run(values: flags.FlagValues) -> None:
    options.require(values, "model")
    if not (words := fgt_jax.EntityTyper.load(values.model, values.config).class_words):
        raise FgtError(
            f"{values.model}: the model has no class words. Train with --config.features.class_words=1."
        )
    by_type = groupby(words, lambda word: word.type)
    shown = [word for _, each in by_type for word in islice(each, values.top or None)]
    if values.json:
        print(*(json.dumps(word._asdict()) for word in shown), sep="\n")
    else:
        print(
            format_table(
                shown[0]._fields, [[*word[:3], f"{word.weight:.2f}", f"{word.uses:,}"] for word in shown]
            )
        )
