"""usage: fgt evaluate --data=FILES [--model=DIR | --predictions=FILES] [--json] [--as_released]
                    [--intervals] [--against=DIR_OR_FILES] [--report=FILE.html]

Print strict, loose macro and loose micro scores, then the scores by level and by type.
Repeat --model, --predictions or --against to average several runs of one system.
"""

import json
import logging

from absl import flags

import fgt_jax
from fgt_jax.cli import options
from fgt_jax.evaluation.runs import opened
from fgt_jax.reports.tables import format_scores


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("data", None, "Files with gold types. The reading flags apply to these.", values)
    flags.DEFINE_multi_string("model", None, options.MODEL_HELP, values)
    flags.DEFINE_multi_string(
        "predictions", None, "Any system's types for the same records, in order.", values
    )
    options.define_own_config(values)
    flags.DEFINE_bool("json", False, "Print one JSON object, with scores as fractions.", values)
    flags.DEFINE_string(
        "report", None, "An HTML page to write, with confusions and the worst errors.", values
    )
    flags.DEFINE_bool("as_released", False, "Score types as written, without adding ancestors.", values)
    flags.DEFINE_bool("mrr", False, "Add the mean reciprocal rank of the gold types. Needs --model.", values)
    flags.DEFINE_bool("intervals", False, "Add 95% bootstrap intervals.", values)
    flags.DEFINE_multi_string("against", None, "A model or predictions to test the difference from.", values)
    flags.DEFINE_integer("resamples", 10_000, "Draws for intervals and p-values.", 1, None, values)
    flags.DEFINE_integer("seed", 0, "Fixes those draws.", 0, None, values)
    options.define_reading(values)
    options.define_labels(values)
    flags.DEFINE_string("prediction_map", None, "As --type_map, for the predicted types.", values)
    flags.DEFINE_string("against_map", None, "As --type_map, for the types of --against.", values)
    options.define_device(values)


def run(values: flags.FlagValues) -> None:
    options.require(values, "data")
    options.use_device(values)
    models = [fgt_jax.EntityTyper.load(folder, values.config) for folder in values.model or () if folder]
    if values.model is None and values.predictions is None:
        logging.getLogger(__name__).info("No --model was given, so the bundled one is scored")
        models = [fgt_jax.EntityTyper.load()]
    scores = fgt_jax.evaluate(
        options.source(values, values.data),
        models or values.predictions,
        predictions=values.predictions if models else None,  # Both at once are refused.
        prediction_map=options.type_map(values, "prediction_map"),
        against_map=options.type_map(values, "against_map"),
        taxonomy=options.taxonomy(values),
        as_released=values.as_released,
        mrr=values.mrr,
        intervals=values.intervals,
        against=values.against and [opened(each, values.config) for each in values.against],
        resamples=values.resamples,
        seed=values.seed,
        report=values.report,
    )
    print(json.dumps(scores) if values.json else format_scores(scores))
