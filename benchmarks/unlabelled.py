"""Sentences for a teacher: those of Wikipedia with the most names for their length, and the training set's.

python -m benchmarks.unlabelled ARTICLES TRAIN OUTPUT.jsonl WORDS
"""

import sys
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, pairwise, takewhile
from pathlib import Path

import fgt_jax
from fgt_jax.corpus import Record
from fgt_jax.corpus.formats.jsonl import encode_jsonl
from fgt_jax.labeling.documents import read_documents
from fgt_jax.labeling.gazetteer import Gazetteer
from fgt_jax.labeling.guessing import Guesser
from fgt_jax.labeling.matching import Paragraph
from fgt_jax.labeling.words import SENTENCE_ENDS

_NAMES = Guesser(Gazetteer(fgt_jax.Taxonomy()))


def write(articles: str, train: str, output: str, words: str) -> None:
    nouns = common_nouns(gold := list(fgt_jax.read(train)))
    records = list(_sentences(articles, nouns))
    uses = Counter(mention["text"] for record in records for mention in record["mentions"])

    def worth(record: Record) -> float:
        """The hundredth use of a name teaches less than the first, and a list of names has no context."""
        news = sum(uses[mention["text"]] ** -0.25 for mention in record["mentions"])
        return min(news, 4) / (len(record["tokens"]) + 6)

    records.sort(key=worth, reverse=True)
    totals = accumulate(len(record["tokens"]) for record in records)
    count = sum(1 for _ in takewhile(int(words).__ge__, totals))
    Path(output).write_bytes(encode_jsonl(records[:count] + [_with_more_spans(each, nouns) for each in gold]))


def common_nouns(train: list[Record]) -> set[str]:
    """Words in lower case that the training data often marks as a whole mention, such as "malaria"."""
    uses = Counter(token for record in train for token in record["tokens"])
    marked = Counter(
        " ".join(record["tokens"][each["start"] : each["end"]])
        for record in train
        for each in record["mentions"]
    )
    return {word for word, count in marked.items() if word.islower() and 0 < uses[word] <= 3 * count}


def _spans(paragraph: Paragraph, nouns: set[str]) -> list[tuple[int, int]]:
    found = list(_NAMES(paragraph))
    dates = {span.start + step for span in found if span.source == "date" for step in (0, 1)}
    spans = [(span.start, span.end) for span in found if span.start not in dates]
    return sorted(spans + [(at, at + 1) for at, token in enumerate(paragraph.tokens) if token in nouns])


def _with_more_spans(record: Record, nouns: set[str]) -> Record:
    """Few-NERD marks only some of a sentence's names here."""
    found = _spans(Paragraph(" ".join("".join(token.split()) or "-" for token in record["tokens"])), nouns)
    unlabelled = [{"start": each["start"], "end": each["end"]} for each in record["mentions"]]
    return with_names(
        record | {"mentions": unlabelled}, [{"start": start, "end": end} for start, end in found]
    )


def with_names(record: Record, names: list[Record]) -> Record:
    """Its own mentions, and the names that touch none of them."""
    taken = {place for each in record["mentions"] for place in range(each["start"], each["end"])}
    new = [each for each in names if taken.isdisjoint(range(each["start"], each["end"]))]
    return {
        "tokens": record["tokens"],
        "mentions": sorted(record["mentions"] + new, key=lambda each: each["start"]),
    }


def sentence_bounds(tokens: list[str]) -> Iterator[tuple[int, int]]:
    ends = [
        at
        for at in range(2, len(tokens))
        if tokens[at - 1] in SENTENCE_ENDS and len(tokens[at - 2]) > 2 and tokens[at][0].isupper()
    ]
    return pairwise([0, *ends, len(tokens)])


def _sentences(articles: str, nouns: set[str]) -> Iterator[Record]:
    for paragraph in (Paragraph(text) for page in read_documents(articles) for text in page.paragraphs):
        tokens, spans = paragraph.tokens, _spans(paragraph, nouns)
        for low, high in sentence_bounds(tokens):
            mentions = [
                {"start": start - low, "end": end - low, "text": " ".join(tokens[start:end])}
                for start, end in spans
                if low <= start and end <= high
            ]
            if mentions and 6 <= high - low <= 50:
                yield {"tokens": tokens[low:high], "mentions": mentions}


if __name__ == "__main__":
    write(*sys.argv[1:])
