"""What is scored. A system is one run or several, and a run is a model or its predictions."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fgt_jax
from fgt_jax.corpus import Data, Record, read
from fgt_jax.corpus.reading import Sound
from fgt_jax.corpus.type_map import TypeMap
from fgt_jax.errors import FgtError

System = Any  # An `EntityTyper`, a model folder, predictions as `read` takes them, or a list of those.


@dataclass(frozen=True)
class Run:
    """A model or predictions, and the map that renames its types."""

    model: fgt_jax.EntityTyper | None
    predictions: Data | None
    type_map: Any

    def __str__(self) -> str:
        return f"the predictions in {self.predictions}" if _is_name(self.predictions) else "the predictions"

    def records(self, gold: Iterable[Record], gold_map: TypeMap | None) -> Iterator[Record]:
        predicted = read(
            Sound(self.model.predict(gold)) if self.model else self.predictions, type_map=self.type_map
        )
        if gold_map and gold_map.is_coarse:
            predicted = read(predicted, type_map=gold_map)
        return predicted.records("labels")


def runs_of(system: System, type_map: Any = None) -> list[Run]:
    """A list is several runs, unless it is a list of records."""
    if isinstance(system, list | tuple) and not system:
        raise FgtError("A system is an empty list. Give a model, predictions, or a list of those.")
    is_several = isinstance(system, list | tuple) and not _is_record(system[0])
    return [_run(each, type_map) for each in (system if is_several else [system])]


def opened(given: Any, config: Any = None) -> Any:
    """The model, if a folder that holds one is given. `config` has the user's functions that it names."""
    is_model = _is_name(given) and (Path(given).expanduser() / "model.json").is_file()
    return fgt_jax.EntityTyper.load(given, config) if is_model else given


def _run(given: Any, type_map: Any) -> Run:
    given = opened(given)
    # Asked by behaviour, so that scoring a file imports no model code.
    return Run(given, None, type_map) if hasattr(given, "type_scores") else Run(None, given, type_map)


def _is_name(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _is_record(value: Any) -> bool:
    match value:
        case dict() | (str(), dict()):  # The pair is spaCy's (text, annotations).
            return True
    return False
