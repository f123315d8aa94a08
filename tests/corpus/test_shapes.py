import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fgt_jax
from fgt_jax import FgtError

TEXT = "🎉 Zoë met Bo"


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, "entities": [{"startOffset": 2, "endOffset": "5", "Type": "x"}]},
        {"text": TEXT, "entities": {"start": [2], "end": [5], "label": ["x"]}},
        {"text": TEXT, "mention": "Zoë", "label": "x"},
        {"text": TEXT, "spans": [{"start": 3, "end": 6, "text": "Zoë", "label": "x"}]},
        {"text": TEXT, "tokens": TEXT.split(), "mentions": [{"start": 1, "end": 2, "labels": "x"}]},
        {"text": TEXT, "tokens": TEXT.split(), "mentions": [{"start": 2, "end": 5, "labels": "x"}]},
        {"words": TEXT.split(), "tags": ["O", "B-x", "O", "O"]},
        {"Text": TEXT, "Mentions": [{"Start": 2, "End": 5, "Labels": ["x"]}]},
        (TEXT, {"entities": [(2, 5, "x")]}),
    ],
)
def test_other_tools_records(jsonl, mentions, record):
    before = json.dumps(record)
    assert mentions([record]) == mentions(jsonl([record])) == [("Zoë", "x")]
    assert json.dumps(record) == before


EITHER = "🎉🎉🎉🎉 Zoë met Bob"  # 9 to 12 is a word, whichever it counts.


@pytest.mark.parametrize("start", [2, 3])
def test_after_an_emoji_only_one_reading_may_give_whole_words(mentions, start):
    assert mentions([{"text": "🎉 Zoë sang.", "label": [[start, start + 3, "x"]]}]) == [("Zoë", "x")]


def studio(*answers):
    results = [[{"value": {"start": start, "end": start + 3, "labels": ["x"]}}] for start in answers]
    return {"data": {"text": TEXT}, "annotations": [{"result": result} for result in results]}


@pytest.mark.parametrize(
    ("record", "flag", "options", "expected"),
    [
        *[
            (record, "--offsets=utf16", {"offsets": "utf16"}, [("Zoë", "x")])
            for record in (
                studio(9) | {"data": {"text": EITHER}},
                {"text": EITHER, "label": [[9, 12, "x"]]},
                {"text": EITHER, "labels": [[9, 12, "x"]]},
                {"text": EITHER, "entities": [{"start_offset": 9, "end_offset": 12, "label": "x"}]},
            )
        ],
        (
            {"tokens": ["a", "Zoë"], "spans": [[2, 5, "x"]]},
            "--offsets",
            {"offsets": "characters"},
            [("Zoë", "x")],
        ),
        (
            {"text": "ab c", "tokens": ["ab", "c"], "spans": [[0, 2, "x"]]},
            "--offsets=tokens",
            {"offsets": "tokens"},
            [("ab c", "x")],
        ),
        ({"tokens": ["a"], "ner_tags": [1]}, "--tag_names", {"tag_names": ["O", "B-x"]}, [("a", "x")]),
        (
            {"tokens": ["a"], "ner_tags": ["x"], "fine_ner_tags": ["y"]},
            "--tag_column",
            {"tag_column": "fine_ner_tags"},
            [("a", "y")],
        ),
        (
            {"text": "a", "spans": [[0, 1, "x, y"]]},
            "--label_separator",
            {"label_separator": ","},
            [("a", "x", "y")],
        ),
    ],
)
def test_two_readings_name_the_flag(jsonl, mentions, record, flag, options, expected):
    with pytest.raises(FgtError, match=flag):
        mentions(jsonl([record]))
    assert mentions(jsonl([record]), **options) == expected


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"text": "ab", "spans": [[1, 1, "x"]]}, "is empty"),
        ({"text": "ab", "spans": [[0, 1.5, "x"]]}, "whole numbers"),
        ({"text": "ab", "spans": [[False, True, "x"]]}, "whole numbers"),
        ({"text": "ab ab", "mention": "a", "label": "x"}, "only within other words"),
        ({"text": "a a", "spans": [{"text": "a", "label": name} for name in "xy"]}, "different types"),
        ({"tokens": ["a", 1], "mentions": []}, "list of strings"),
        ({"text": "a", "mentions": [{"start": 0, "end": 1}]}, "has no type"),
        ({"text": "a"}, "marks no mentions"),
        (studio(2, 6), "annotations disagree"),
        (7, "not a record"),
    ],
)
def test_faults(jsonl, record, message):
    sound = {"text": "a", "mentions": [{"start": 0, "end": 1, "labels": ["x"]}]}
    with pytest.raises(FgtError, match=f"data.jsonl:2: .*{message}"):
        list(fgt_jax.read(jsonl([sound, record])).records("labels"))


