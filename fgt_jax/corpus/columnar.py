"""Records as columns: one array of code points, and arrays of offsets into it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fgt_jax.corpus.records import Record

_END = "\0"  # Follows each token, and each text. Features see it as a space.


@dataclass(frozen=True)
class Corpus:
    """Many records laid end to end. Tokens are joined, so all offsets count code points."""

    points: np.ndarray
    record_starts: np.ndarray  # [records + 1]
    mention_records: np.ndarray  # [mentions]
    mention_starts: np.ndarray
    mention_ends: np.ndarray

    @classmethod
    def from_records(cls, records: Iterable[Record]) -> "Corpus":
        """Lay out records that `check_record` has passed. Each is looked at once, and not kept."""
        texts: list[str] = []
        sizes: list[int] = []
        spans: list[int] = []
        for record in records:
            pieces = record["tokens"] or ("",) if "tokens" in record else (record["text"],)
            text = _END.join(pieces)
            if text.count(_END) >= len(pieces):
                text = _END.join(piece.replace(_END, " ") for piece in pieces)
            texts.append(text)
            sizes += len(pieces), len(record["mentions"]), "tokens" in record
            for mention in record["mentions"]:
                spans += mention["start"], mention["end"]
        # Finding the ends in an array is five times as quick as asking each token for its length.
        points = code_points(_END.join([*texts, ""]))
        piece_starts = np.append(0, np.flatnonzero(points == ord(_END)) + 1)

        piece_counts, mention_counts, has_tokens = np.fromiter(sizes, np.intp, len(sizes)).reshape(-1, 3).T
        starts, ends = np.fromiter(spans, np.intp, len(spans)).reshape(-1, 2).T
        first_piece = np.append(0, piece_counts.cumsum())
        owner = np.arange(len(texts)).repeat(mention_counts)
        first, by_token = first_piece[owner], has_tokens[owner]
        return cls(
            points=points,
            record_starts=piece_starts[first_piece],
            mention_records=owner,
            mention_starts=piece_starts[first + starts * by_token] + np.where(by_token, 0, starts),
            mention_ends=piece_starts[first + ends * by_token] + np.where(by_token, -1, ends),
        )

    @classmethod
    def from_texts(cls, texts: Iterable[str]) -> "Corpus":
        """With no mentions."""
        return cls.from_records({"text": text, "mentions": ()} for text in texts)

    @classmethod
    def joined(cls, corpora: Sequence["Corpus"]) -> "Corpus":
        offsets = np.cumsum([0, *(len(each.points) for each in corpora)])
        records, starts, ends = (
            np.concatenate(
                [getattr(each, name) + offset for each, offset in zip(corpora, offsets, strict=False)]
            )
            for name in ("record_starts", "mention_starts", "mention_ends")
        )
        points = np.concatenate([each.points for each in corpora])
        return cls(points, np.unique(records), starts, starts, ends).with_mentions(starts, ends)

    def records(self, first: int, stop: int) -> "Corpus":
        bounds, is_kept = (
            self.record_starts[first : stop + 1],
            np.isin(self.mention_records, range(first, stop)),
        )
        spans = (each[is_kept] - bounds[0] for each in (self.mention_starts, self.mention_ends))
        points = self.points[bounds[0] : bounds[-1]]
        return Corpus(points, bounds - bounds[0], self.mention_records[is_kept] - first, *spans)

    def with_mentions(self, starts: np.ndarray, ends: np.ndarray) -> "Corpus":
        """The same text with other mentions, at these offsets into `points`."""
        records = self.record_starts.searchsorted(starts, "right") - 1
        return replace(self, mention_records=records, mention_starts=starts, mention_ends=ends)


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
