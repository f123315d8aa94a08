"""The package as it is installed, imported and documented."""

import json
import re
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
    assert "/location/GPE" in python(site / "bin" / "fgt", "predict", "--text=She lives in Oslo.", **place)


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


PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if "```python" in page.read_text("utf-8")
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_python_examples_run_and_print_what_they_say(
    page, model_folder, sample, tmp_path, monkeypatch, capsys
):
    shutil.copytree(sample, tmp_path / "fgt_jax" / "sample")
    shutil.copytree(model_folder, tmp_path / "models" / "sample")
    monkeypatch.chdir(tmp_path)
    code = "".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
    for module in re.findall(r"^import (pandas|spacy)$", code, re.MULTILINE):
        pytest.importorskip(module)
    if "tensorflow_datasets" in code:
        pytest.importorskip("array_record")
        monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path / "prepared"))
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^# > (.*)", code, re.MULTILINE)


def test_the_readme_shows_the_real_output(fgt):
    text, shown = re.search(
        r'fgt predict --text="(.*?)"\n(.*?)```', (ROOT / "README.md").read_text("utf-8"), re.DOTALL
    ).groups()
    assert fgt("predict", f"--text={text}", "--view").stdout == shown


EXAMPLES = re.findall(
    r"```(?:jsonl?|conll|csv|tsv)\n(.*?)```", (ROOT / "docs" / "formats.md").read_text("utf-8"), re.DOTALL
)


@pytest.mark.parametrize("example", EXAMPLES)
def test_each_format_example_holds_its_mention(fgt, example, tmp_path):
    (tmp_path / "example").write_text(example, "utf-8")
    records = map(json.loads, fgt("convert", f"--input={tmp_path}/example").stdout.splitlines())
    found = {(each["text"], *each["labels"]) for record in records for each in record["mentions"]}
    assert found == {("Zoë", "/person", "/person/artist")}
