import gzip
import json

import pytest

import fgt_jax
from fgt_jax import FgtError, benchmark
from fgt_jax.benchmarking.releases import find_copy

TRAIN = [("Ann sang", ["/person", "/person/artist"]), ("Oslo froze", ["/place"])] * 10
# The last mention is released without its ancestor, and the one before has a type that training lacks.
TEST = [*TRAIN[:2], ("Oslo froze", ["/place", "/city"]), ("Ann sang", ["/person/artist"])]


def nfgec(text, labels):
    return f"0\t1\t{text}\t{' '.join(labels)}\tHEAD|x"


def afet(text, labels):
    return json.dumps({"tokens": text.split(), "mentions": [{"start": 0, "end": 1, "labels": labels}]})


def ufet(text, labels):
    name, *rest = text.split()
    return json.dumps(
        {"left_context_token": [], "mention_span": name, "right_context_token": rest, "y_str": labels}
    )


def write(path, line, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(line(*row) + "\n" for row in rows))


LAYOUTS = [
    ("figer", "corpus/Wiki/test.txt", nfgec, 563),
    ("figer", "Data/Wiki/test.json", afet, 563),
    ("ontonotes", "corpus/OntoNotes/test.txt", nfgec, 8963),
    ("ontonotes", "Data/OntoNotes/test.json", afet, 9604),
    ("ontonotes", "ultrafine/release/ontonotes/g_test.json", ufet, 8963),
    ("bbn", "Data/BBN/test.json", afet, 13282),
    ("ufet", "ultrafine/release/crowd/test.json", ufet, 1998),
]


@pytest.fixture
def releases(tmp_path):
    for _, file, line, _ in LAYOUTS:
        write(tmp_path / file, line, TEST)
    return tmp_path


@pytest.mark.parametrize(("name", "file", "expected"), [(name, file, n) for name, file, _, n in LAYOUTS])
def test_each_layout_is_found_from_its_top_and_from_its_own_folder(releases, typer, name, file, expected):
    for folder in (releases / file.partition("/")[0], (releases / file).parent):
        result = benchmark(name, folder, model=typer)
        assert result["files"] == {"test": str(releases / file)}
        assert (result["mentions"], result["expected_mentions"]) == (4, expected)


def test_training_sees_train_and_dev_only_and_scores_as_released(tmp_path, monkeypatch):
    for split, rows in (("train", TRAIN), ("dev", TRAIN[:2]), ("test", TEST)):
        write(tmp_path / "Wiki" / f"{split}.txt", nfgec, rows)
    calls, train = [], fgt_jax.train

    def spy(*sources, config):
        calls.append((*(source.data.name for source in sources), config["seed"]))
        return train(*sources, config=config)

    monkeypatch.setattr(fgt_jax, "train", spy)
    result = benchmark("figer", tmp_path, seeds=2, config={"seed": 5, "epochs": 10})
    assert calls == [("train.txt", "dev.txt", 5), ("train.txt", "dev.txt", 6)]
    assert result["unknown_types"] == ["/city"]
    means = {key: row["mean"] for key, row in result["scores"].items()}
    assert list(means) == ["strict", "macro_f1", "micro_f1", "mrr"]
    assert [*means.values()][:3] == pytest.approx([2 / 4, 3.5 / 4, 5 / 6])
    assert result["scores"]["strict"] == {"mean": 0.5, "std": 0, "runs": [0.5, 0.5]}


def test_the_command_trains_without_dev_and_says_what_does_not_compare(fgt, tmp_path):
    rows = [("Ann sang", ["person", "singer"]), ("Oslo froze", ["city"])]
    write(tmp_path / "train.json", ufet, rows * 10)
    write(tmp_path / "test.json", ufet, rows)
    lines = fgt("benchmark", "--name=ufet", f"--data={tmp_path}", "--seeds=1").stdout.splitlines()
    assert "2 test mentions; the standard split has 1,998." in lines
    assert {line.partition(",")[0] for line in lines} >= {"There is no dev file", "The counts differ"}
    assert [line.split()[-3] for line in lines[-4:-1]] == ["100.00"] * 3  # Ann gets both her types.


def test_the_command_scores_a_model_on_a_compressed_file(fgt, model_folder, sample, tmp_path):
    (tmp_path / "test.json.gz").write_bytes(gzip.compress((sample / "test.jsonl").read_bytes()))
    done = fgt("benchmark", "--name=bbn", f"--data={tmp_path}", f"--model={model_folder}", "--json")
    direct = fgt_jax.evaluate(sample / "test.jsonl", model_folder, as_released=True, mrr=True)
    for key, row in json.loads(done.stdout)["scores"].items():
        assert row == {"mean": direct[key], "std": None, "runs": [direct[key]]}


@pytest.mark.parametrize(
    ("name", "folder", "message"),
    [
        ("conll", ".", "no benchmark 'conll'"),
        ("figer", "nowhere", "not a folder"),
        ("figer", ".", "several copies of figer"),
        ("bbn", "corpus", "no test.json here, or in a folder named bbn"),
        ("bbn", "Data/Wiki", "says that it holds figer"),
    ],
)
def test_a_folder_without_one_copy_is_refused(releases, name, folder, message):
    with pytest.raises(FgtError, match=message):
        find_copy(name, releases / folder)


def test_training_needs_its_file_and_a_model_takes_no_seeds(releases, typer):
    with pytest.raises(FgtError, match=r"train\.json: no such file"):
        benchmark("bbn", releases)
    with pytest.raises(FgtError, match="seeds is 2"):
        benchmark("bbn", releases, model=typer, seeds=2)
