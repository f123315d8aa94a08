"""The training settings: their defaults, the config files that change them, and their limits."""

import difflib
import math
import os
import runpy
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict, FieldReference

from fgt_jax.errors import FgtError
from fgt_jax.features import GROUPS
from fgt_jax.features.groups import needs
from fgt_jax.features.own import name_of
from fgt_jax.files import PathLike

type Config = PathLike | Mapping[str, Any] | ConfigDict | None

# The wheel holds the configs inside the package; a checkout holds them beside it.
_CONFIG_FOLDERS = (Path(__file__).parent / "configs", Path(__file__).parent.parent / "configs")

_WEIGHTS = {
    **{"words": 1.6, "head": 1.2, "first": 0.7, "whole": 1.4, "bigrams": 0.75, "shape": 1.1},
    **{"prefixes": 0.8, "suffixes": 0.7, "characters": 0.75},
    **{"context": 1.3, "outer_context": 0.5, "context_bigrams": 0.5, "frame": 0.6, "context_outline": 0.65},
    **{"near": 0.6, "bag": 1.55},
}

# What suits learning from a teacher: its probabilities, and far more features than gold data has.
STUDENT = {"loss": "maxent", "learning_rate": 0.02, "buckets": 6_000_000, "min_count": 2}

_Rule = tuple[Callable[[Any], bool], str]


def _name_or_function(*names: str) -> _Rule:
    return lambda value: callable(value) or value in names, f"{', '.join(names)}, or a function"


_POSITIVE: _Rule = (lambda value: 0 < value < math.inf, "above 0")
_NOT_NEGATIVE: _Rule = (lambda value: 0 <= value < math.inf, "0 or more")
_SHARE: _Rule = (lambda value: 0 <= value < 1, "at least 0 and below 1")
_RULES: dict[str, _Rule] = {
    **dict.fromkeys(["dim", "learning_rate", "max_epochs", "patience"], _POSITIVE),
    **dict.fromkeys(["min_count", "init_scale", "kernel.warmup", "kernel.sharpness"], _POSITIVE),
    **dict.fromkeys(["encoder.weight", "encoder.batch_pieces"], _POSITIVE),
    **dict.fromkeys(["encoder.learning_rate", "encoder.layers"], _NOT_NEGATIVE),
    "encoder.window": (lambda value: value >= 16, "16 or more"),
    **dict.fromkeys(
        [
            "epochs",
            "batch_size",
            "checkpoint_seconds",
            "per_entity",
            "damping",
            "rare_dropout",
            "kernel.neighbours",
            "kernel.centres",
            "kernel.floor",
        ],
        _NOT_NEGATIVE,
    ),
    **{f"features.{name}": _NOT_NEGATIVE for name in GROUPS},
    **dict.fromkeys(["dropout", "name_dropout", "holdout", "encoder.alone"], _SHARE),
    "negatives": (lambda value: value >= -1, "0 or more, or -1"),
    "seed": (lambda value: 0 <= value < 2**32, "from 0 to 2^32 - 1"),
    "buckets": (lambda value: 0 < value <= 2**28, "from 1 to 2^28"),
    "finder": (("bundled", "own", "none").__contains__, "bundled, own or none"),
    "candidates": (("auto", "all", "best").__contains__, "auto, all or best"),
    "parser": (bool, "the name or folder of a spaCy pipeline"),
    "kernel.similarity": (("dot", "cosine", "influence").__contains__, "dot, cosine or influence"),
    "scorer": (("embedding", "table").__contains__, "embedding or table"),
    "loss": _name_or_function("warp", "softmax", "logistic", "maxent"),
    "decoder": _name_or_function("auto", "best_path", "several_paths", "top_k", "top_k_softmax"),
}


def default_config() -> ConfigDict:
    """The recommended recipe. docs/training.md explains each setting."""
    settings = {
        "features": {name: _WEIGHTS.get(name, 0.0) for name in GROUPS},
        "buckets": 1_000_000,
        "min_count": 1,
        "damping": 0.42,
        "parser": "en_core_web_sm",
        "clusters": "",
        "topics": "",
        "vectors": "",
        "encoder": {
            "name": "",
            "adapter": "",
            "window": 64,
            "weight": 8.0,
            "learning_rate": 0.0,
            "layers": 0,
            "batch_pieces": 1024,
            "alone": 0.5,
        },
        "scorer": "embedding",
        "dim": 64,
        "init_scale": 0.17,
        "kernel": {
            "neighbours": 0,
            "floor": 0.0,
            "similarity": "dot",
            "in_training": True,
            "warmup": 2,
            "centres": 0,
            "sharpness": 40.0,
        },
        "loss": FieldReference("warp", field_type=object),
        "divide_by_rank": True,
        "negatives": -1,
        "candidates": "auto",
        "type_names": False,
        "per_entity": 10,
        "dropout": 0.15,
        "name_dropout": 0.6,
        "rare_dropout": 1.5,
        "learning_rate": 0.008,
        "batch_size": 0,
        "epochs": 0,
        "max_epochs": 100,
        "patience": 3,
        "holdout": 0.1,
        "decoder": FieldReference("auto", field_type=object),
        "finder": "bundled",
        "checkpoint_seconds": 15.0,
        "seed": 0,
    }
    config = ConfigDict(settings).lock()
    config.features.unlock()  # For the user's own groups.
    return config


