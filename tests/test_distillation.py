import json

import pytest

import fgt_jax

STORY = "one day long ago in a far land by the sea there lived".split()


def marked(*tokens, label=None):
    return {
        "tokens": list(tokens),
        "mentions": [{"start": 0, "end": 1} | ({"labels": [label]} if label else {})],
    }


@pytest.fixture(scope="module")
def teacher(tmp_path_factory):
    """It goes by context, and its types are placed by a separator."""
    folder = tmp_path_factory.mktemp("teacher")
    data = [
        marked(name, verb, label=label)
        for name in "abcdefgh"
        for verb, label in (("sang", "person-singer"), ("flooded", "place-river"))
    ]
    fgt_jax.train(data, model=folder, taxonomy=fgt_jax.Taxonomy(separator="-"))
    return folder


def test_a_student_learns_names_from_the_teacher_and_types_from_the_gold(fgt, jsonl, teacher, tmp_path):
    unlabelled = jsonl(
        [marked("zoe", "sang", label="ignored"), marked("nile", "flooded")] * 20, "unlabelled.jsonl"
    )
    gold = jsonl([marked("aspirin", "works", label="drug")] * 20)
    flags = (
        f"--teacher={teacher}",
        f"--unlabelled={unlabelled}",
        f"--train={gold}",
        f"--model={tmp_path}/student",
    )
    assert fgt("distill", *flags).returncode == 0
    typed = fgt_jax.EntityTyper.load(tmp_path / "student")(
        [marked(name, "too") for name in ("zoe", "nile", "aspirin")]
    )
    assert [each["mentions"][0]["labels"] for each in typed] == [
        ["person", "person-singer"],
        ["place", "place-river"],
        ["drug"],
    ]


def test_text_of_dev_and_test_never_reaches_the_teacher(teacher, tmp_path):
    unlabelled = [
        marked("zoe", "sang"),
        marked("Ann", "sang"),
        marked("bob", "said", ":", *STORY, "x"),
        marked("bob", *STORY[:9]),
    ]
    dev, test = [marked("ann", "sang", label="person-singer")], [{"text": " ".join(STORY).title() + "."}]
    fgt_jax.distill(teacher, unlabelled, dev=dev, exclude=test, labelled=tmp_path / "kept.jsonl")
    kept = [json.loads(line)["tokens"] for line in (tmp_path / "kept.jsonl").read_text().splitlines()]
    assert kept == [unlabelled[0]["tokens"], unlabelled[3]["tokens"]]


def test_nothing_is_written_over_or_half_written(fgt, jsonl, teacher, tmp_path):
    empty = jsonl([{"text": "No names.", "mentions": []}])
    flags = "distill", f"--teacher={teacher}", f"--unlabelled={empty}"
    assert "overwrite the teacher" in fgt(*flags, f"--model={teacher}").stderr
    assert "would overwrite" in fgt(*flags, f"--model={tmp_path}/m", f"--labelled={empty}").stderr
    assert (
        "no mention for the teacher"
        in fgt(*flags, f"--model={tmp_path}/m", f"--labelled={tmp_path}/k.jsonl").stderr
    )
    assert list(tmp_path.iterdir()) == [empty]


def test_the_teachers_work_outlives_a_failed_student(teacher, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with pytest.raises(fgt_jax.FgtError, match="no mention with a type"):
        fgt_jax.distill(teacher, [marked("zoe", "sang")], also=[([], 1)])
    (kept,) = tmp_path.glob("*.jsonl")
    assert json.loads(kept.read_text())["mentions"][0]["labels"] == ["person", "person-singer"]
    with pytest.raises(fgt_jax.FgtError, match="would overwrite a file of --also"):
        fgt_jax.distill(teacher, [marked("zoe", "sang")], also=[(kept, 1)], labelled=kept)
