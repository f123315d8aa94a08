"""`train_topics`: a document classifier, trained as a typer is, and written as a table of words."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import batched

import numpy as np

from fgt_jax.corpus import Corpus, Data, Record, read
from fgt_jax.corpus.overwriting import refuse_overwrite
from fgt_jax.corpus.records import LABEL_KEYS, text_of
from fgt_jax.errors import FgtError
from fgt_jax.features import GROUPS
from fgt_jax.features.tokens import hash_words
from fgt_jax.files import PathLike, write_whole
from fgt_jax.labeling.words import fold, spaced
from fgt_jax.model import row_table
from fgt_jax.training import train

_KEYS = ("topic", "topics", *LABEL_KEYS)
_PASSAGE = 150  # Tokens.
_MOST_WORDS = 20_000


def train_topics(documents: Data, output: PathLike) -> None:
    """Learn from records that each have a "text" and a "topic", or a list of them."""
    refuse_overwrite({"output": output}, {"train": documents})
    counts: Counter[str] = Counter()
    config = {"features": {name: 1.5 * (name == "paragraph") for name in GROUPS}, "dropout": 0.4}
    model = train(_passages(read(documents), counts), config=config).model
    words = [word for word, _ in counts.most_common() if word.isalpha()][:_MOST_WORDS]
    words = [word for word, is_word in zip(words, hash_words(words)[2], strict=True) if is_word]
    ids, values = model.extractor(Corpus.from_records(_record([word]) for word in words))
    rows = row_table(model.buckets, model.extractor)[ids[np.arange(len(words)), values.argmax(axis=1)]]
    scores = model.params.features[rows] @ model.params.types[: len(model.taxonomy.names)].T
    scores = np.rint((scores - scores.mean(axis=1, keepdims=True)) * 100).astype(np.int16)
    lines = [["word", *model.taxonomy.names]]
    lines += sorted([word, *map(str, row)] for word, row in zip(words, scores, strict=True) if row.any())
    with write_whole(output) as file:
        file.write("".join("\t".join(line) + "\n" for line in lines).encode())


def _passages(documents: Iterable[Record], counts: Counter[str]) -> Iterator[Record]:
    for number, document in enumerate(documents, 1):
        topics = next((document[key] for key in _KEYS if key in document), None)
        if topics is None or topics == "":
            raise FgtError(f'Document {number} has no topic. Give each record a "text" and a "topic".')
        labels = [" ".join(str(each).split()) for each in (topics if isinstance(topics, list) else [topics])]
        tokens = fold(spaced(text_of(document))).split()
        counts.update(set(tokens))
        for passage in batched(tokens, _PASSAGE, strict=False):
            yield _record(passage, labels=labels, entity=number)


def _record(tokens: Iterable[str], **keys: object) -> Record:
    """The tokens as the context of an empty mention."""
    return {"tokens": ["", *tokens], "mentions": [{"start": 0, "end": 1, **keys}]}
