"""Flags that several commands share."""

import contextlib
import io
import sys
from collections.abc import Iterator
from typing import Any

from absl import flags

import fgt_jax
from fgt_jax import hosts
from fgt_jax.errors import FgtError
from fgt_jax.files import suffix, write_whole

FILES_HELP = "Files in any format: a comma-separated list, globs, folders, tfds:NAME:SPLIT, or - for stdin."
MODEL_HELP = "A folder that `fgt train` wrote. Default: the bundled model."

# Each is the option of `fgt_jax.read` that has its name.
_READING = {
    "format": "jsonl, json, conll, table, nfgec, xlsx, parquet, docbin, text or lines. Default: by content.",
    "encoding": "The files' encoding, such as cp1252 or utf-16. Default: UTF-8.",
    "offsets": "What offsets count, where a record leaves it open: characters, tokens or utf16.",
    "tag_column": "The column (from 1) or key that holds the tags, where several do.",
    "tag_names": "The names of tags that are written as numbers, in order: O,B-PER,I-PER.",
    "label_separator": "What stands between several types in one cell.",
}


def define_device(values: flags.FlagValues) -> None:
    flags.DEFINE_enum(
        "device", "auto", ["auto", "cpu", "gpu", "tpu"], "Where to compute.", flag_values=values
    )


def define_distributed(values: flags.FlagValues) -> None:
    flags.DEFINE_bool("distributed", False, "Be one of a job's several processes. See launch/.", values)


def define_output_dir(values: flags.FlagValues) -> None:
    flags.DEFINE_string(
        "output_dir", None, "A folder for one output an input file. A rerun skips those finished.", values
    )
    define_distributed(values)


def check_output_dir(values: flags.FlagValues) -> None:
    if values.output_dir and values.output:
        raise flags.Error("give --output or --output_dir: one of the two")
    if values.distributed and not values.output_dir:
        raise flags.Error("--distributed needs --output_dir")


def join_hosts(values: flags.FlagValues) -> None:
    if "distributed" in values and values.distributed:
        hosts.join()


def use_device(values: flags.FlagValues) -> None:
    if values.device == "auto":
        return join_hosts(values)
    import jax

    jax.config.update("jax_platforms", {"gpu": "cuda"}.get(values.device, values.device))
    try:
        join_hosts(values)  # It must come before JAX looks for devices.
        jax.devices()
    except RuntimeError, AssertionError:
        extra = {"gpu": "cuda13"}.get(values.device, values.device)
        raise FgtError(
            f"JAX finds no {values.device.upper()}. Install 'jax[{extra}]' on a machine that has one, "
            "or pass --device=cpu."
        ) from None


def define_own_config(values: flags.FlagValues) -> None:
    flags.DEFINE_string(
        "config", None, "The config that holds your own functions, if the model names any.", values
    )


def define_workers(values: flags.FlagValues) -> None:
    flags.DEFINE_integer(
        "workers", None, "Processes to use. Default: one a core, on large input.", 1, None, values
    )


def define_reading(values: flags.FlagValues) -> None:
    for name, meaning in _READING.items():
        (flags.DEFINE_list if name == "tag_names" else flags.DEFINE_string)(name, None, meaning, values)
    flags.DEFINE_bool("skip_faulty", False, "Leave faulty records out, and say how many.", values)


def define_corpus(values: flags.FlagValues) -> None:
    flags.DEFINE_string(
        "corpus", None, "Text files or folders, JSON Lines, wikitext, MediaWiki dumps.", values
    )
    for name in ("format", "encoding"):
        flags.DEFINE_string(name, None, _READING[name], values)
    flags.DEFINE_bool("skip_faulty", False, "Leave faulty records out, and say how many.", values)


def corpus(values: flags.FlagValues) -> Any:
    return fgt_jax.read(
        values.corpus, format=values.format, encoding=values.encoding, skip_faulty=values.skip_faulty
    )


def define_labels(values: flags.FlagValues) -> None:
    flags.DEFINE_string(
        "taxonomy",
        None,
        "A type tree: figer, gft, people, or a file with each type indented under its parent.",
        values,
    )
    flags.DEFINE_string("separator", "", "What joins the levels of a type name, as in person-actor.", values)
    flags.DEFINE_string(
        "type_map",
        None,
        "Rename types: coarse, a shipped map such as figer_to_gft, or a file of pairs.",
        values,
    )
    flags.DEFINE_bool("drop_unmapped", False, "Drop labels that have no entry in the type map.", values)


def source(values: flags.FlagValues, files: str) -> Any:
    """The files, to be read as the flags say."""
    given = {name: values[name].value for name in (*_READING, "skip_faulty") if values[name].value}
    return fgt_jax.read(files, type_map=type_map(values, "type_map"), **given)


def type_map(values: flags.FlagValues, flag: str) -> "fgt_jax.TypeMap | None":
    if not (name := values.get_flag_value(flag, None) if flag in values else None):
        return None
    return fgt_jax.TypeMap(name, drop_unmapped=values.drop_unmapped, taxonomy=taxonomy(values))


def taxonomy(values: flags.FlagValues) -> "fgt_jax.Taxonomy | None":
    if values.taxonomy:
        return fgt_jax.Taxonomy.from_file(values.taxonomy, values.separator)
    return fgt_jax.Taxonomy(separator=values.separator) if values.separator else None


def jsonl_name[Name: (str, None)](path: Name) -> Name:
    if suffix(path or "") in (".csv", ".tsv", ".xlsx", ".parquet", ".conll"):
        raise FgtError(f"{path}: the output is JSON Lines. Write .jsonl, then use `fgt convert`.")
    return path


def check_outputs(
    values: flags.FlagValues, outputs: list[str], inputs: list[str], in_place: bool = False
) -> None:
    """For files that a command opens itself."""
    from fgt_jax.corpus.overwriting import refuse_overwrite

    written, read = ({flag: values[flag].value for flag in each} for each in (outputs, inputs))
    refuse_overwrite(written, read, in_place=in_place)


@contextlib.contextmanager
def open_output(path: str | None) -> Iterator[Any]:
    if path not in (None, "-"):
        with write_whole(str(path)) as file:
            yield file
    else:
        yield (held := _HeldBack())
        held.release()


class _HeldBack(io.BytesIO):
    """Standard output cannot be taken back, so it starts late: a fault in a small input prints nothing."""

    def write(self, data: Any) -> int:
        count = super().write(data)
        if self.tell() > 1 << 22:
            self.release()
        return count

    def release(self) -> None:
        sys.stdout.buffer.write(self.getvalue())
        self.truncate(self.seek(0))

    def isatty(self) -> bool:
        return sys.stdout.isatty()


def require(values: flags.FlagValues, *names: str) -> None:
    for name in names:
        if not values[name].value:
            raise flags.Error(f"--{name} is required")
