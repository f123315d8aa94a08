"""CoNLL: a token a line with its tag last, and a blank line between sentences."""

from collections.abc import Iterator

from fgt_jax.corpus.records import Record
from fgt_jax.errors import FgtError


def read_conll(text: str, name: str, first: int) -> Iterator[tuple[int, Record]]:
    """Each sentence, with the number of its first line."""
    tokens: list[str] = []
    mentions: list[Record] = []
    for number, line in enumerate([*text.split("\n"), ""], first):
        cells = line.split()
        if not cells or cells[0] == "-DOCSTART-":
            if tokens:
                yield number - len(tokens), {"tokens": tokens, "mentions": mentions}
            tokens, mentions = [], []
            continue
        tag = cells[-1]
        if len(cells) < 2 or (tag != "O" and tag[:2] not in ("B-", "I-")):
            if line.startswith("#") and not tokens:
                continue
            raise FgtError(f"{name}:{number}: the line has no tag. End it with O, B-type or I-type.")
        if tag != "O":
            labels = tag[2:].split(",")
            last = mentions[-1] if mentions else None
            if tag[0] == "I" and last and last["end"] == len(tokens) and set(last["labels"]) == set(labels):
                last["end"] += 1
            else:
                mentions.append({"start": len(tokens), "end": len(tokens) + 1, "labels": labels})
        tokens.append(cells[0])
