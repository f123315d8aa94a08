"""The feature groups that see a whole paragraph: its words, its themes and its topic."""

from collections.abc import Iterable

import numpy as np
import scipy  # Loads its parts on first use.

from fgt_jax.errors import FgtError
from fgt_jax.features.tables import WordTable
from fgt_jax.features.tokens import Slots, Tokens, dense, hash_words
from fgt_jax.files import PathLike, read_text

_WORDS, _NEAR_WORDS = 96, 12
_THEMES, _THEME_WORDS, _THEME_RECORDS = 128, 30_000, 50_000


def paragraph(tokens: Tokens) -> Slots:
    """The distinct words among the 96 nearest content words."""
    return _distinct_words(tokens, _WORDS)


def vicinity(tokens: Tokens) -> Slots:
    """The distinct words among the 12 nearest content words."""
    return _distinct_words(tokens, _NEAR_WORDS)


def themes(tokens: Tokens) -> Slots:
    """A unit vector in the space that `fit_themes` found: the `paragraph`'s, and half the `vicinity`'s."""
    return dense(unit_rows(_theme_vectors(tokens, _WORDS) + _theme_vectors(tokens, _NEAR_WORDS) / 2))


def topic(tokens: Tokens) -> Slots:
    """The likeliest topic of the mention's record."""
    scores = tokens.tables["topics"](tokens.content_words)
    totals = np.cumulative_sum(scores, axis=0, dtype=np.int64, include_initial=True)
    lowest, _, _, highest = tokens.content_bounds
    return (totals[highest] - totals[lowest]).argmax(axis=1).astype(np.uint32)[None], None


def fit_themes(batches: Iterable[Tokens]) -> WordTable:
    """Latent semantic analysis of the records, so that words that share paragraphs are alike."""
    pairs, records = [], 0
    for tokens in batches:
        owners = tokens.record_bounds.searchsorted(np.flatnonzero(tokens.is_content), "right") - 1 + records
        pairs.append((owners, tokens.content_words[:-1]))
        if (records := records + len(tokens.record_bounds) - 1) >= _THEME_RECORDS:
            break
    owners, words = map(np.concatenate, zip(*pairs, strict=True))
    hashes, columns = np.unique(words, return_inverse=True)
    counts = scipy.sparse.csr_array(
        (np.ones(len(words), np.float32), (owners, columns)), (records, len(hashes))
    )
    spread = np.bincount(counts.indices, minlength=len(hashes))
    kept = np.argsort(-spread, kind="stable")[: min(_THEME_WORDS, (spread > 2).sum())]
    if not len(kept):
        return WordTable.of(hashes[kept], np.zeros((0, _THEMES), np.float16))
    rarity = 1 + np.log((1 + records) / (1 + spread[kept])).astype(np.float32)
    weighted = counts[:, kept].log1p().multiply(rarity)
    weighted = weighted.multiply((weighted.power(2).sum(axis=1)[:, None] + 1e-9) ** -0.5)
    vectors = unit_rows(column_vectors(weighted, _THEMES))
    vectors -= np.average(vectors, axis=0, weights=spread[kept] * rarity)  # What all paragraphs share goes.
    return WordTable.of(hashes[kept], (vectors * rarity[:, None]).astype(np.float16))


def read_topics(file: PathLike) -> tuple[list[str], WordTable]:
    """The topics' names and each word's scores, from a file that `fgt topics` wrote."""
    header, *rows = (line.split("\t") for line in read_text(file).strip().split("\n"))
    try:
        scores = np.array([row[1:] for row in rows], np.int16).reshape(len(rows), len(header) - 1)
        scores.argmax(axis=1).max()
    except ValueError, OverflowError:
        raise FgtError(
            f"{file}: this is not a table of words and topics. Write one with `fgt topics`."
        ) from None
    return header[1:], WordTable.of(hash_words([row[0] for row in rows])[0], scores)


def column_vectors(matrix: scipy.sparse.sparray, size: int) -> np.ndarray:
    """`V √S` of the truncated SVD, by subspace iteration: SciPy's solver is not repeatable at low rank."""
    matrix = scipy.sparse.csr_array(matrix, dtype=np.float32)
    basis = np.random.default_rng(0).standard_normal((matrix.shape[1], size + 20), np.float32)
    for _ in range(6):
        basis = np.linalg.qr(matrix.T @ (matrix @ basis)).Q
    _, strengths, turn = np.linalg.svd(matrix @ basis, full_matrices=False)
    vectors = (basis @ turn.T * np.sqrt(strengths))[:, :size]
    return np.pad(vectors, [(0, 0), (0, size - vectors.shape[1])])


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def _theme_vectors(tokens: Tokens, count: int) -> np.ndarray:
    table, (words, filled) = tokens.tables["themes"], _distinct_words(tokens, count)
    used, columns = np.unique(table.rows(words.T[filled.T]), return_inverse=True)
    starts = np.append(0, filled.sum(axis=0).cumsum())
    marks = scipy.sparse.csr_array(
        (np.ones(len(columns), np.float32), columns, starts), (len(starts) - 1, len(used))
    )
    return unit_rows(marks @ table.values[used].astype(np.float32))


def _distinct_words(tokens: Tokens, count: int) -> tuple[np.ndarray, np.ndarray]:
    words, filled = tokens.nearest_content(count)
    if tokens.folds is not None:  # In training, a repeat of the name would give the answer away.
        for name in tokens.word.take(tokens.inside):
            filled &= words != name
    words = np.sort(words * filled, axis=0)
    return words, np.diff(words, axis=0, prepend=np.uint32(0)) != 0
