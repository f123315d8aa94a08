"""Training and prediction speed, as whole commands."""

import statistics
import string
import timeit
from itertools import product
from pathlib import Path

import fgt_jax
from benchmarks import measuring
from benchmarks.peers import PEERS, feature_lines
from benchmarks.plain_features import STOP_WORDS
from fgt_jax.corpus import Record
from fgt_jax.corpus.formats.jsonl import encode_jsonl
from fgt_jax.reports.markdown import table

_RATES = {"fastText": 0.25, "LightFM": 0.03}


def training(data: Path, scratch: Path, rounds: int) -> str:
    records = list(fgt_jax.read(measuring.fewnerd(data, "train")))
    lines = feature_lines(records)
    sets = {
        "repeated": records * 4,
        "new words": [each for shift in range(4) for each in _disguised(records, shift)],
    }
    rows = []
    for title, copies in sets.items():
        file = scratch / "large.jsonl"
        file.write_bytes(encode_jsonl(copies))
        commands = {
            (name, epochs): _train_command(name, file, scratch, epochs)
            for name, epochs in product(
                ["fgt-jax", *(PEERS if title == "repeated" else ["fastText"])], (1, 11)
            )
        }
        costs = measuring.side_by_side(commands, rounds)
        speeds = {
            name: 40 * len(lines) / (costs[name, 11].seconds - costs[name, 1].seconds) for name, _ in costs
        }
        for name, speed in speeds.items():
            seconds, memory = costs[name, 11]
            ratio = speed / speeds["fastText"]
            rows.append([title, name, f"{speed:,.0f}", f"{ratio:.1f}×", f"{seconds:.1f}", f"{memory:.0f}"])
    header = [
        "Data",
        "System",
        "Mentions/s a pass",
        "Against fastText",
        "Whole command, 11 passes (s)",
        "Peak MiB",
    ]
    average = statistics.mean(len(line.split()) for line in lines)
    return (
        table(header, rows)
        + f"\nEach set has {4 * len(lines):,} mentions. The peers get {average:.0f} features a mention.\n"
    )


def prediction(data: Path, scratch: Path, rounds: int) -> str:
    train, large, small, output = (
        scratch / f"{name}.jsonl" for name in ("train", "large", "small", "output")
    )
    records = list(fgt_jax.read(measuring.fewnerd(data, "train")))
    dev = list(fgt_jax.read(measuring.fewnerd(data, "dev")))
    train.write_bytes(encode_jsonl(records))
    large.write_bytes(encode_jsonl(records) * 12)
    small.write_bytes(encode_jsonl(dev))
    for name in ["fgt-jax", *PEERS]:
        measuring.run(_train_command(name, train, scratch, 5))

    rows = []
    for file, count in ((large, 12 * len(feature_lines(records))), (small, len(feature_lines(dev)))):
        ours = measuring.fgt(
            "predict", f"--model={scratch / 'fgt-jax'}", f"--input={file}", f"--output={output}"
        )
        commands = {"fgt-jax": ours} | {
            f"{name}, {title}": measuring.peer("predict", name, scratch / name, file, output, processes)
            for name, (processes, title) in [
                ("fastText", (1, "one loop")),
                *product(PEERS, [(2, "two processes")]),
            ]
        }
        costs = measuring.side_by_side(commands, rounds)
        for name, (seconds, memory) in costs.items():
            rows.append(
                [
                    f"{count:,}",
                    name,
                    f"{seconds:.1f}",
                    f"{seconds / costs['fgt-jax'].seconds:.1f}×",
                    f"{memory:.0f}",
                ]
            )

    typer = fgt_jax.EntityTyper.load(scratch / "fgt-jax")
    typer(dev[0])
    calls = [1000 * timeit.timeit(lambda record=record: typer(record), number=1) for record in dev]  # type: ignore[misc]
    asking = measuring.side_by_side({"help": measuring.fgt("--help")}, 9)["help"]
    return table(["Mentions", "System", "Seconds", "Against fgt-jax", "Peak MiB"], rows) + (
        f"\nA warm `EntityTyper` call on one dev sentence takes {statistics.median(calls):.2f} ms "
        f"(median; nine in ten take under {statistics.quantiles(calls, n=10)[-1]:.2f} ms).\n"
        f"`fgt --help` takes {asking.seconds:.2f} s.\n"
    )


def _train_command(name: str, file: Path, scratch: Path, epochs: int) -> list[object]:
    if name in PEERS:
        return measuring.peer("train", name, file, scratch / name, _RATES[name], epochs, "plain")
    settings = f"--config.epochs={epochs}", "--config.finder=none"
    return measuring.fgt("train", f"--train={file}", f"--model={scratch / name}", *settings)


def _disguised(records: list[Record], shift: int) -> list[Record]:
    """The same sentences with the alphabet rotated in all but stop words, so that their words are new."""
    lower, upper = string.ascii_lowercase, string.ascii_uppercase
    cipher = str.maketrans(lower + upper, lower[shift:] + lower[:shift] + upper[shift:] + upper[:shift])
    return [
        {
            **record,
            "tokens": [
                word if word.lower() in STOP_WORDS else word.translate(cipher) for word in record["tokens"]
            ],
        }
        for record in records
    ]
