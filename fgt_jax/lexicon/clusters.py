"""`induce_clusters`: a tree of word classes from raw text, written as a Brown paths file.

Brown's own algorithm has no maintained Python library. This groups words by the same evidence, the
words beside them, with NumPy and SciPy: a truncated SVD of the counts, k-means, then Ward's linkage.
"""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import batched

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy, vq
from tqdm.auto import tqdm

from fgt_jax.corpus import Data
from fgt_jax.corpus.overwriting import refuse_overwrite
from fgt_jax.errors import FgtError
from fgt_jax.features.paragraph import column_vectors, unit_rows
from fgt_jax.files import PathLike, write_whole
from fgt_jax.labeling.documents import Document, read_documents, with_progress
from fgt_jax.labeling.spool import Spool

_STEPS = (-2, -1, 1, 2)
_CONTEXT_WORDS, _MOST_WORDS = 5000, 200_000
_DIMENSIONS, _ROUNDS = 100, 15


def induce_clusters(corpus: Data, output: PathLike, *, clusters: int = 1000, min_count: int = 5) -> None:
    """Write a line of bits, word and count for each word that occurs `min_count` times or more."""
    refuse_overwrite({"output": output}, {"corpus": corpus})
    with Spool[Document](Document) as documents:
        counts: Counter[str] = Counter()
        for document in documents.keep(with_progress(read_documents(corpus), "Reading")):
            counts.update(" ".join(document.paragraphs).split())
        words = [word for word, count in counts.most_common(_MOST_WORDS) if count >= min_count]
        if not 2 <= clusters <= len(words):
            raise FgtError(
                f"{len(words):,} words occur {min_count} times or more: too few for {clusters:,} clusters. "
                "Give more text, or lower --clusters or --min_count."
            )
        pairs = _count_pairs(with_progress(documents, "Counting"), words)
    vectors = unit_rows(column_vectors(_association(pairs).T, _DIMENSIONS))
    centres = vectors[
        np.random.default_rng(0).choice(min(len(words), 20 * clusters), clusters, replace=False)
    ]
    with warnings.catch_warnings(action="ignore"):  # An empty cluster is simply not written.
        for _ in tqdm(range(_ROUNDS), "Clustering", disable=None, delay=1, leave=False):
            centres, numbers = vq.kmeans2(vectors, centres, 1, minit="matrix")
    paths = dict(_paths(hierarchy.to_tree(hierarchy.ward(centres)), ""))
    lines = sorted((paths[number], -counts[word], word) for word, number in zip(words, numbers, strict=True))
    with write_whole(output) as file:
        file.write("".join(f"{path}\t{word}\t{-count}\n" for path, count, word in lines).encode())


def _count_pairs(documents: Iterable[Document], words: list[str]) -> sparse.csr_array:
    """`[words, contexts]`, where a context is a common word at one of `_STEPS`."""
    numbers = {word: number for number, word in enumerate(words)}
    pairs = sparse.csr_array((len(words), len(_STEPS) * _CONTEXT_WORDS), dtype=np.float32)
    for batch in batched(documents, 200, strict=False):
        tokens = " \0 \0 ".join(paragraph for each in batch for paragraph in each.paragraphs).split(" ")
        ids = np.array([numbers.get(token, -1) for token in tokens] + [-1, -1])
        for side, step in enumerate(_STEPS):
            beside = np.roll(ids, -step)
            kept = (ids >= 0) & (beside >= 0) & (beside < _CONTEXT_WORDS)
            places = ids[kept], beside[kept] + side * _CONTEXT_WORDS
            pairs += sparse.csr_array((np.ones(kept.sum(), np.float32), places), pairs.shape)
    return pairs


def _association(pairs: sparse.csr_array) -> sparse.coo_array:
    """Positive pointwise mutual information, with rare contexts smoothed."""
    contexts, table = pairs.sum(axis=0) ** 0.75, pairs.tocoo()
    expected = pairs.sum(axis=1)[table.row] * contexts[table.col] / contexts.sum()
    table.data = np.log(np.maximum(table.data / expected, 1))
    return table


def _paths(node: hierarchy.ClusterNode, bits: str) -> Iterator[tuple[int, str]]:
    if node.is_leaf():
        yield node.id, bits
    else:
        yield from _paths(node.left, bits + "0")
        yield from _paths(node.right, bits + "1")
