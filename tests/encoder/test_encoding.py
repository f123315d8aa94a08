import json
import runpy
import shutil
from dataclasses import replace
from pathlib import Path

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fgt_jax import FgtError
from fgt_jax.corpus import Corpus

pytest.importorskip("flax", reason="needs the extra encoder")

from fgt_jax.encoder import Encoder, adapters, pieces
from fgt_jax.encoder.bert import Bert

REFERENCE = runpy.run_path(str(Path(__file__).with_name("write_reference.py")))


@pytest.fixture(scope="module")
def encoder(tiny_bert):
    return Encoder.pretrained(tiny_bert, window=16)


def record(units, *spans):
    return {
        "text" if isinstance(units, str) else "tokens": units,
        "mentions": [{"start": a, "end": b} for a, b in spans],
    }


@pytest.mark.parametrize("name", REFERENCE["MODELS"])
def test_packed_texts_get_the_pieces_and_states_of_the_reference(pretrained, name):
    encoder, wanted = pretrained(name), np.load(Path(__file__).with_name("reference.npz"))
    first, second = REFERENCE["TEXTS"]
    spans = encoder.spans(Corpus.from_records([record(first, (0, 10)), record(second, (19, 23))]))
    assert [span.window for span in spans] == [wanted[f"{name} {n} ids"].tolist() for n in (0, 1)]
    ((rows, _),) = pieces.in_blocks(spans, pieces.pack(spans, 64), 64, 1)
    with jax.default_matmul_precision("highest"):
        states = Bert(encoder.shape).apply({"params": encoder.weights}, *rows[:3])
    for number in (0, 1):
        found = np.asarray(states)[rows.texts == number + 1][:, ::8]
        np.testing.assert_allclose(found, wanted[f"{name} {number} states"], atol=1e-4, rtol=0)


@st.composite
def records(draw):
    tokens = draw(st.lists(st.text("qxz", min_size=1, max_size=3), min_size=1, max_size=40))
    starts = draw(st.lists(st.integers(0, len(tokens) - 1), max_size=12))
    return record(tokens, *((at, draw(st.integers(at + 1, min(at + 8, len(tokens))))) for at in starts))


@given(st.lists(records(), max_size=4))
def test_every_mention_has_one_place_that_holds_its_pieces(encoder, batch):
    spans = encoder.spans(Corpus.from_records(batch))
    names = ["".join(each["tokens"][m["start"] : m["end"]]) for each in batch for m in each["mentions"]]
    seen = []
    for rows, mentions in pieces.in_blocks(spans, pieces.pack(spans, 16), 16, 2):
        for place in np.flatnonzero(mentions >= 0):
            row, start, stop = place // 4, rows.starts.flat[place], rows.stops.flat[place]
            spelt = "".join(chr(ord("a") + (piece - 5) % 26) for piece in rows.ids[row, start:stop])
            assert spelt == names[mentions[place]][:14]
            seen.append(mentions[place])
    assert sorted(seen) == list(range(len(names)))


def test_a_sentence_is_encoded_once_and_a_long_text_round_its_mentions(encoder):
    short, long = (
        record(list("abcdefghijklmn"), (0, 1), (13, 14)),
        record(["a"] * 5000 + ["b", "z", "c"] + ["a"] * 99, (5001, 5002)),
    )
    first, second, far = encoder.spans(Corpus.from_records([short, long]))
    assert first.window is second.window
    assert far.window == [2, *[5] * 6, 6, 30, 7, *[5] * 5, 3]


def test_a_vector_does_not_depend_on_its_neighbours_or_on_odd_text(encoder):
    batch = [
        record("a b", (2, 3)),
        record("\u200b \ud800", (0, 1)),
        record("x [SEP] y", (8, 9)),
        record("c"),
    ] * 40
    vectors = encoder(Corpus.from_records(batch))
    alone = np.vstack([encoder(Corpus.from_records([each])) for each in batch[:4]])
    np.testing.assert_allclose(vectors, np.tile(alone, (40, 1)), atol=1e-5)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-4)


def test_an_adapter_restores_a_change_of_its_rank_and_fits_one_encoder(encoder, tmp_path):
    tuned, file = jax.tree.map(np.copy, encoder.weights), tmp_path / "mine.safetensors"
    tuned["layer_1"]["up"]["kernel"] += np.outer(np.arange(16), np.arange(8)) / 100
    tuned["layer_1"]["up"]["bias"] += 0.5
    adapters.write_adapter(encoder.weights, tuned, 1, file)
    restored = adapters.apply_adapter(encoder.weights, file)
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=2e-3), restored, tuned)
    with pytest.raises(FgtError, match="another encoder"):
        adapters.apply_adapter(encoder.weights, "fewnerd")


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("config.json", lambda text: text.replace(b'"bert"', b'"gpt2"'), "gpt2.*Choose a BERT"),
        (
            "config.json",
            lambda text: json.dumps(json.loads(text) | {"num_hidden_layers": 3}).encode(),
            "does not fit",
        ),
        ("model.safetensors", lambda text: text[:-9], "cut short"),
        ("model.safetensors", None, "has no model.safetensors"),
        ("vocab.txt", lambda _: b"a\nb\n", "vocab.txt is not a tokenizer's"),
    ],
)
def test_a_faulty_folder_is_named(tiny_bert, tmp_path, file, change, message):
    path = shutil.copytree(tiny_bert, tmp_path / "bert") / file
    path.write_bytes(change(path.read_bytes())) if change else path.unlink()
    with pytest.raises(FgtError, match=message):
        Encoder.pretrained(str(path.parent))


def test_a_window_beyond_the_encoders_positions_is_refused(encoder):
    with pytest.raises(FgtError, match="64 pieces at most"):
        replace(encoder, window=65)
