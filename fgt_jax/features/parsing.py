"""Tags and dependencies from a spaCy pipeline, cached on disk."""

import hashlib
import os
import re
import zlib
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from fgt_jax.corpus.columnar import Corpus
from fgt_jax.errors import FgtError, needing_extra

_PIECE = re.compile(
    r".{1,20000}(?:\s|\Z)|.{20000}", re.DOTALL
)  # A parser's memory follows its input's length.
_SPARE_SPACE = re.compile(r"(?<![^ ]) |(?<=\b[A-Z]) (?=\.)")  # To a parser, "H ." ends a sentence.
_NOUNS_AND_VERBS = ("NOUN", "PROPN", "VERB")

# How the cache holds a word: its offset, the steps to its parent, and three columns of `Parse`.
_WORD = np.dtype([("at", "<i2"), ("steps", "<i2"), ("tag", "<u4"), ("role", "<u4"), ("is_noun_or_verb", "?")])


class Parse(NamedTuple):
    """A column for each of the parser's words, and for an empty one at the end."""

    start: np.ndarray
    parent: np.ndarray  # The empty word, for a root.
    tag: np.ndarray  # The CRC-32 of its name, as is `role`.
    role: np.ndarray
    is_noun_or_verb: np.ndarray
    names: dict[int, str]


def parse(corpus: Corpus, parser: str) -> Parse:
    text = re.sub(r"[\s\0\ud800-\udfff]", " ", corpus.points.tobytes().decode("utf-32-le", "surrogatepass"))
    places = np.delete(np.arange(len(text) + 1), [spare.start() for spare in _SPARE_SPACE.finditer(text)])
    text, records = _SPARE_SPACE.sub("", text), pairwise(places.searchsorted(corpus.record_starts).tolist())
    pieces = [piece for bounds in records for piece in _PIECE.finditer(text, *bounds)]
    parsed = _parse_texts([piece[0] for piece in pieces], parser)
    parsed.append(bytes(_WORD.itemsize))
    words = np.frombuffer(b"".join(parsed), _WORD)
    counts = [len(each) // _WORD.itemsize for each in parsed]
    starts = np.repeat([*(piece.start() for piece in pieces), len(text)], counts) + words["at"]
    return Parse(
        places[starts],
        np.where(words["steps"] == 0, -1, np.arange(len(words)) + words["steps"]),
        *(words["tag"].copy(), words["role"].copy(), words["is_noun_or_verb"].copy()),
        {_code(name): name for names in _open(parser)[0].pipe_labels.values() for name in names},
    )


def trusted(parser: str) -> str:
    """The pipeline for a stored model. Loading one runs its code, so it must be an installed one."""
    if chosen := os.environ.get("FGT_PARSER"):
        return chosen
    from importlib.metadata import entry_points  # Slow to import, and most runs need no parser.

    if parser not in entry_points(group="spacy_models").names:
        raise FgtError(
            f"The model needs the spaCy pipeline {parser!r}, which is not installed. Install it "
            "(`python -m spacy download NAME`), or set FGT_PARSER to its folder."
        )
    return parser


def parser_digest(parser: str) -> bytes:
    return _open(parser)[2]


def _parse_texts(texts: list[str], parser: str) -> list[bytes]:
    nlp, store, version = _open(parser)
    keys = {text: hashlib.sha256(version + text.encode()).digest() for text in texts}
    stored = {text: store.get(key) for text, key in keys.items()}
    new = [text for text, value in stored.items() if value is None]
    for text, doc in zip(new, nlp.pipe(new, batch_size=64), strict=True):
        words = [
            (w.idx, w.head.i - w.i, _code(w.tag_), _code(w.dep_), w.pos_ in _NOUNS_AND_VERBS) for w in doc
        ]
        stored[text] = np.array(words, _WORD).tobytes()
    with store.transact(retry=True):
        for text in new:
            store[keys[text]] = stored[text]
    store.close()
    return [stored[text] for text in texts]


@cache
def _code(name: str) -> int:
    return zlib.crc32(name.encode())


@cache
def _open(parser: str) -> tuple[Any, Any, bytes]:
    from fgt_jax.caching import cache_folder

    with needing_extra("spacy"):
        import diskcache
        import spacy
    try:
        nlp = spacy.load(parser, exclude=["ner", "lemmatizer"])
    except OSError:
        raise FgtError(
            f"{parser}: spaCy finds no such pipeline. Run `python -m spacy download en_core_web_sm`, "
            "or set config.parser to the name or folder of another."
        ) from None
    if "parser" not in nlp.pipe_names:
        raise FgtError(f"{parser}: the pipeline has no parser. Choose one that has, such as en_core_web_sm.")
    store = diskcache.Cache(cache_folder() / "parses")
    # Two pipelines may share a name and a version, but not their weights.
    return nlp, store, hashlib.sha256(str(_WORD).encode() + nlp.to_bytes(exclude=["vocab"])).digest()
