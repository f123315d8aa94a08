"""spaCy's small pipeline with only its NER on, from JSON Lines to JSON Lines.

python -m benchmarks.spacy_peer INPUT.jsonl OUTPUT.jsonl PROCESSES
"""

import json
import sys
from pathlib import Path

import spacy


def load() -> spacy.Language:
    return spacy.load("en_core_web_sm", enable=["ner"])


def predict(data: str, output: str, processes: str) -> None:
    texts = (json.loads(line)["text"] for line in Path(data).read_bytes().splitlines())
    with Path(output).open("w") as file:
        for doc in load().pipe(texts, batch_size=64, n_process=int(processes)):
            mentions = [
                {"start": each.start_char, "end": each.end_char, "labels": [each.label_]} for each in doc.ents
            ]
            print(json.dumps({"text": doc.text, "mentions": mentions}), file=file)


if __name__ == "__main__":
    predict(*sys.argv[1:])
