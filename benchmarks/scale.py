"""One million mentions against ten million: time and memory of the default `fgt train`."""

import re
from collections import Counter
from pathlib import Path
from string import ascii_lowercase

import numpy as np

import fgt_jax
from benchmarks import measuring
from fgt_jax.corpus.formats.jsonl import encode_jsonl
from fgt_jax.reports.markdown import table

COPIES_IN_A_MILLION = 12
_RARE = 20  # Uses in the training set.


def write_copies(data: Path, file: Path, count: int) -> Path:
    """Few-NERD's training set again and again. Each copy spells the rare words in a cipher of its own."""
    records = list(fgt_jax.read(measuring.fewnerd(data, "train")))
    rare = [
        word for word, uses in Counter(w for each in records for w in each["tokens"]).items() if uses < _RARE
    ]
    with file.open("wb") as stream:
        for copy in range(count):
            letters = "".join(np.random.default_rng(copy).permutation(list(ascii_lowercase)))
            cipher = str.maketrans(ascii_lowercase + ascii_lowercase.upper(), letters + letters.upper())
            new = {word: word.translate(cipher) for word in rare} if copy else {}
            stream.write(
                encode_jsonl(each | {"tokens": [new.get(w, w) for w in each["tokens"]]} for each in records)
            )
    return file


def read_log(log: str) -> tuple[int, list[float]]:
    """A run's mentions, and the seconds of each pass."""
    passes = re.findall(r"^Pass .* ([\d.]+) s$", log, re.MULTILINE)
    return int(re.findall(r"(\d+) mentions", log)[0]), list(map(float, passes))


def measure(data: Path, scratch: Path, rounds: int) -> str:
    rows, costs = [], []
    for copies in (COPIES_IN_A_MILLION, 10 * COPIES_IN_A_MILLION):
        file, model = write_copies(data, scratch / "large.jsonl", copies), scratch / str(copies)
        cost, log = measuring.run_and_log(measuring.fgt("train", f"--train={file}", f"--model={model}"))
        count, passes = read_log(log)
        saves, held_up, beside = re.findall(r"(\d+) checkpoints .* ([\d.]+) s, .* ([\d.]+) s", log)[0]
        f1 = fgt_jax.evaluate(measuring.fewnerd(data, "dev"), fgt_jax.EntityTyper.load(model))["micro_f1"]
        costs.append(cost)
        rows.append(
            [
                *(f"{count:,}", f"{cost.seconds:.0f}"),
                *(f"{cost.seconds / costs[0].seconds:.1f}×", str(len(passes)), f"{np.mean(passes):.1f}"),
                *(f"{cost.mebibytes:.0f}", saves),
                *(f"{float(each) / cost.seconds:.1%}" for each in (held_up, beside)),
                *measuring.percent([f1]),
            ]
        )
    header = ["Mentions", "Seconds", "Ratio", "Passes", "Seconds a pass", "Peak MiB", "Checkpoints"]
    return table([*header, "Time held up by them", "Time written beside", "Dev micro F1"], rows)
