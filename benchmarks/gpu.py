"""The same commands on a GPU and on its machine's CPU. This process leaves the GPU to them."""

import filecmp
import subprocess
from pathlib import Path

import fgt_jax
from benchmarks import measuring, scale
from fgt_jax.config import load_config
from fgt_jax.corpus.formats.jsonl import encode_jsonl
from fgt_jax.reports.markdown import table

_DEVICES = ("cpu", "gpu")


def measure(data: Path, scratch: Path, rounds: int) -> str:
    train, test = measuring.fewnerd(data, "train"), measuring.fewnerd(data, "test")
    large = scratch / "large.jsonl"
    large.write_bytes(encode_jsonl(list(fgt_jax.read(train))) * 12)
    jobs = {
        "`fgt train`, no settings (s)": ["train", f"--train={train}"],
        "`fgt predict`, the training set 12 times over (s)": ["predict", f"--input={large}"],
    }
    commands = {
        (job, device): measuring.fgt(*arguments, f"--model={scratch / device}", f"--device={device}")
        for job, arguments in jobs.items()
        for device in _DEVICES
    }
    costs = measuring.side_by_side(commands, rounds)
    rows = [[job, *(f"{costs[job, device].seconds:.1f}" for device in _DEVICES)] for job in jobs]

    def typed(model: str, device: str) -> Path:
        output = scratch / f"{model}_on_{device}.jsonl"
        flags = f"--model={scratch / model}", f"--input={test}", f"--output={output}", f"--device={device}"
        measuring.run(measuring.fgt("predict", *flags))
        return output

    outputs = {device: typed(device, device) for device in _DEVICES}
    scores = (fgt_jax.evaluate(test, predictions=output)["micro_f1"] for output in outputs.values())
    rows.append(["Test micro F1", *(f"{100 * score:.2f}" for score in scores)])
    measuring.run(measuring.fgt("train", f"--train={train}", f"--model={scratch / 'again'}", "--device=gpu"))
    repeats = filecmp.cmp(outputs["gpu"], typed("again", "gpu"), shallow=False)
    changed = sum(map(list.__ne__, _labels(outputs["cpu"]), _labels(typed("cpu", "gpu")), strict=True))
    card = subprocess.check_output(["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"], text=True)
    return (
        table(["", "CPU", card.splitlines()[0]], rows)
        + _passes(data, scratch)
        + _encoder(data, scratch)
        + (
            f"\nA second training on the GPU gives {'the same' if repeats else 'other'} predictions. "
            f"Run on the GPU, the CPU's model changes the type of {changed} test mentions.\n"
        )
    )


def _passes(data: Path, scratch: Path) -> str:
    file = scale.write_copies(data, scratch / "copies.jsonl", 4 * scale.COPIES_IN_A_MILLION)
    flags = f"--train={file}", f"--model={scratch / 'large'}", "--config.epochs=6", "--device=gpu"
    count, seconds = scale.read_log(measuring.run_and_log(measuring.fgt("train", *flags))[1])
    rates = ", ".join(f"{count / each / 1e6:.1f}" for each in seconds)
    return f"\nSix passes over {count:,} mentions, in millions a second: {rates}. The first compiles.\n"


def _encoder(data: Path, scratch: Path) -> str:
    train, ours, theirs = scratch / "train.jsonl", scratch / "encoder", scratch / "pytorch"
    fgt_jax.convert(measuring.fewnerd(data, "train"), train)
    settings, output = load_config("encoder").encoder, scratch / "output.jsonl"
    flags, on_gpu = (f"--model={ours}", "--device=gpu"), ["env", "TORCH_DEVICE=cuda"]
    schedule = settings.learning_rate, 2, settings.layers
    commands = {
        "`encoder`": [
            measuring.fgt("train", f"--train={train}", "--config=encoder", *flags),
            measuring.fgt("predict", f"--input={train}", f"--output={output}", *flags),
        ],
        "PyTorch": [
            on_gpu + measuring.torch_peer("train", "pooled", settings.name, train, theirs, *schedule),
            on_gpu + measuring.torch_peer("predict", theirs, train, output),
        ],
    }
    rows = [[name, *(f"{measuring.run(each).seconds:.0f}" for each in commands[name])] for name in commands]
    return "\n" + table(["On the GPU", "Two passes of training (s)", "Typing the training set (s)"], rows)


def _labels(file: Path) -> list[list[str]]:
    return [mention["labels"] for record in fgt_jax.read(file) for mention in record["mentions"]]
