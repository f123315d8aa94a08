"""A model's decoder, chosen among those of `core` or the user's own. Training and prediction share this."""

from collections.abc import Callable
from typing import Any, NamedTuple

from fgt_jax import core
from fgt_jax.core.decoding import namespace, softmax
from fgt_jax.errors import FgtError

# A name, or the user's function of `(scores, paths, threshold)`.
Decoder = str | Callable[[Any, Any, Any], Any]

MANY_COLUMNS = 200  # With more, XLA decodes so much faster than NumPy that it repays compiling.


class Decoding(NamedTuple):
    """What turns scores into a path."""

    paths: Any  # [columns, depth]
    types: Any  # Columns from this number up are stops.
    scale: Any  # Scores are multiplied by this before the softmax.
    threshold: Any  # δ
    offsets: Any = None  # [columns]: added to the scores, to rule some out.


def answer(wanted: str, scores: Any, decoding: Decoding, decoder: Decoder) -> Any:
    """The "scores", the "probabilities", or the "paths": the types, and then their probabilities."""
    if wanted != "paths":
        return scores if wanted == "scores" else _probabilities(scores, decoding, decoder)[1]
    xp, (path, probabilities) = namespace(scores), decode(scores, decoding, decoder)
    return xp.concat([path, xp.take_along_axis(probabilities, path, axis=-1)], axis=-1)


def decode(scores: Any, decoding: Decoding, decoder: Decoder) -> tuple[Any, Any]:
    """A mention's types, padded with -1, and the probability of every column."""
    xp, (scores, probabilities) = namespace(scores), _probabilities(scores, decoding, decoder)
    tree = decoding.paths, decoding.threshold
    if decoder == "best_path":
        path = core.decode_best_path(probabilities, *tree)
    elif decoder == "several_paths":
        is_type = xp.arange(len(decoding.paths)) < decoding.types
        path = core.decode_several_paths(xp.where(is_type, probabilities, -xp.inf), *tree)
    elif callable(decoder):
        path = _own_path(xp.asarray(decoder(scores, *tree)), decoding.paths)
    else:
        path = core.decode_top_k(top_k_evidence(scores, decoder), *tree)
    return xp.where(path < decoding.types, path, -1), probabilities


def top_k_evidence(scores: Any, decoder: Decoder) -> Any:
    """What δ is compared with. A softmax leaves the level of its scores free, so they cannot serve."""
    return softmax(scores) if decoder == "top_k_softmax" else scores


def _probabilities(scores: Any, decoding: Decoding, decoder: Decoder) -> tuple[Any, Any]:
    """Before them come the scores with their offsets."""
    scores = scores if decoding.offsets is None else scores + decoding.offsets
    to_probabilities = core.own_probabilities if decoder == "several_paths" else core.type_probabilities
    return scores, to_probabilities(scores * decoding.scale, decoding.paths)


def _own_path(given: Any, paths: Any) -> Any:
    if given.shape not in ((), paths.shape[1:]) or given.dtype.kind not in "iu":
        raise FgtError(
            f"config.decoder gives {given.dtype}{list(given.shape)}. "
            "It must give a type's number, or its row of paths."
        )
    # A type's number is above its ancestors', so the largest on a path names the whole path.
    return paths.at[given.max()].get(mode="fill", fill_value=-1, wrap_negative_indices=False)
