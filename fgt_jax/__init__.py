"""Fine-grained entity typing in JAX."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fgt_jax.checking import check
    from fgt_jax.config import default_config
    from fgt_jax.corpus import read
    from fgt_jax.corpus.type_map import TypeMap
    from fgt_jax.corpus.writing import convert
    from fgt_jax.errors import FgtError
    from fgt_jax.evaluation import evaluate
    from fgt_jax.inference.bulk import predict_files
    from fgt_jax.inference.typer import EntityTyper
    from fgt_jax.taxonomy import Taxonomy
    from fgt_jax.training import train

__all__ = [
    "EntityTyper",
    "FgtError",
    "Taxonomy",
    "TypeMap",
    "check",
    "convert",
    "default_config",
    "evaluate",
    "predict_files",
    "read",
    "train",
]

# Imported on first use, so that `fgt --help` loads no JAX and prediction loads no training code.
_MODULES = {
    "EntityTyper": "inference.typer",
    "FgtError": "errors",
    "Taxonomy": "taxonomy",
    "TypeMap": "corpus.type_map",
    "check": "checking",
    "convert": "corpus.writing",
    "default_config": "config",
    "evaluate": "evaluation",
    "predict_files": "inference.bulk",
    "read": "corpus",
    "train": "training",
}


def __getattr__(name: str) -> Any:
    if name == "core":
        return importlib.import_module("fgt_jax.core")
    if name not in _MODULES:
        raise AttributeError(f"module 'fgt_jax' has no attribute {name!r}")
    return getattr(importlib.import_module(f"fgt_jax.{_MODULES[name]}"), name)
