"""The package as it is installed, imported and documented."""

import json
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_trains_and_predicts_outside_the_checkout(python, source, tmp_path):
    pip = ["-m", "pip", "--disable-pip-version-check"]
    offline = ["--no-deps", "--no-build-isolation", "--no-index"]
    if source == "wheel":
        python(*pip, "wheel", *offline, "-w", tmp_path, ROOT)
        (package,) = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists() and shutil.which("git"):
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("needs git and a clone")
    site = tmp_path / "site"
    python(*pip, "install", *offline, "--target", site, package)

    place, sample = {"cwd": tmp_path, "PYTHONPATH": str(site)}, site / "fgt_jax" / "sample"
    assert python("-c", "import fgt_jax; print(fgt_jax.__file__)", **place).startswith(str(site))
    assert "/location/GPE" in python(site / "bin" / "fgt", "predict", "--text=She lives in Oslo.", **place)
    if source == "git":  # pip has built the same wheel.
        return
    python(
        site / "bin" / "fgt",
        "train",
        f"--train={sample}/train.jsonl",
        "--model=m",
        "--config=default",
        "--taxonomy=figer",
        **place,
    )
    typed = python(site / "bin" / "fgt", "predict", "--model=m", f"--input={sample}/test.jsonl", **place)
    assert "/art/film" in json.loads(typed.splitlines()[0])["mentions"][1]["labels"]


def test_prediction_imports_no_training_code(python, model_folder, sample):
    arguments = [ROOT / "launch" / "predict.py", f"--model={model_folder}", f"--input={sample}/test.jsonl"]
    script = "import atexit, runpy, sys; atexit.register(lambda: print(*sys.modules)); del sys.argv[0]; "
    modules = python("-c", script + "runpy.run_path(sys.argv[0], run_name='__main__')", *arguments).split()
    assert "fgt_jax.inference.typer" in modules
    assert not {"fgt_jax.training", "jax", "optax", "orbax", "spacy"} & set(modules)


def test_help_loads_no_jax(python):
    script = (
        "import sys; from fgt_jax.cli.main import main; main(['train', '-h']); print('jax' in sys.modules)"
    )
    assert python("-c", script).endswith("False\n")


def test_importing_changes_no_jax_setting(python):
    script = (
        "import jax, os; old = dict(jax.config.values), dict(os.environ); from fgt_jax import *; "
        "print({key: jax.config.values[key] for key in old[0]} == old[0], dict(os.environ) == old[1])"
    )
    assert python("-c", script) == "True True\n"
