"""Picks the subcommand, parses its flags, and turns failures into one line each."""

import importlib
import io
import logging
import os
import sys
import threading
import traceback
from collections.abc import Sequence
from types import ModuleType

from absl import flags

from fgt_jax import hosts
from fgt_jax.errors import FgtError
from fgt_jax.process import tune_process

COMMANDS = {
    "predict": "Find the mentions in text or files, and give them types.",
    "explain": "Show why a mention has its type, or the types nearest to one.",
    "label": "Make training data from raw text and a list of names, or from a wiki.",
    "split": "Split labelled data by entity or by document.",
    "train": "Train a typer on labelled mentions, and save it.",
    "distill": "Train a fast typer on the labels of an accurate one.",
    "evaluate": "Score a model, or its predictions, against gold types.",
    "benchmark": "Train and score on your copy of FIGER, OntoNotes, BBN or UFET.",
    "sweep": "Train a grid of configs, settings and seeds, and rank it on dev.",
    "reproduce": "Reproduce the tables and figures of the two papers.",
    "check": "Count the types in data, and list its faults.",
    "convert": "Write data as JSON Lines, CoNLL, CSV or Parquet.",
    "clusters": "Induce word clusters from raw text.",
    "topics": "Train a document classifier for the topic feature.",
    "cache": "Show or clear the cache of features.",
    "words": "List a model's class-specific words.",
}
_REPEATABLE = ";\n    repeat this option"  # absl adds this to the help of such a flag.
_HELP = {"--help", "-h", "-help", "--helpfull", "--helpshort"}


def main(argv: Sequence[str] | None = None) -> int:
    """Run `fgt` with these arguments, and return its exit status."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("fgt_jax").setLevel(logging.INFO)
    logging.getLogger("absl").setLevel(logging.CRITICAL)  # Orbax logs what it goes on to raise.
    tune_process()
    if isinstance(sys.stdout, io.TextIOWrapper):  # A terminal may lack a character of a type's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with hosts.naming_lost_peers():
            _dispatch(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader has seen enough, as with `| head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return _fail("interrupted.", 130)
    except flags.Error as error:
        return _fail(f"{str(error).rstrip('.?')}. See `fgt {arguments[0]} --help`.", 2)
    except FgtError as error:
        return _fail(str(error), 1)
    except OSError as error:
        return _fail(f"{error.filename or 'input or output'}: {error.strerror or error}.", 1)
    except Exception:
        if not hosts.is_joined():
            raise
        return _fail(traceback.format_exc(), 1)
    return 0


def _dispatch(arguments: list[str]) -> None:
    name = arguments[0] if arguments else "--help"
    if name in _HELP or name == "help":
        lines = "\n".join(f"  {command:<11}{summary}" for command, summary in COMMANDS.items())
        print(f"Fine-grained entity typing.\n\nusage: fgt COMMAND [--help] [FLAGS]\n\n{lines}")
    elif name == "--version":
        from importlib.metadata import version

        print(version("fgt-jax"))
    elif name in COMMANDS:
        _run(importlib.import_module(f"fgt_jax.cli.{name}"), arguments)
    else:
        raise FgtError(f"there is no command {name!r}. Choose from: {', '.join(COMMANDS)}.")


def _run(command: ModuleType, arguments: list[str]) -> None:
    values = flags.FlagValues()
    command.define_flags(values)
    if _HELP & set(arguments):
        print(command.__doc__, _describe(values), sep="\n")
        return
    if extra := values(arguments)[1:]:
        hint = 'give a text as --text="..."; ' * ("text" in values)
        raise flags.Error(f"{extra[0]!r} follows no flag; {hint}to name several files, join them with commas")
    from tqdm import tqdm

    tqdm.set_lock(threading.RLock())  # Its own starts a helper process, which grumbles after a signal.
    command.run(values)


def _describe(values: flags.FlagValues) -> str:
    lines = []
    for flag in map(values.__getitem__, values):
        default = ",".join(flag.default) if isinstance(flag.default, list) else flag.default
        name = flag.name if default in (None, "") or default is False else f"{flag.name}={default}"
        lines.append(f"  --{name:<16} {flag.help.partition(_REPEATABLE)[0]}".rstrip())
    return "\n".join(lines)


def _fail(message: str, status: int) -> int:
    print(f"fgt: {message}", file=sys.stderr, flush=True)
    if hosts.is_joined():  # An orderly exit would wait for the others, while they wait for us.
        os._exit(status)
    return status
