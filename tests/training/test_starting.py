from pathlib import Path

import numpy as np
import pytest

import fgt_jax
from fgt_jax.training import starting

STILL = {"epochs": 1, "learning_rate": 1e-9}
STORED = Path(__file__).parent.parent / "stored"


def named(**labels):
    return [
        {"text": name, "mentions": [{"start": 0, "end": len(name), "labels": [labels[name]]}]}
        for name in labels
    ]


@pytest.mark.parametrize("stored", ["format1_default", "format1_k_wsabie", "format2_table"])
def test_a_start_with_the_same_types_loses_nothing(stored):
    start, records = fgt_jax.EntityTyper.load(STORED / stored), list(fgt_jax.read(STORED / f"{stored}.jsonl"))
    config = STILL | {"kernel.neighbours": 0}
    typer = fgt_jax.train(named(unheard=start.types[1]), start=start, config=config)
    plain = fgt_jax.EntityTyper(type(start.model)(**vars(start.model) | {"kernel": None}))
    assert typer.types == start.types
    np.testing.assert_allclose(typer.type_scores(records), plain.type_scores(records), atol=1e-4)


def test_new_types_start_from_their_names_and_replace_the_old():
    start = fgt_jax.train(
        named(river="water", lake="water", hill="land", ridge="land") * 9, config={"epochs": 20}
    )
    tree = fgt_jax.Taxonomy(["Lake", "rocky_ridge", "thing"])
    typer = fgt_jax.train(named(x="thing"), start=start, taxonomy=tree, config=STILL)
    assert typer.types == tree.names
    typed = typer(named(river="?", hill="?"))
    assert [record["mentions"][0]["labels"] for record in typed] == [["Lake"], ["rocky_ridge"]]
    assert fgt_jax.train(named(x="thing", y="other"), start=start, config=STILL).types == ("other", "thing")


def test_a_new_type_in_the_old_tree_starts_near_its_parent(fgt, jsonl, model_folder, typer, tmp_path):
    data = jsonl(named(a="/art/qqq", b="/art/film", c="/person"))
    done = fgt(
        "train", f"--train={data}", f"--start={model_folder}", f"--model={tmp_path}/new", "--config.epochs=1"
    )
    assert done.returncode == 0, done.stderr
    new = fgt_jax.EntityTyper.load(tmp_path / "new")
    assert set(new.types) == {*typer.types, "/art/qqq"}
    types = dict(zip(new.types, new.model.params.types, strict=False))
    assert (
        max(
            (name for name in types if name.count("/") == 1), key=lambda name: types[name] @ types["/art/qqq"]
        )
        == "/art"
    )


def test_sizes_that_differ_from_the_starts_are_named(typer):
    with pytest.raises(fgt_jax.FgtError, match=r"--config\.dim=64"):
        fgt_jax.train(named(a="b"), start=typer, config={"dim": 8})
    assert starting.settle("few_examples", fgt_jax.EntityTyper.load())[0].dim == 56


def test_a_leaf_that_gains_a_child_can_still_be_the_answer(typer):
    new = fgt_jax.train(
        named(a="/art/film/short", b="/art/book", c="/art/music"),
        start=typer,
        taxonomy=typer.model.taxonomy,
        config=STILL,
    )
    assert "/art/film" in set(new.model.stops) - set(typer.model.stops)
