"""usage: fgt evaluate --data=FILES (--model=DIR | --predictions=FILES) [--json] [--as_released]

Print strict, loose macro and loose micro scores, then the scores by level and by type.
"""

import json

from absl import flags

import fgt_jax
from fgt_jax.cli import options
from fgt_jax.reports.tables import format_scores


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("data", None, "Files with gold types. The reading flags apply to these.", values)
    flags.DEFINE_string("model", None, "A folder that `fgt train` wrote.", values)
    flags.DEFINE_string("predictions", None, "Any system's types for the same records, in order.", values)
    flags.DEFINE_bool("json", False, "Print one JSON object, with scores as fractions.", values)
    flags.DEFINE_bool("as_released", False, "Score types as written, without adding ancestors.", values)
    options.define_reading(values)
    options.define_labels(values)
    flags.DEFINE_string("prediction_map", None, "As --type_map, for the predicted types.", values)
    options.define_device(values)


def run(values: flags.FlagValues) -> None:
    options.require(values, "data")
    options.use_device(values)
    scores = fgt_jax.evaluate(
        options.source(values, values.data),
        fgt_jax.EntityTyper.load(values.model) if values.model else None,
        predictions=values.predictions,
        prediction_map=options.type_map(values, "prediction_map"),
        taxonomy=options.taxonomy(values),
        as_released=values.as_released,
    )
    print(json.dumps(scores) if values.json else format_scores(scores))
