"""The quick ways give what reading record by record does, faults included."""

import csv
import io
import json
from contextlib import ExitStack
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fgt_jax
from fgt_jax.corpus.formats import nfgec, uniform

pandas = pytest.importorskip("pandas")


def mostly(usual, *odd):
    return st.sampled_from([*usual * 12, *odd])


ROWS = st.lists(
    st.tuples(
        mostly(["Bo met Al", "Cy saw Di"], "", " ", "🎉 met Al", "Bob met Al"),
        mostly([(0, 2), (7, 9), (3, 6)], (2, 2), (0, 99), (-1, -1), (0.0, 2.0), (0.5, 2), ("", "")),
        mostly(["PER", "/a/b /c", "A|B"], "", "a,b", "['x']", " PER"),
        mostly([1, "x"], "", " "),
    ).map(lambda row: (row[0], *row[1], *row[2:])),
    min_size=1,
    max_size=4,
)
TITLES = mostly(
    [("text", "start", "end", "label", "id"), ("Sentence", "Start", "End", "Type", "Note")],
    ("text", "start", "end", "type", "answer"),
    ("text", "start", "end", "type", "entity"),
)


def as_csv(titles, rows):
    csv.writer(text := io.StringIO()).writerows([titles, *rows])
    return text.getvalue()


def as_records(rows):
    return [
        {"id": n, "text": text, "mentions": [{"start": a, "end": b, "labels": [name]}]}
        for text, a, b, name, n in rows
    ]


FORMS = {
    "a.csv": as_csv,
    "frame": lambda titles, rows: pandas.DataFrame(rows, columns=titles),
    "dicts": lambda _, rows: as_records(rows),
    "nested frame": lambda _, rows: pandas.DataFrame(as_records(rows)),
    "a.json": lambda _, rows: json.dumps(as_records(rows), indent=1),
    "doccano.jsonl": lambda _, rows: "\n".join(
        json.dumps({"id": n, "text": text, "label": [span]}) for text, *span, n in rows
    ),
    "nfgec.tsv": lambda _, rows: "".join(
        f"{a}\t{b}\t{' '.join(text)}\t{name}\n" for text, a, b, name, _ in rows
    ),
}


def outcome(data):
    tally = fgt_jax.corpus.options.Tally()
    try:
        return list(fgt_jax.read(data).located(tally)), +tally
    except fgt_jax.FgtError as error:
        return str(error)


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=100)
@given(titles=TITLES, rows=ROWS)
def test_the_quick_way_changes_nothing(tmp_path_factory, form, titles, rows):
    if isinstance(data := FORMS[form](titles, rows), str):
        (path := tmp_path_factory.getbasetemp() / form).write_bytes(data.encode())
        data = path
    quick = outcome(data)
    with ExitStack() as stack:
        for module in (uniform, nfgec):
            stack.enter_context(mock.patch.object(module, "vouch", return_value=None))
        assert outcome(data) == quick


@pytest.mark.parametrize("form", FORMS)
def test_the_quick_way_is_taken(file, form):
    data = FORMS[form](("text", "start", "end", "label", "id"), [("Bo met Al", 0, 2, "PER", 1)])
    (chunk,) = fgt_jax.read(file(data, form) if isinstance(data, str) else data).chunks({})
    assert isinstance(chunk.parse(), uniform.Checked)


def test_rows_of_one_text_are_one_record_wherever_a_batch_ends(file):
    rows = [(f"Bo met Al {n // 7}", *[(0, 2), (7, 9)][n % 2], "PER") for n in range(700)]
    records = fgt_jax.read(file(as_csv(("text", "start", "end", "label"), rows), "a.csv"))
    assert [len(each["mentions"]) for each in records] == [7] * 100
