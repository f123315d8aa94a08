import json
import shutil
from pathlib import Path

import jax
import numpy as np
import pytest
from orbax.checkpoint import v1 as ocp

from fgt_jax import EntityTyper, FgtError, arrays, checkpoint, folders

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def folder(model_folder, tmp_path):
    return shutil.copytree(model_folder, tmp_path / "model")


@pytest.mark.parametrize(
    "stored", sorted(path.parent for path in STORED.glob("*/model.json")), ids=lambda path: path.name
)
def test_models_of_every_released_format_predict_the_same(stored, request):
    if stored.name.endswith("parsed"):
        request.getfixturevalue("parser")
    if stored.name.endswith("encoder"):
        pytest.importorskip("flax", reason="needs the extra encoder")
    records = [
        json.loads(line) for line in stored.with_suffix(".jsonl").read_text(encoding="utf-8").splitlines()
    ]
    inputs = [{"text": each["text"]} if each.get("found") else each for each in records]
    for old, new in zip(records, EntityTyper.load(stored)(inputs), strict=True):
        for before, now in zip(old["mentions"], new["mentions"], strict=True):
            assert (now["start"], now["end"], now["labels"]) == (
                before["start"],
                before["end"],
                before["labels"],
            )
            assert now["scores"] == pytest.approx(before["scores"], abs=2e-4)


def test_we_read_the_arrays_that_orbax_does(model_folder):
    (weights,) = model_folder.glob("weights-*")
    ours, its = arrays.read_arrays(weights), ocp.load(weights)
    assert jax.tree.all(jax.tree.map(np.array_equal, ours, its))


def test_the_current_format_has_a_stored_model():
    assert (STORED / f"format{checkpoint.FORMAT_VERSION}_default" / "model.json").exists()


@pytest.mark.parametrize("name", ["notes.txt", "model.json"])
def test_a_foreign_folder_is_left_alone(typer, tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(FgtError, match="not an fgt-jax model"):
        typer.save(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_saving_again_replaces_the_weights_and_keeps_a_users_files(typer, folder):
    (folder / "notes.txt").write_text("mine")
    typer.save(folder)
    assert sorted(path.name[:7] for path in folder.iterdir()) == ["model.j", "notes.t", "weights"]
    assert EntityTyper.load(folder).types == typer.types


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_a_save_that_fails_leaves_things_as_they_were(typer, folder, monkeypatch, failure):
    def fail(path):
        raise failure

    before = sorted(folder.parent.rglob("*"))
    monkeypatch.setattr(folders, "write_whole", fail)
    for place in (folder, folder.parent / "new"):
        with pytest.raises(failure):
            typer.save(place)
    assert sorted(folder.parent.rglob("*")) == before


@pytest.mark.parametrize("name", ["run[1]", "a\\b", "*?", "é #%"])
def test_any_folder_name_serves(typer, same_model, tmp_path, name):
    typer.save(tmp_path / name / "model")
    same_model(typer, EntityTyper.load(tmp_path / name / "model"))


def test_a_missing_model(tmp_path):
    with pytest.raises(FgtError, match="no model is here"):
        EntityTyper.load(tmp_path / "nothing")


@pytest.mark.parametrize("pattern", ["model.json", "weights-*/**/d/*"])
def test_a_model_that_was_cut_short(folder, pattern):
    file = max(folder.glob(pattern), key=lambda path: path.stat().st_size)
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    with pytest.raises(FgtError, match="damaged or cut short"):
        EntityTyper.load(folder)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 99}, "newer release"), ({"weights": "../elsewhere"}, "damaged")],
)
def test_a_manifest_that_cannot_be_followed(folder, change, message):
    manifest = folder / "model.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(FgtError, match=message):
        EntityTyper.load(folder)
