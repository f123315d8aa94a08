"""SIGKILL at twenty random moments: what is lost, whether the model is the same, and at what cost."""

import json
import re
import subprocess
import time
from pathlib import Path

import numpy as np

import fgt_jax
from benchmarks import measuring, scale
from fgt_jax import caching, checkpoint

_KILLS, _LONGEST_LIFE, _IN_A_SAVE_EVERY = 20, 35, 4


def measure(data: Path, scratch: Path, rounds: int) -> str:
    file = scale.write_copies(data, scratch / "large.jsonl", scale.COPIES_IN_A_MILLION)
    command = measuring.fgt("train", f"--train={file}", "--config.epochs=12")
    unbroken = measuring.run([*command, f"--model={scratch / 'unbroken'}"])
    command.append(f"--model={(model := scratch / 'killed')}")
    random, progress = np.random.default_rng(0), model / checkpoint.PROGRESS
    losses: list[float] = []
    in_saves, verdicts = 0, []
    measuring.empty_cache()
    while len(losses) < _KILLS or progress.exists():
        started, process = time.time(), subprocess.Popen(command, stderr=subprocess.DEVNULL)
        life = random.uniform(1, _LONGEST_LIFE) if len(losses) < _KILLS else np.inf
        is_aimed, old = len(losses) % _IN_A_SAVE_EVERY == 1 and life < np.inf, _drafts(progress)
        while process.poll() is None and (
            not _drafts(progress) - old if is_aimed else time.time() < started + life
        ):
            time.sleep(0.02)
        process.kill()
        killed = time.time()
        if process.wait() == 0:  # It finished. The kills that are left fall on a new run.
            verdicts.append(_is_same(model, scratch / "unbroken", measuring.fewnerd(data, "test")))
            measuring.empty_cache()
        elif process.returncode != -9:
            raise RuntimeError(f"{command} failed")
        else:
            losses.append(killed - max(started, _last_kept(progress)))
            in_saves += bool(_drafts(progress) - old)
    return (
        f"An unbroken run takes {unbroken.seconds:.0f} s. "
        f"Of {len(losses)} kills, {in_saves} fell in the "
        f"middle of a save. A kill lost {np.median(losses):.0f} s at the median, and {max(losses):.0f} s at "
        f"most. The runs that took them and ended with the unbroken run's weights, bit for bit, and with its "
        f"test predictions: {sum(verdicts)} of {len(verdicts)}.\n"
    )


def checkpoint_cost(data: Path, scratch: Path, rounds: int) -> str:
    """The machine's noise would hide a few checkpoints, so the run makes one about every pass."""
    file = scale.write_copies(data, scratch / "large.jsonl", scale.COPIES_IN_A_MILLION)
    command = measuring.fgt("train", f"--train={file}", f"--model={scratch / 'model'}", "--config.epochs=12")
    runs = [
        [measuring.run_and_log([*command, f"--config.checkpoint_seconds={each}"]) for each in (3, 1e9)]
        for _ in range(rounds)
    ]
    often, never = (np.mean([cost.seconds for cost, _ in each]) for each in zip(*runs, strict=True))
    saves = np.mean([int(re.findall(r"(\d+) checkpoints", pair[0][1])[0]) for pair in runs])
    cost, interval = (often - never) / saves, fgt_jax.default_config().checkpoint_seconds
    return (
        f"With {saves:.0f} checkpoints the run takes {often:.1f} s, and with none {never:.1f} s. One costs "
        f"{cost:.2f} s, which is {cost / interval:.1%} of the {interval:.0f} s between them by default.\n"
    )


def _drafts(progress: Path) -> set[Path]:
    return set(progress.glob("*.orbax-checkpoint-tmp*"))


def _last_kept(progress: Path) -> float:
    """When the run last stood at a checkpoint, or wrote a shard."""
    note, shards = progress / "main.json", caching.cache_folder().glob("features/*.shard")
    if note.exists():
        return json.loads(note.read_bytes())["time"]
    return max((shard.stat().st_mtime for shard in shards), default=0)


def _is_same(first: Path, second: Path, test: Path) -> bool:
    ours, other = map(fgt_jax.EntityTyper.load, (first, second))
    is_same = all(map(np.array_equal, ours.model.params, other.model.params, strict=True))
    return is_same and list(ours.predict(test)) == list(other.predict(test))
