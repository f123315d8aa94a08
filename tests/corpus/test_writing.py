import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fgt_jax
from fgt_jax import FgtError

AWKWARD = [
    "O",
    "#",
    '"',
    "'",
    "=",
    "-",
    "NA",
    "1",
    ",",
    ";",
    "|",
    "🎉",
    "e\u0308",
    "text",
    "label",
    "\\",
    "{",
    "[",
]
SPACES = [" ", "\n", "\r\n", "\r", "\t", "\u00a0", "\u2028", "\ufeff"]
WORDS = st.lists(
    st.sampled_from(AWKWARD) | st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=2
).map("".join)
TEXTS = st.lists(WORDS | st.sampled_from(SPACES), max_size=8).map("".join)
LABELS = st.lists(
    st.sampled_from(["/a", "B-x", "O", "=1", "Sports team", "é/b", "7"]), min_size=1, max_size=2, unique=True
).map(sorted)


@st.composite
def records(draw, key, overlap=True):
    units = draw(TEXTS if key == "text" else st.lists(WORDS, min_size=not overlap, max_size=5))
    edges = sorted(draw(st.sets(st.integers(0, len(units)), max_size=4)))
    spans = [(a, b) for n, a in enumerate(edges) for b in edges[n + 1 : None if overlap else n + 2]]
    spell = (lambda part: part) if key == "text" else " ".join
    mentions = [
        {"start": a, "end": b, "text": spell(units[a:b]), "labels": draw(LABELS)}
        for a, b in spans
        if draw(st.booleans())
    ]
    return {key: units, "mentions": mentions}


HELD = {
    "jsonl": records("text") | records("tokens"),
    "parquet": records("text") | records("tokens"),
    "csv": records("text"),
    "conll": records("tokens", overlap=False),
}


@pytest.mark.parametrize("to", HELD)
@settings(max_examples=200)
@given(data=st.data())
def test_each_writer_round_trips(tmp_path_factory, to, data):
    written = data.draw(st.lists(HELD[to], max_size=4))
    path, again = (
        tmp_path_factory.getbasetemp() / f"trip.{to}",
        tmp_path_factory.getbasetemp() / "again.jsonl",
    )
    fgt_jax.convert(written, path)
    fgt_jax.convert(path, again)
    assert list(fgt_jax.read(again)) == written


def written(data, to):
    fgt_jax.convert(data, stream := io.BytesIO(), to=to)
    return stream.getvalue().decode("utf-8-sig")


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "＝1"])
def test_no_cell_is_a_formula(text):
    record = {"text": text, text: text, "spans": [[0, len(text), "=x"]]}
    cells = [cell for row in csv.reader(io.StringIO(written(record, "csv"))) for cell in row]
    assert cells.count("'" + text) == 4
    assert "'=x" in cells


def test_conll_splits_a_token_at_a_span():
    assert (
        written({"text": "pro-Kyotos", "spans": [[4, 9, "x"]]}, "conll")
        == "pro\tO\n-\tO\nKyoto\tB-x\ns\tO\n\n"
    )


def test_what_a_format_cannot_hold_is_said(tmp_path, caplog):
    nested = {"text": "a b", "spans": [[0, 3, "x"], [2, 3, "y"]]}
    with pytest.raises(FgtError, match="record 1: CoNLL cannot hold mentions that overlap"):
        fgt_jax.convert(nested, tmp_path / "out.conll")
    assert not any(tmp_path.iterdir())
    written({"id": 3, "tokens": ["a"], "mentions": []}, "conll")
    assert caplog.messages == ["Values of 'id' left out, since CoNLL cannot hold them: 1"]


def test_a_file_may_be_converted_onto_itself(jsonl):
    path = jsonl([{"text": "a", "spans": [[0, 1, "/x/y"]]}])
    fgt_jax.convert(path, path)
    assert next(iter(fgt_jax.read(path)))["mentions"][0]["labels"] == ["/x", "/x/y"]


def test_a_long_text_is_in_csv_once(tmp_path):
    spans = [{"start": at, "end": at + 2, "text": "Bo", "labels": ["PER"]} for at in range(0, 1500, 3)]
    records = [{"text": "Bo " * 500 + end, "mentions": spans} for end in "ab"]
    fgt_jax.convert(records, path := tmp_path / "long.csv")
    assert path.read_text("utf-8").count("Bo Bo a") == 1
    assert list(fgt_jax.read(path)) == records


def test_an_output_replaces_no_input_of_several(fgt, file, tmp_path):
    first, _ = file("Bo ran.", "a/index.txt"), file("Al sat.", "b/index.txt")
    flags = f"--input={tmp_path}", f"--output={tmp_path}/typed.jsonl"
    assert fgt("predict", *flags).returncode == 0
    assert [each["file"] for each in fgt_jax.read(tmp_path / "typed.jsonl")] == ["a/index.txt", "b/index.txt"]
    assert "would overwrite" in fgt("predict", *flags).stderr
    for write in (
        lambda: fgt_jax.label(first, first, seeds={"PER": ["Bo"]}),
        lambda: fgt_jax.split(fgt_jax.read([first]), first, tmp_path / "test.jsonl"),
        lambda: fgt_jax.distill(fgt_jax.EntityTyper.load(), [], train=first, labelled=first),
    ):
        with pytest.raises(fgt_jax.FgtError, match="would overwrite"):
            write()
    assert first.read_text() == "Bo ran."
