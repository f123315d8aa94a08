"""The peers that need PyTorch. SpanMarker needs an older `tokenizers`, so they have their own Python.

    python -m benchmarks.torch_peers train (pooled | span_marker) ENCODER TRAIN.jsonl MODEL RATE EPOCHS LAYERS
    python -m benchmarks.torch_peers predict MODEL INPUT.jsonl OUTPUT.jsonl [SCORES.npz]
    python -m benchmarks.torch_peers embed ENCODER INPUT.jsonl VECTORS.npy

Each is given the gold spans, and learns their deepest types. Sentences are batched by length.
"""

import json
import os
import random
import sys
import time
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

type Record = dict[str, Any]

_BATCH_WORDS = 800
_DEVICE = os.environ.get("TORCH_DEVICE", "cpu")


class Pooled(torch.nn.Module):
    """A linear layer over the mean state of a mention's pieces."""

    def __init__(self, name: str, types: list[str]) -> None:
        super().__init__()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        self.encoder = transformers.AutoModel.from_pretrained(name, add_pooling_layer=False)
        self.head = (
            torch.nn.Linear(self.encoder.config.hidden_size, len(types)) if types else torch.nn.Identity()
        )

    def forward(self, records: list[Record]) -> torch.Tensor:
        text, spans = _pieces(self.tokenizer, records)
        states = self.encoder(**text).last_hidden_state
        means = [states[row, start:stop].mean(0) for row, its in enumerate(spans) for start, stop in its]
        return self.head(torch.stack(means))


class SpanMarker(torch.nn.Module):
    """SpanMarker's model and collator. Its candidates are the gold spans alone, and it never answers "O"."""

    def __init__(self, name: str, types: list[str]) -> None:
        from span_marker import SpanMarkerModel

        super().__init__()
        self.model = SpanMarkerModel.from_pretrained(name, labels=["O", *map(str, range(len(types)))])
        self.encoder = self.model.encoder

    def forward(self, records: list[Record]) -> torch.Tensor:
        text, spans = _pieces(self.model.tokenizer.tokenizer, records)
        collator = self.model.data_collator
        collator.tokenizer.model_max_length = (text["input_ids"].shape[1] + 1) // 2 * 2
        collator.marker_max_length = max(map(len, spans))
        samples = [
            {
                **{"input_ids": ids[mask == 1].tolist(), "num_spans": len(its)},
                "start_position_ids": [start for start, _ in its],
                "end_position_ids": [stop - 1 for _, stop in its],
            }
            for ids, mask, its in zip(text["input_ids"], text["attention_mask"], spans, strict=True)
        ]
        logits = self.model(**collator(samples)).logits
        return torch.cat([logits[row, : len(its), 1:] for row, its in enumerate(spans)])


_KINDS: dict[str, Any] = {"pooled": Pooled, "span_marker": SpanMarker}


def train(kind: str, name: str, data: str, path: str, rate: str, epochs: str, layers: str) -> None:
    torch.manual_seed(0)
    random.seed(0)
    records = _read(data)
    types = sorted({_label(mention) for record in records for mention in record["mentions"]})
    model = _KINDS[kind](name, types).to(_DEVICE).train()
    if int(layers):
        for part in (model.encoder.embeddings, *model.encoder.encoder.layer[: -int(layers)]):
            part.requires_grad_(False).eval()
    inner = {id(weight) for weight in model.encoder.parameters()}
    head = [weight for weight in model.parameters() if id(weight) not in inner]
    groups = [{"params": model.encoder.parameters()}, {"params": head, "lr": 10 * float(rate)}]
    optimizer = torch.optim.AdamW(groups, float(rate), fused=True)
    words = _BATCH_WORDS if len(records) > 2000 else _BATCH_WORDS // 2
    batches = []
    for _ in range(int(epochs)):
        each = _batches(random.sample(records, len(records)), words)
        batches += random.sample(each, len(each))
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, 0.06 * len(batches), len(batches))
    for batch in batches:
        gold = [types.index(_label(mention)) for record in batch for mention in record["mentions"]]
        torch.nn.functional.cross_entropy(model(batch), torch.tensor(gold, device=_DEVICE)).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    torch.save({"kind": kind, "name": name, "types": types, "weights": model.state_dict()}, path)


def predict(path: str, data: str, output: str, scores_file: str = "") -> None:
    stored, records = torch.load(path), _read(data)
    model = _KINDS[stored["kind"]](stored["name"], stored["types"])
    model.load_state_dict(stored["weights"])
    scores = _apply(model, records)
    mentions = (mention for record in records for mention in record["mentions"])
    for mention, best in zip(mentions, scores.argmax(axis=1), strict=True):
        mention["labels"] = [stored["types"][best]]
    Path(output).write_text("".join(json.dumps(record) + "\n" for record in records))
    if scores_file:
        np.savez(scores_file, scores=scores, types=stored["types"])


def embed(name: str, data: str, output: str) -> None:
    """Its last word on standard error is the seconds that it took once the model was warm."""
    model, records = Pooled(name, []), _read(data)
    _apply(model, records[:1])
    started = time.perf_counter()
    np.save(output, _apply(model, records))
    print(time.perf_counter() - started, file=sys.stderr)


@torch.inference_mode()
def _apply(model: Any, records: list[Record]) -> np.ndarray:
    model.to(_DEVICE).eval()
    found: dict[int, np.ndarray] = {}
    for batch in _batches(records, _BATCH_WORDS):
        mentions = [id(mention) for record in batch for mention in record["mentions"]]
        found.update(zip(mentions, model(batch).cpu().numpy(), strict=True))
    return np.array([found[id(mention)] for record in records for mention in record["mentions"]])


def _batches(records: list[Record], words: int) -> list[list[Record]]:
    size = max(1, words * len(records) // sum(len(record["tokens"]) for record in records))
    ordered = sorted(records, key=lambda record: sum(4 + len(token) for token in record["tokens"]))
    return list(map(list, batched(ordered, size, strict=False)))


def _pieces(tokenizer: Any, records: list[Record]) -> tuple[Any, list[list[tuple[int, int]]]]:
    text = tokenizer(
        [each["tokens"] for each in records], is_split_into_words=True, padding=True, return_tensors="pt"
    )
    spans = []
    for row, record in enumerate(records):
        words = [word for word in text.word_ids(row) if word is not None]
        edges = np.searchsorted(words, [(each["start"], each["end"]) for each in record["mentions"]]) + 1
        spans.append([(start, max(stop, start + 1)) for start, stop in edges.tolist()])
    return text.to(_DEVICE), spans


def _read(file: str) -> list[Record]:
    records = map(json.loads, Path(file).read_bytes().splitlines())
    return [record for record in records if record["mentions"]]


def _label(mention: Record) -> str:
    return max(mention["labels"], key=len)


if __name__ == "__main__":
    jobs: dict[str, Any] = {"train": train, "predict": predict, "embed": embed}
    jobs[sys.argv[1]](*sys.argv[2:])
