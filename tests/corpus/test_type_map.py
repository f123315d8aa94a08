import json

import pytest

import fgt_jax
from fgt_jax import FgtError, TypeMap


def record(*labels):
    return {"text": "a", "mentions": [{"start": 0, "end": 1, "labels": list(labels)}]}


@pytest.mark.parametrize(
    "content",
    ["PER\t/p\n", "\ufeff# Ours\r\n\r\nPER ; /p\r\n;\r\n", '"PER","/p"', "PER   /p", '{"PER": ["/p"]}'],
)
def test_a_map_as_people_type_it(file, content):
    assert TypeMap(file(content))(["PER"]) == (["/p"], 0)


def test_a_line_that_is_no_pair(file):
    with pytest.raises(FgtError, match=r"data.txt:2: the line is not a pair"):
        TypeMap(file("a\tb\nc\n"))


def test_labels_with_no_entry_are_counted(mentions, caplog):
    data = record("/people/person", "/music/artist", "/not/known")
    assert mentions(data, type_map="freebase_to_figer") == [("a", "/person", "/person/artist", "/not/known")]
    assert caplog.messages[0].endswith(": 1")
    assert mentions(data, type_map=TypeMap({"/people/person": "p"}, drop_unmapped=True)) == [("a", "p")]


def test_coarse_follows_the_tree(fgt, jsonl):
    done = fgt("convert", f"--input={jsonl([record('/a/b', 'c-d')])}", "--type_map=coarse", "--separator=-")
    assert json.loads(done.stdout)["mentions"][0]["labels"] == ["/a", "c"]


def test_evaluation_maps_either_side():
    gold, guess = record("/a/b"), record("/a/c")
    assert fgt_jax.evaluate(fgt_jax.read(gold, type_map="coarse"), predictions=guess)["strict"] == 1
    assert fgt_jax.evaluate(gold, predictions=guess, prediction_map={"/a/c": "/a/b"})["strict"] == 1


def test_training_takes_a_map(fgt, sample, tmp_path):
    fgt(
        "train",
        f"--train={sample}/train.jsonl",
        f"--model={tmp_path}",
        "--type_map=coarse",
        "--config.epochs=1",
    )
    assert {name.count("/") for name in fgt_jax.EntityTyper.load(tmp_path).types} == {1}
