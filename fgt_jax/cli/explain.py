"""usage: fgt explain [--model=DIR] (--text=TEXT [--mention=WORDS] [--type=TYPE] | --type=TYPE) [--top=N]

Show the features that spoke for and against each mention's type. With no text, list a type's nearest types.
"""

import re

from absl import flags

import fgt_jax
from fgt_jax.cli import options
from fgt_jax.errors import FgtError
from fgt_jax.reports.tables import format_table
from fgt_jax.reports.views import format_explanation


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("model", None, options.MODEL_HELP, values)
    options.define_own_config(values)
    flags.DEFINE_string("text", None, "The text whose mentions to explain.", values)
    flags.DEFINE_string("mention", None, "Words of the text to take as the mention.", values)
    flags.DEFINE_string("type", None, "The type to explain. Default: each mention's own.", values)
    flags.DEFINE_integer("top", 5, "How many to list on each side.", 1, None, values)


def run(values: flags.FlagValues) -> None:
    if values.text is None and not values.type:
        raise flags.Error("give --text, or --type")
    typer = fgt_jax.EntityTyper.load(values.model, values.config)
    if values.text is None:
        rows = [[name, f"{cosine:.2f}"] for name, cosine in typer.nearest_types(values.type, values.top)]
        print(format_table(["type", "cosine"], rows))
        return
    spans = None
    if values.mention:
        spans = [
            each.span() for each in re.finditer(rf"(?<!\w){re.escape(values.mention)}(?!\w)", values.text)
        ]
        if not spans:
            raise FgtError(f"the mention {values.mention!r} is not in the text. Spell it as the text does.")
    found = typer.explain(values.text, spans, type=values.type)
    shown = "\n\n".join(format_explanation(each, values.top) for each in found)
    print(shown or "No mention was found. Name one with --mention.")
