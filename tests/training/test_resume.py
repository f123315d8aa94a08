import itertools
import logging
import re
import shutil
import signal
from pathlib import Path

import fsspec
import optax
import pytest
from fsspec.implementations.memory import MemoryFileSystem

import fgt_jax
from fgt_jax import EntityTyper, FgtError, folders
from fgt_jax.training import facts
from fgt_jax.training.progress import Progress

# Three windows a pass, and one for the held-out slice.
SMALL = {"epochs": 3, "batch_size": 8, "dim": 4, "finder": "none", "checkpoint_seconds": 1e9}


class Stopped(Exception):
    pass


@pytest.fixture
def data(planted):
    return list(planted(700, 0, noise=0.4))


@pytest.fixture
def stop(monkeypatch):
    """Trains until so many windows are done, and then sends SIGTERM."""

    def handler(*_):
        raise Stopped

    def train(windows, *arguments, **options):
        offer, count = Progress.offer, itertools.count(1)

        def signalled(*given):
            if next(count) == windows:
                signal.raise_signal(signal.SIGTERM)
            offer(*given)

        with monkeypatch.context() as patch, pytest.raises(Stopped):
            patch.setattr(Progress, "offer", signalled)
            fgt_jax.train(*arguments, **options)
        assert signal.getsignal(signal.SIGTERM) is handler

    before = signal.signal(signal.SIGTERM, handler)
    yield train
    signal.signal(signal.SIGTERM, before)


@pytest.mark.parametrize(
    ("name", "changes", "lives"),
    [
        ("default", {}, [1, 2, 5, 2, 1]),
        ("kernel", {"kernel.neighbours": 5, "kernel.floor": 0.5, "kernel.warmup": 1}, [8]),
        ("noisy adam", {}, [4]),
        ("encoder", {"encoder.learning_rate": 0.01, "encoder.layers": 1, "encoder.batch_pieces": 4096}, [4]),
    ],
)
def test_a_stopped_run_goes_on_to_the_same_model(name, changes, lives, data, tmp_path, request, caplog):
    caplog.set_level(logging.INFO, "fgt_jax")
    options = {"config": SMALL | changes}
    if name == "noisy adam":
        options["optimizer"] = optax.chain(optax.add_noise(1e-6, 0.5, 0), optax.adam(0.01))
    if name == "encoder":
        options["config"]["encoder.name"] = request.getfixturevalue("tiny_bert")
    for windows in lives:
        request.getfixturevalue("stop")(windows, data, model=tmp_path, **options)
    with pytest.raises(FgtError, match="has not finished"):
        EntityTyper.load(tmp_path)
    resumed = fgt_jax.train(data, model=tmp_path, **options)
    if name == "default":
        places = re.findall(r"Resuming pass (\d), after (\d)", caplog.text)
        assert places == [("1", "1"), ("1", "3"), ("3", "2"), ("4", "0"), ("4", "1")]
    request.getfixturevalue("same_model")(resumed, fgt_jax.train(data, **options))
    assert sorted(path.name[:7] for path in tmp_path.iterdir()) == ["model.j", "weights"]


def test_a_save_that_is_cut_off_leaves_the_one_before(data, tmp_path, monkeypatch, same_model, caplog):
    caplog.set_level(logging.INFO, "fgt_jax")
    replace_file, count = folders.replace_file, itertools.count(1)

    def copy_in_mid_save(file, content):
        if next(count) == 5:
            shutil.copytree(tmp_path / "whole", tmp_path / "cut")
            (tmp_path / "cut/fgt-progress/.draft-00-main.json").write_bytes(content[:20])
        replace_file(file, content)

    monkeypatch.setattr(folders, "replace_file", copy_in_mid_save)
    whole = fgt_jax.train(data, model=tmp_path / "whole", config=SMALL | {"checkpoint_seconds": 0.0})
    same_model(whole, fgt_jax.train(data, model=tmp_path / "cut", config=SMALL))
    assert "Resuming pass 2, after 1" in caplog.text


