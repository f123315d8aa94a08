"""usage: fgt label --corpus=FILES (--seeds=FILE | --entities=FILE) [--output=FILE] [--report=FILE]

Make training records with no annotation: find listed names in raw text, or follow a wiki's links.
"""

import json
import sys

from absl import flags

import fgt_jax
from fgt_jax.cli import options
from fgt_jax.files import write_whole
from fgt_jax.reports.tables import format_labelling


def define_flags(values: flags.FlagValues) -> None:
    options.define_corpus(values)
    flags.DEFINE_string(
        "seeds", None, "A table with the columns type, name and, if you like, entity.", values
    )
    flags.DEFINE_string(
        "entities", None, "A table of a wiki's pages, with the columns title and types.", values
    )
    flags.DEFINE_string("table_encoding", None, "The table's encoding. Default: UTF-8.", values)
    flags.DEFINE_string("label_separator", None, "What stands between several types in one cell.", values)
    flags.DEFINE_string("output", None, "The JSON Lines file to write. Default: standard output.", values)
    options.define_output_dir(values)
    flags.DEFINE_string("report", None, "A JSON file for the counts and every dropped name.", values)
    flags.DEFINE_list(
        "prune",
        None,
        "Any of general, siblings, coarse, rare; or none. Default: general for --entities.",
        values,
    )
    flags.DEFINE_bool(
        "guess", True, "With --entities, also label dates, and names that the table lacks.", values
    )
    options.define_workers(values)
    options.define_labels(values)


def run(values: flags.FlagValues) -> None:
    options.require(values, "corpus")
    if bool(values.seeds) == bool(values.entities):
        raise flags.Error("give --seeds or --entities: one of the two")
    options.check_outputs(values, ["output", "report"], ["corpus", "seeds", "entities"])
    options.check_output_dir(values)
    if values.distributed and values.report:
        raise flags.Error(
            "each process knows only its own files; for --report, rerun as one once they finish"
        )
    options.join_hosts(values)
    table = fgt_jax.read(
        values.seeds or values.entities,
        encoding=values.table_encoding,
        label_separator=values.label_separator,
        type_map=options.type_map(values, "type_map"),
    )
    with options.open_output(options.jsonl_name(values.output)) as stream:
        report = fgt_jax.label(
            options.corpus(values),
            None if values.output_dir else stream,
            folder=values.output_dir,
            seeds=table if values.seeds else None,
            entities=table if values.entities else None,
            taxonomy=options.taxonomy(values),
            prune=None if values.prune is None else set(values.prune) - {"none"},
            guess=values.guess,
            workers=values.workers,
        )
        if values.report:
            with write_whole(values.report) as file:
                file.write(json.dumps(report, ensure_ascii=False, indent=1).encode() + b"\n")
    print(format_labelling(report), file=sys.stderr)
