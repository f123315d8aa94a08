"""Set up an environment in .venv, then train, save, reload and predict on the sample corpus.

It needs only Python 3.14 or newer, with pip.
"""

import argparse
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

_SHOW = """
import fgt_jax
typer = fgt_jax.EntityTyper.load("models/sample")
for record in typer.predict("fgt_jax/sample/test.jsonl"):
    print(record["text"])
    for mention in record["mentions"]:
        print(f"    {mention['text']:<22}{mention['labels'][-1]}")
"""


def run(*arguments: str) -> None:
    if status := subprocess.run([PYTHON, *arguments], cwd=ROOT).returncode:
        sys.exit(status)


def install(extras: str) -> None:
    """Install the locked versions, unless they are there already."""
    wanted = (ROOT / "pyproject.toml").read_bytes() + (ROOT / "requirements.lock").read_bytes()
    receipt = ROOT / ".venv" / f"installed-{extras}"
    if receipt.exists() and receipt.read_bytes() == wanted:
        return
    print("Installing into .venv; this takes a minute or two.", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(ROOT / ".venv", with_pip=True)
    run(
        "-m",
        "pip",
        "install",
        "-q",
        "--disable-pip-version-check",
        "-c",
        "requirements.lock",
        "-e",
        f".[{extras}]" if extras else ".",
    )
    receipt.write_bytes(wanted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", nargs="?", choices=["demo", "test", "lint"], default="demo")
    job = parser.parse_args().job
    if sys.version_info < (3, 14):  # noqa: UP036 (this script runs before pip can check)
        sys.exit("fgt-jax needs Python 3.14 or newer.")
    install("" if job == "demo" else "all,dev")
    if job == "demo":
        run("-m", "fgt_jax", "train", "--train=fgt_jax/sample/train.jsonl", "--model=models/sample")
        run("-X", "utf8", "-c", _SHOW)
    elif job == "lint":
        run("-m", "ruff", "check")
        run("-m", "ruff", "format", "--check")
        run("-m", "mypy")
    else:
        run("-m", "pytest", "--numprocesses=2", "--dist=loadfile", "--no-loadscope-reorder")


if __name__ == "__main__":
    main()