def test_changes_are_named_and_cost_no_progress(data, tmp_path, stop, fgt, jsonl):
    stop(1, data, model=tmp_path / "m", config=SMALL, optimizer=optax.sgd(0.1))
    files = sorted(tmp_path.rglob("*"))
    relabelled = [data[0] | {"mentions": [{"start": 0, "end": 1, "labels": ["/place"]}]}, *data[1:]]
    for changes, message in [
        ({"config": SMALL | {"dropout": 0.3}}, r"differs: config.dropout was 0.15\. .*--restart"),
        ({"train": relabelled}, "the training data has changed"),
        ({"dev": data}, "the dev data has changed"),
        ({"optimizer": optax.sgd(0.2)}, "differs: your optimizer, loss or decoder has changed"),
    ]:
        with pytest.raises(FgtError, match=message):
            given = {"train": data, "config": SMALL, "optimizer": optax.sgd(0.1)} | changes
            fgt_jax.train(model=tmp_path / "m", **given)
    assert sorted(tmp_path.rglob("*")) == files

    command = ["train", f"--train={jsonl(data)}", f"--model={tmp_path / 'm'}"]
    command += [f"--config.{key}={value}" for key, value in SMALL.items()]
    (tmp_path / "m/fgt-progress/main.json").write_text("{")
    assert "damaged" in fgt(*command).stderr
    assert fgt(*command, "--restart").returncode == 0


def test_a_run_with_an_own_optimizer_resumes_in_another_release():
    old = {"your optimizer, loss or decoder": "lowered once", "config.dim": 8}
    new = old | {"your optimizer, loss or decoder": "lowered otherwise", "release": "later"}
    assert facts.changes(old, new) == []
    assert facts.changes(old, new | {"config.dim": 9}) == ["config.dim was 8"]
    assert facts.changes(old, new | {"your optimizer, loss or decoder": None})


def test_a_checkpoint_of_every_released_format_resumes(data, tmp_path, caplog):
    caplog.set_level(logging.INFO, "fgt_jax")
    folder = shutil.copytree(Path(__file__).parent.parent / "stored" / "unfinished1", tmp_path / "model")
    typer = fgt_jax.train(data, model=folder, config=SMALL | {"buckets": 500})
    assert "Resuming pass 2, after 2" in caplog.text
    unbroken = fgt_jax.train(data, config=SMALL | {"buckets": 500})
    scores = [fgt_jax.evaluate(data, each)["micro_f1"] for each in (typer, unbroken)]
    assert scores[0] == pytest.approx(scores[1], abs=0.02)  # A later release may shuffle in another way.


def test_two_runs_cannot_write_one_folder(data, tmp_path, typer):
    with folders.claim(tmp_path):
        for write in (typer.save, lambda folder: fgt_jax.train(data, model=folder)):
            with pytest.raises(FgtError, match="another run is writing"):
                write(tmp_path)
    typer.save(tmp_path)


class Bucket(MemoryFileSystem):
    """Objects in memory, in place of S3's."""

    protocol = "s3"

    @classmethod
    def _strip_protocol(cls, path):
        return MemoryFileSystem._strip_protocol(str(path).removeprefix("s3://"))


fsspec.register_implementation("s3", Bucket, clobber=True)


def test_a_remote_folder_resumes_and_opens(data, stop, same_model, caplog):
    caplog.set_level(logging.INFO, "fgt_jax")
    stop(5, data, model="s3://bucket/a", config=SMALL)
    fgt_jax.train(data, model="s3://bucket/a", config=SMALL)
    assert "Resuming pass 2, after 2" in caplog.text
    same_model(EntityTyper.load("s3://bucket/a"), fgt_jax.train(data, config=SMALL))
    assert sorted(each.name[:7] for each in folders.locate("s3://bucket/a").iterdir()) == [
        "model.j",
        "weights",
    ]


def test_in_a_remote_folder_the_earlier_writer_gives_way():
    folder = folders.locate("s3://bucket/b")
    with folders.claim(folder) as check_earlier, folders.claim(folder) as check_later:
        check_later()
        with pytest.raises(FgtError, match="another run is writing"):
            check_earlier()
    with pytest.raises(FgtError, match="starts with gs://"):
        folders.locate("ftp://bucket/b")
