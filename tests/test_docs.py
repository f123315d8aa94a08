"""The examples in the README and the docs."""

import importlib
import json
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from absl import flags

import fgt_jax

ROOT = Path(__file__).parent.parent
TEXTS = {page.name: page.read_text("utf-8") for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}


def blocks(page, kind):
    return re.findall(rf"```(?:{kind})\n(.*?)```", TEXTS[page], re.DOTALL)


def commands(page):
    return re.findall(r"(?m)^fgt (.*?)(?: +#.*)?$", "".join(blocks(page, "sh")))


@pytest.mark.parametrize("page", [page for page in TEXTS if blocks(page, "python")])
def test_the_python_examples_run_and_print_what_they_say(
    page, model_folder, sample, tmp_path, monkeypatch, capsys
):
    shutil.copytree(sample, tmp_path / "fgt_jax" / "sample")
    shutil.copytree(model_folder, tmp_path / "models" / "sample")
    monkeypatch.chdir(tmp_path)
    code = "".join(blocks(page, "python"))
    for module in re.findall(r"^import (pandas|spacy)$", code, re.MULTILINE):
        pytest.importorskip(module)
    if "tensorflow_datasets" in code:
        pytest.importorskip("array_record")
        monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path / "prepared"))
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^# > (.*)", code, re.MULTILINE)


def test_the_readme_shows_the_real_output(fgt):
    text, shown = re.search(r'fgt predict --text="(.*?)"\n(.*?)```', TEXTS["README.md"], re.DOTALL).groups()
    assert fgt("predict", f"--text={text}", "--view").stdout == shown


@pytest.mark.parametrize("example", blocks("formats.md", "jsonl?|conll|csv|tsv"))
def test_each_format_example_holds_its_mention(fgt, example, tmp_path):
    (tmp_path / "example").write_text(example, "utf-8")
    records = map(json.loads, fgt("convert", f"--input={tmp_path}/example").stdout.splitlines())
    found = {(each["text"], *each["labels"]) for record in records for each in record["mentions"]}
    assert found == {("Zoë", "/person", "/person/artist")}


# A synopsis, or a line that fetches data or a model.
NOT_RUN = re.compile(
    r"[\[(]--|tfds:|^benchmark|config=(encoder|few_examples|vectors|distilled)|encoder\.name"
)
STAND_INS = {"FILES": "train.jsonl", "DIR": "model", "NEW": "new"}


@pytest.fixture(scope="module")
def desk(tmp_path_factory, sample, model_folder):
    """A folder with every file that the examples name."""
    pandas, folder = pytest.importorskip("pandas"), tmp_path_factory.mktemp("desk")
    records = list(fgt_jax.read(sample / "train.jsonl"))
    for name in (
        "train.conll",
        "gold.conll",
        "other.conll",
        "train.jsonl",
        "distant.jsonl",
        "articles/a.jsonl",
    ):
        fgt_jax.convert(records, folder / name)
    for name in ("dev.conll", "test.conll", "dev.jsonl", "test.jsonl"):
        fgt_jax.convert(sample / "test.jsonl", folder / name)
    fgt_jax.convert(folder / "test.conll", folder / "baseline.jsonl")
    rows = pandas.DataFrame(
        {"text": record["text"], "mention": each["text"], "type": each["labels"][-1]}
        for record in records
        for each in record["mentions"]
    )
    rows.to_excel(folder / "rows.xlsx", index=False)
    rows[["text", "mention"]].to_csv(folder / "new.csv", index=False)
    rows[["type", "mention"]].to_csv(folder / "seeds.csv", index=False)
    (folder / "texts").mkdir()
    (folder / "texts" / "a.txt").write_text("\n\n".join(each["text"] for each in records), "utf-8")
    (folder / "map.tsv").write_text("/art/film\t/art\n")
    (folder / "mine.py").write_text("def get_config():\n    return {}")
    for name in ("model", "new", "new0", "new1", "old0", "old1"):
        (folder / name).symlink_to(model_folder)
    return folder


@pytest.mark.parametrize("page", filter(commands, TEXTS))
def test_the_commands_run(page, desk, fgt, tmp_path, monkeypatch, request):
    monkeypatch.chdir(shutil.copytree(desk, tmp_path / "desk", symlinks=True))
    for config in (each for each in blocks(page, "python") if "def get_config" in each):
        Path("mine.py").write_text(config, "utf-8")
    for line in commands(page):
        importlib.import_module(f"fgt_jax.cli.{line.split()[0]}").define_flags(known := flags.FlagValues())
        assert set(re.findall(r"--([a-z_.]+)(?![\w.])", line)) <= set(known), line
        if NOT_RUN.search(line):
            continue
        arguments = shlex.split(re.sub("|".join(STAND_INS), lambda match: STAND_INS[match[0]], line))
        if arguments[0] in ("train", "sweep"):
            target = Path(next((each[8:] for each in arguments if each.startswith("--model=")), "."))
            if target.is_symlink():  # The tests share that model.
                target.unlink()
            if "wsabie" in line:
                request.getfixturevalue("parser")
            arguments += ["--config.epochs=2", *["--seeds=1"] * (arguments[0] == "sweep")]
        done = fgt(*arguments)
        assert done.returncode == 0, (line, done.stderr)


def test_the_reference_is_current():
    assert runpy.run_path(ROOT / "launch" / "build_reference.py")["reference"]() == TEXTS["api.md"]


@pytest.mark.parametrize("page", TEXTS)
def test_each_link_leads_somewhere(page):
    for file, title in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", TEXTS[page]):
        assert ((ROOT if page == "README.md" else ROOT / "docs") / file).exists(), file
        titles = re.findall(r"(?m)^#+ (.*)", TEXTS.get(Path(file or page).name, ""))
        assert not title or title in [
            re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in titles
        ]
