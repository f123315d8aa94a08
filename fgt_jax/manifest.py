"""A model as data: a manifest that JSON can hold, and a tree of arrays. Both are the model format."""

from typing import Any, Literal, cast

import msgspec
import numpy as np

from fgt_jax import core
from fgt_jax.arrays import Arrays
from fgt_jax.core.params import Params
from fgt_jax.features import GROUPS, Extractor
from fgt_jax.features.class_words import ClassWord
from fgt_jax.features.groups import needs
from fgt_jax.features.own import name_of
from fgt_jax.features.parsing import trusted
from fgt_jax.features.tables import WordTable
from fgt_jax.model import AnyKernel, Finder, Model
from fgt_jax.taxonomy import Taxonomy


class _Features(msgspec.Struct):
    groups: dict[str, float]
    buckets: int
    damping: float
    parser: str = ""
    class_words: tuple[ClassWord, ...] = ()


class _Encoder(msgspec.Struct):
    shape: dict[str, Any]
    window: int
    weight: float


class Manifest(msgspec.Struct):
    decoder: Literal["best_path", "several_paths", "top_k", "top_k_softmax", "own"]
    scale: float
    threshold: float
    features: _Features
    parents: dict[str, str | None]
    separator: str
    stops: tuple[str, ...]
    config: dict[str, Any]
    functions: dict[str, str] = {}  # The name of each function that the user must supply, by its setting.
    encoder: _Encoder | None = None
    tagger: Manifest | None = None
    guide: Manifest | None = None


def take_apart(model: Model) -> tuple[Manifest, Arrays]:
    functions: dict[str, Any] = {f"features.{name}": group for name, group in model.extractor.own.items()}
    functions |= {"decoder": model.decoder} if callable(model.decoder) else {}
    manifest = Manifest(
        decoder=cast(Any, "own" if callable(model.decoder) else model.decoder),
        scale=model.scale,
        threshold=model.threshold,
        features=msgspec.convert(model.extractor, _Features, from_attributes=True),
        parents=model.taxonomy.parents,
        separator=model.taxonomy.separator,
        stops=model.stops,
        config=msgspec.to_builtins(model.config, enc_hook=name_of),
        functions={key: name_of(function) for key, function in functions.items()},
    )
    arrays = model.params._asdict() | {"buckets": model.buckets, "steps": model.steps}
    if model.kernel:  # A kernel of features is indexed anew when it is opened.
        arrays |= {
            key: each for key, each in model.kernel._asdict().items() if key not in ("lines", "members")
        }
    tables = dict(model.extractor.tables)
    if encoder := model.extractor.encoder:
        shape = msgspec.to_builtins(encoder.shape)
        manifest.encoder = _Encoder(shape, encoder.window, model.extractor.encoder_weight)
        arrays["encoder"] = encoder.weights
        arrays["tokenizer"] = np.frombuffer(encoder.tokenizer.encode(), np.uint8)
    if finder := model.finder:
        manifest.tagger, arrays["tagger"] = take_apart(finder.tagger)
        if finder.guide and finder.names:
            manifest.guide, arrays["guide"] = take_apart(finder.guide)
            arrays["wanted"], tables["names"] = finder.wanted, finder.names
    for name, table in tables.items():
        arrays |= {f"{name}_hashes": table.hashes, f"{name}_values": table.values}
    return manifest, {name: array for name, array in arrays.items() if array is not None}


def put_together(manifest: Manifest, arrays: Arrays, functions: dict[str, Any]) -> Model:
    """`functions` are the user's, by setting. Parts that do not fit raise a `KeyError` or a `ValueError`."""
    params = Params(arrays["features"], arrays["types"])
    taxonomy, stored = Taxonomy(parents=manifest.parents, separator=manifest.separator), manifest.features
    if len(params.types) != len(taxonomy.names) + len(manifest.stops) or stored.groups.keys() - GROUPS:
        raise ValueError("the types or the feature groups are not those of the weights")
    extractor = Extractor(
        *(stored.groups, stored.buckets, stored.damping),
        trusted(stored.parser) if "parser" in needs(stored.groups) else "",
        {name: _table(arrays, name) for name in needs(stored.groups) - {"parser"}},
        stored.class_words,
        {key.removeprefix("features."): group for key, group in functions.items() if key != "decoder"},
        *(_encoder(manifest.encoder, arrays) if manifest.encoder else ()),
    )
    return Model(
        *(params, _kernel(arrays), arrays["buckets"], extractor, taxonomy, manifest.stops),
        *(functions.get("decoder", manifest.decoder), manifest.scale, manifest.threshold, manifest.config),
        *(_finder(manifest, arrays), arrays.get("steps")),
    )


def _table(arrays: Arrays, name: str) -> WordTable:
    return WordTable(arrays[f"{name}_hashes"], arrays[f"{name}_values"])


def _kernel(arrays: Arrays) -> AnyKernel:
    if "floor" not in arrays:
        return None
    import jax

    if "neighbours" in arrays:
        make = jax.jit(core.make_kernel, static_argnums=1)
        return make(arrays["neighbours"], len(arrays["features"]), arrays["floor"])
    return core.Affinity(*map(arrays.__getitem__, core.Affinity._fields))


def _encoder(stored: _Encoder, arrays: Arrays) -> tuple[Any, float]:
    from fgt_jax.encoder import Encoder, Shape

    shape, tokenizer = msgspec.convert(stored.shape, Shape), arrays["tokenizer"].tobytes().decode()
    return Encoder(shape, arrays["encoder"], tokenizer, stored.window), stored.weight


def _finder(manifest: Manifest, arrays: Arrays) -> Finder | None:
    if not manifest.tagger:
        return None
    tagger = put_together(manifest.tagger, arrays["tagger"], {})
    if not manifest.guide:
        return Finder(tagger)
    guide = put_together(manifest.guide, arrays["guide"], {})
    return Finder(tagger, guide, arrays["wanted"], _table(arrays, "names"))
