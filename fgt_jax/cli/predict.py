"""usage: fgt predict [--model=DIR] [--text=TEXT | --input=FILES] [--output=FILE]

Find the mentions in text, unless they are marked, and give them types. With no input it reads standard input.
A terminal gets a view to read. A pipe or a file gets one JSON line for each record, in order.
"""

import os
import sys
from typing import Any

from absl import flags

import fgt_jax
from fgt_jax.cli import options
from fgt_jax.reports.views import format_record

_WISHES = ("precision", "top_k", "within", "depth")


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("model", None, options.MODEL_HELP, values)
    options.define_own_config(values)
    flags.DEFINE_string("text", None, "The text to type.", values)
    flags.DEFINE_string("input", None, options.FILES_HELP, values)
    flags.DEFINE_string("output", None, "The JSON Lines file to write. Default: standard output.", values)
    options.define_output_dir(values)
    flags.DEFINE_bool("view", None, "Print the view to read, or not. Default: in a terminal.", values)
    flags.DEFINE_float(
        "precision",
        0.0,
        "Back off to the parent until a type is this likely, such as 0.9.",
        flag_values=values,
    )
    flags.DEFINE_integer("top_k", 0, "Add this many of the likeliest types.", 0, None, values)
    flags.DEFINE_string("within", None, "Keep to this type and those below it.", values)
    flags.DEFINE_integer("depth", None, "The most levels of a path.", 1, None, values)
    options.define_workers(values)
    options.define_reading(values)
    options.define_device(values)


def run(values: flags.FlagValues) -> None:
    if values.text is not None and values.input:
        raise flags.Error("give --text or --input: one of the two")
    if values.text is None and not values.input and sys.stdin.isatty():
        raise flags.Error("give --text or --input, or pipe text in")
    if values.view and (values.output_dir or values.output not in (None, "-")):
        raise flags.Error("--output is JSON Lines; to keep the view, leave it out and redirect")
    options.jsonl_name(values.output)
    options.check_output_dir(values)
    options.check_outputs(values, ["output"], ["input"], in_place=True)
    options.use_device(values)
    data = (
        options.source(values, values.input or "-") if values.text is None else [{"text": _text(values.text)}]
    )
    wishes = {name: values[name].value for name in _WISHES}
    workers = values.workers or (1 if values.device in ("gpu", "tpu") else None)
    given: dict[str, Any] = {"config": values.config, "workers": workers, **wishes}
    if values.output_dir:
        return fgt_jax.predict_files(values.model, data, folder=values.output_dir, progress=True, **given)
    with options.open_output(values.output) as stream:
        if stream.isatty() if values.view is None else values.view:
            colour = stream.isatty() and not os.environ.get("NO_COLOR")
            typer = fgt_jax.EntityTyper.load(values.model, values.config)
            for number, record in enumerate(typer.predict(data, **wishes)):
                view = "\n" * bool(number) + format_record(record, colour=colour, tree=typer.model.taxonomy)
                stream.write(view.encode(sys.stdout.encoding or "utf-8", "backslashreplace"))
        else:
            fgt_jax.predict_files(values.model, data, stream, progress=not stream.isatty(), **given)


def _text(given: str) -> str:
    try:
        return given.encode(errors="surrogateescape").decode()
    except UnicodeError:
        raise flags.Error("--text is not UTF-8; put it in a file, and pass --input and --encoding") from None