@pytest.mark.parametrize(("text", "end"), [("Kyoto trains", 2), ("Zoe\u0308 sang", 3)])
def test_a_span_that_cuts_a_word_is_kept_and_reported(jsonl, mentions, caplog, text, end):
    path = jsonl([{"text": text, "mentions": [{"start": 0, "end": end, "labels": ["x"]}]}])
    assert mentions(path) == [(text[:end], "x")]
    assert "inside a word" in caplog.text


def task(data, *values, **annotation):
    return {"data": data, "annotations": [{"result": [{"value": each} for each in values], **annotation}]}


REGION = {"start": 3, "end": 6, "text": "Zoë"}
SPAN = REGION | {"labels": ["/x"]}
NOTES = [REGION | {"choices": ["sure"]}, REGION | {"text": ["Q1"]}]


@pytest.mark.parametrize(
    "record",
    [
        task({"text": TEXT}, SPAN, *NOTES),
        task({"title": "Zoë and a few of her friends", "body": TEXT}, SPAN),
        task({"text": "A summary", "body": TEXT}, SPAN),
        {"annotation_id": 1, "text": TEXT, "ner": [SPAN], "notes": NOTES},
        {"annotation_id": 1, "url": "a", "body": TEXT, "who": [REGION | {"taxonomy": [["x"]]}]},
    ],
)
def test_label_studio(record):
    before = json.dumps(record)
    (read,) = fgt_jax.read([record])
    assert read["text"] == TEXT
    assert read["mentions"] == [{"start": 2, "end": 5, "text": "Zoë", "labels": ["/x"]}]
    assert json.dumps(record) == before


@pytest.mark.parametrize("name", ["Zoë\nLi", "Zoë\\nLi"])
def test_label_studio_escapes_line_ends(mentions, name):
    span = {"start": 2, "end": 2 + len(name), "text": "Zoë\\nLi", "labels": ["x"]}
    assert mentions([task({"title": "a b c d", "body": f"A {name}."}, span)]) == [(name, "x")]


def test_tasks_with_no_spans_keep_their_place(caplog):
    records = [
        task({"text": "a"}, SPAN, was_cancelled=True),
        task({"url": "x", "body": "b b"}),
        {"annotation_id": 1, "text": "c"},
        {"text": "d", "spans": [[0, 1, "x"]], "answer": "ignore"},
    ]
    found = [(each["text"], each["mentions"]) for each in fgt_jax.read(records).records("labels")]
    assert found == [("a", []), ("b b", []), ("c", []), ("d", [])]
    assert "annotations were cancelled: 1" in caplog.text


def test_an_annotation_id_hides_no_other_shape(mentions):
    assert mentions([{"annotation_id": 1, "text": "a b", "start": 2, "end": 3, "label": "x"}]) == [("b", "x")]


def test_repeated_spans_merge_for_training():
    record = {"text": "a b", "spans": [[2, 3, "x"], [0, 3, "y"], [2, 3, "z"], [2, 3, "x"]]}
    (merged,) = fgt_jax.read(record).records("labels")
    assert [each["labels"] for each in merged["mentions"]] == [["y"], ["x", "z"]]


NUMBERS = st.sampled_from([0, 1, 2, 3] * 5 + [-1, 9, 1.0, True, None])
MENTIONS = st.fixed_dictionaries(
    {"start": NUMBERS, "end": NUMBERS, "labels": st.sampled_from([["x"]] * 9 + [[], [""], "x", [1]])}
)


@given(
    st.sampled_from([("text", "a b"), ("tokens", list("abc"))]),
    st.lists(MENTIONS, max_size=2),
    st.sampled_from([2, 2.0, "x", [[1]], 10**30]),
)
def test_the_quick_way_changes_nothing(tmp_path_factory, units, spans, extra):
    first = {"id": 1, units[0]: units[1], "mentions": [{"start": 0, "end": 1, "labels": ["x"]}]}
    records = [first, first | {"id": extra, "mentions": spans}]
    path = tmp_path_factory.getbasetemp() / "uniform.jsonl"
    path.write_text("\n".join(map(json.dumps, records)))
    from_file, from_python = (
        list(fgt_jax.read(data, skip_faulty=True).records("labels")) for data in (path, records)
    )
    assert json.dumps(from_file, sort_keys=True) == json.dumps(from_python, sort_keys=True)