def load_config(config: Config = None, changes: Mapping[str, Any] | None = None) -> ConfigDict:
    """The defaults, changed by a config file, a shipped config's name, or a mapping; then by `changes`."""
    settings = default_config()
    defaults = flatten(settings)
    for key, value in (settings_of(config) | flatten(changes or {})).items():
        if key not in defaults and not (key.startswith("features.") and callable(value)):
            guess = difflib.get_close_matches(key, defaults, 1, 0)[0]
            raise FgtError(f"config.{key} is not a setting. Did you mean config.{guess}?")
        try:
            settings.update_from_flattened_dict({key: value})
        except TypeError:
            kind = type(defaults[key]).__name__
            raise FgtError(f"config.{key} is {value!r}. It must be of type {kind}.") from None
    chosen = flatten(settings)
    for key, (holds, wanted) in _RULES.items():
        if chosen[key] is None or not holds(chosen[key]):
            raise FgtError(f"config.{key} is {chosen[key]!r}. It must be {wanted}.")
    for key, value in chosen.items():
        if callable(value) and key != "loss" and name_of(value) == "<lambda>":
            raise FgtError(
                f"config.{key} is a lambda, and a model knows a function by its name. Write it with def."
            )
    if settings.kernel.neighbours and settings.kernel.centres:
        raise FgtError("config.kernel.neighbours and config.kernel.centres each make a kernel. Set one to 0.")
    if not settings.encoder.name and (settings.encoder.learning_rate or settings.encoder.adapter):
        raise FgtError("There is no encoder to tune. Name one with --config.encoder.name.")
    if settings.encoder.learning_rate and (settings.kernel.neighbours or settings.kernel.centres):
        raise FgtError("A kernel needs a frozen encoder. Set config.encoder.learning_rate to 0.")
    if not (any(settings.features.values()) or settings.encoder.name):
        raise FgtError("Every feature group has weight 0. Raise one, such as config.features.words.")
    needed = needs({name: weight for name, weight in settings.features.items() if weight})
    for table, group in (("clusters", "word_clusters"), ("topics", "topic")):
        if settings[table] and table not in needed:
            raise FgtError(f"No feature uses config.{table}. Turn one on: --config.features.{group}=1.")
    if "pieces" in needed and not settings.vectors:
        raise FgtError("config.features.pieces needs a list of pieces. Name an encoder in config.vectors.")
    return settings


def settings_of(config: Config) -> dict[str, Any]:
    """Only what the config itself sets, unchecked and under dotted keys."""
    return _run_file(_find(config)) if isinstance(config, str | os.PathLike) else flatten(config or {})


def flatten(config: Mapping[str, Any] | ConfigDict, prefix: str = "") -> dict[str, Any]:
    """Nested settings under dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in config.items():
        is_nested = isinstance(value, Mapping | ConfigDict)
        flat |= flatten(value, f"{prefix}{key}.") if is_nested else {prefix + key: value}
    return flat


def _find(config: PathLike) -> Path:
    path = Path(config).expanduser()
    if path.is_file():
        return path
    shipped = {file.stem: file for file in next(filter(Path.is_dir, _CONFIG_FOLDERS)).glob("*.py")}
    if path.stem in shipped and str(path.parent) in (".", "configs"):
        return shipped[path.stem]
    raise FgtError(f"{config}: no such config. Give a file, or one of: {', '.join(sorted(shipped))}.")


def _run_file(path: Path) -> Any:
    sys.path.insert(
        0, folder := str(path.resolve().parent)
    )  # As a script, it may import the files beside it.
    try:
        return flatten(runpy.run_path(str(path))["get_config"]())
    except Exception as error:
        raise FgtError(
            f"{path}: {error!r}. A config is a Python file whose get_config() returns the settings."
        ) from error
    finally:
        sys.path.remove(folder)
