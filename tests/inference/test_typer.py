import io
import json
from dataclasses import replace
from itertools import count, islice

import pytest

import fgt_jax
from fgt_jax import FgtError, parallel
from fgt_jax.corpus import blocks
from fgt_jax.inference import compiled, scorer


def test_the_sample_is_learnt(typer, sample):
    assert fgt_jax.evaluate(sample / "train.jsonl", typer)["strict"] > 0.98
    madonna, film = typer("Madonna starred in Dick Tracy.", [(0, 7), (19, 29)])["mentions"]
    assert madonna["labels"] == ["/person", "/person/artist", "/person/artist/actor"]
    assert (film["text"], film["labels"][-1]) == ("Dick Tracy", "/art/film")


def test_a_batch_matches_single_calls(typer, sample):
    records = list(fgt_jax.read(sample / "train.jsonl"))
    for record, together in zip(records, typer(records), strict=True):
        for alone, other in zip(typer(record)["mentions"], together["mentions"], strict=True):
            assert alone["labels"] == other["labels"]
            assert alone["scores"] == pytest.approx(other["scores"], abs=2e-4)


def test_every_form_of_call_agrees(typer):
    answers = [
        typer("Zoë sang.", [(0, 3)]),
        typer(["Zoë sang."], [[(0, 3)]])[0],
        typer(tokens=["Zoë", "sang", "."], spans=[(0, 1)]),
        typer([["Zoë", "sang", "."]], [[(0, 1)]])[0],
    ]
    assert (
        len({str([each["mentions"][0][key] for key in ("text", "labels", "scores")]) for each in answers})
        == 1
    )


def test_other_keys_are_kept_and_the_input_is_not_changed(typer):
    record = {"id": 7, "text": "Oslo", "mentions": [{"start": 0, "end": 4, "note": "x"}]}
    empty, typed = typer([{"text": "", "mentions": []}, record])
    assert (empty["mentions"], typed["id"], typed["mentions"][0]["note"]) == ([], 7, "x")
    assert record["mentions"] == [{"start": 0, "end": 4, "note": "x"}]


@pytest.mark.parametrize("spans", [(0, 3), [(0.5, 3)], [(0, 99)], [(2, 2)]])
def test_bad_spans_are_refused(typer, spans):
    with pytest.raises(FgtError):
        typer("Zoë sang.", spans)


def compilations():
    return sum(function._cache_size() for function in compiled._COMPILED)


def test_calls_of_any_size_share_two_compilations(typer):
    typer = fgt_jax.EntityTyper(replace(typer.model, decoder=lambda scores, *_: scores.argmax()))
    for size in (1, 1000):
        typer("Oslo", [(0, 4)] * size)
    assert (before := compilations())
    for size in (2, 9, 50, 333, 5000):
        assert len(typer("Oslo", [(0, 4)] * size)["mentions"]) == size
    assert compilations() == before


@pytest.mark.parametrize("wishes", [{}, {"within": "/person", "top_k": 1}])
@pytest.mark.parametrize("decoder", ["best_path", "several_paths", "top_k", "top_k_softmax"])
def test_numpy_and_jax_agree(typer, sample, monkeypatch, wishes, decoder):
    typer = fgt_jax.EntityTyper(replace(typer.model, decoder=decoder))
    records = list(fgt_jax.read(sample / "test.jsonl"))
    answers = [typer(records, **wishes)]
    monkeypatch.setattr(scorer, "_SMALL_JOB", 0)
    monkeypatch.setattr(scorer, "_has_accelerator", lambda: True)
    answers.append(typer(records, **wishes))
    for first, second in zip(
        *([each for record in side for each in record["mentions"]] for side in answers), strict=True
    ):
        assert first["labels"] == second["labels"]
        assert first["scores"] == pytest.approx(second["scores"], abs=2e-4)


def test_prediction_streams(typer):
    endless = ({"n": n, "text": "Oslo", "mentions": [{"start": 0, "end": 4}]} for n in count())
    assert [record["n"] for record in islice(typer.predict(endless), 3)] == [0, 1, 2]


def test_workers_write_what_one_process_does(model_folder, sample, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 500)
    monkeypatch.setattr(parallel, "JOB_BYTES", 2 * 500)
    outputs = {workers: io.BytesIO() for workers in (1, 2)}
    for workers, output in outputs.items():
        fgt_jax.predict_files(model_folder, sample / "train.jsonl", output, workers=workers)
    assert outputs[1].getvalue() == outputs[2].getvalue()
    texts = [json.loads(line)["text"] for line in outputs[2].getvalue().splitlines()]
    assert texts == [record["text"] for record in fgt_jax.read(sample / "train.jsonl")]


def test_a_fault_in_a_worker_names_its_line(model_folder, jsonl, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 50)
    monkeypatch.setattr(parallel, "JOB_BYTES", 2 * 50)
    file = jsonl([{"text": "a", "mentions": []}] * 8 + [{"text": "a", "mentions": [{"start": 0, "end": 2}]}])
    with pytest.raises(FgtError, match=r"data.jsonl:9: the span"):
        fgt_jax.predict_files(model_folder, file, io.BytesIO(), workers=2)
