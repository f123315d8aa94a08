import textwrap
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fgt_jax
from fgt_jax import checkpoint
from fgt_jax.inference.finding import join_tags
from fgt_jax.inference.passages import passages

NEWS = (
    "Angela Merkel met Barack Obama in Berlin on Tuesday. They later flew to New York City, where the "
    "United Nations was in session, and spoke to students at Columbia University about the year ahead."
)
NAMES = ["Angela Merkel", "Barack Obama", "Berlin", "New York City", "United Nations", "Columbia University"]


def names(record):
    return [" ".join(each["text"].split()) for each in record["mentions"]]


def test_the_bundled_model_is_small():
    assert sum(file.stat().st_size for file in checkpoint.BUNDLED.rglob("*") if file.is_file()) <= 10**7


def test_it_finds_and_types_names(bundled):
    record = bundled(NEWS)
    assert names(record) == NAMES
    assert [each["labels"][-1] for each in record["mentions"]][1:3] == ["/person/politician", "/location/GPE"]
    spans = [(each["start"], each["end"]) for each in record["mentions"]]
    assert bundled(NEWS, spans) == record


@pytest.mark.parametrize(
    "text", ["", " \n", "...", "The results were better than we had hoped.", "ok, see you at 5"]
)
def test_text_with_no_name_gives_an_empty_list(bundled, text):
    assert bundled(text) == {"text": text, "mentions": []}


def test_marked_records_are_not_searched(bundled):
    first, second = bundled([{"text": NEWS, "mentions": []}, {"text": NEWS, "id": 1}])
    assert (names(first), names(second), second["id"]) == ([], NAMES, 1)


@pytest.mark.parametrize("width", [30, 43, 72])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_wrapped_text_has_the_same_names(bundled, width, end):
    assert names(bundled(end.join(textwrap.wrap(NEWS, width)))) == NAMES


@pytest.mark.parametrize("gap", ["\n", "\r\n", "\n\n", "\t"])
def test_a_list_is_not_one_name(bundled, gap):
    assert names(bundled(gap.join(["Paris", "London", "Albert Einstein"]))) == [
        "Paris",
        "London",
        "Albert Einstein",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Stanford University School of Law\nHarvard University",
        "Obama Meets Merkel In Berlin\nBarack Obama met her on Monday.",
    ],
)
def test_a_heading_or_a_long_item_is_no_wrapped_line(text):
    assert len(list(passages(text))) == 2


def test_spans_apply_to_a_record_too(bundled):
    assert names(bundled({"text": "Obama in Paris"}, [(0, 5)])) == ["Obama"]
    with pytest.raises(fgt_jax.FgtError, match="list of strings"):
        bundled(tokens="Obama went")


def test_names_in_lower_case_and_in_capitals(bundled):
    for change in (str.lower, str.upper):
        assert names(bundled(change("We met Barack Obama in London today."))) == list(
            map(change, ["Barack Obama", "London"])
        )


def test_an_address_is_no_name(bundled):
    assert names(bundled("Write to John.Doe@Example.com in Oslo, or see https://a.org/News/Paris")) == [
        "Oslo"
    ]


def test_offsets_count_accents_and_emoji(bundled):
    assert names(bundled("🎉 We saw Beyonce\u0301 in Sa\u0303o Paulo.")) == [
        "Beyonce\u0301",
        "Sa\u0303o Paulo",
    ]


def test_tokens_get_whole_tokens(bundled):
    record = bundled(tokens=["The", "", "London-based", "firm", "hired", "Ada", "Lovelace", "."])
    assert [(each["start"], each["end"]) for each in record["mentions"]] == [(2, 3), (5, 7)]


def test_a_long_document_loses_nothing(bundled):
    assert names(bundled(" ".join([NEWS] * 800))) == NAMES * 800


TEXTS = st.lists(st.sampled_from([*NAMES, "in", " ", "\n", "\t", ".", "\0"]) | st.text(max_size=3)).map(
    "".join
)


@given(st.lists(TEXTS, max_size=3))
def test_mentions_are_sound_and_do_not_depend_on_the_batch(bundled, texts):
    for text, record in zip(texts, bundled(texts), strict=True):
        spans = [(each["start"], each["end"]) for each in record["mentions"]]
        assert all(0 <= start < end <= len(text) for start, end in spans)
        assert all(first[1] <= second[0] for first, second in pairwise(spans))
        assert names(bundled(text)) == names(record)


@given(TEXTS)
def test_passages_hold_all_but_the_tabs(text):
    found = list(passages(text))
    assert all(text[offset:].startswith(part) for offset, part in found)
    assert "".join(part for _, part in found) == text.replace("\t", "")


def test_tags_are_joined_up_to_a_bound():
    begin, end, inside, outside, single = np.eye(5) + 0.01 * np.eye(5)[4:]
    tags = np.array([begin, inside, end, single, outside, begin, end])
    assert join_tags(tags, np.array([0, 7])).T.tolist() == [[0, 3], [3, 4], [5, 7]]
    assert join_tags(tags, np.array([0, 6, 7])).T.tolist() == [[0, 3], [3, 4], [5, 6], [6, 7]]


DRUGS = {
    "/drug/painkiller": ["aspirin", "ibuprofen", "Tylenol"],
    "/drug/antibiotic": ["penicillin", "amoxicillin"],
}
USES = [
    "Doctors in Boston gave {} to the patient.",
    "A dose of {} was prescribed by Maria Lopez.",
    "Side effects of {} include nausea.",
    "She was treated with {} for a week.",
]


@pytest.fixture(scope="module")
def drugs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drugs")
    corpus = [{"text": use.format(name)} for each in DRUGS.values() for name in each for use in USES]
    fgt_jax.label(corpus, folder / "train.jsonl", seeds=DRUGS)
    fgt_jax.train(folder / "train.jsonl", model=folder / "model")
    return fgt_jax.EntityTyper.load(folder / "model")


def test_a_drug_typer_finds_drugs_and_calls_nobody_one(drugs):
    assert names(drugs(NEWS)) == []
    assert names(drugs("The doctor gave John Aspirin for the pain.")) == ["Aspirin"]
    record = drugs("Ibuprofen helped. In Paris, Barack Obama took penicillin and Tylenol.")
    assert [(each["text"], each["labels"][-1]) for each in record["mentions"]] == [
        ("Ibuprofen", "/drug/painkiller"),
        ("penicillin", "/drug/antibiotic"),
        ("Tylenol", "/drug/painkiller"),
    ]


def only(top, sample):
    return [
        record | {"mentions": [each for each in record["mentions"] if each["labels"][-1].startswith(top)]}
        for record in fgt_jax.read(sample / "train.jsonl")
    ]


def test_new_names_of_the_models_own_kind_are_found(sample):
    assert names(fgt_jax.train(only("/person", sample))(NEWS)) == NAMES[:2]


def test_a_warm_start_keeps_the_kinds_of_the_types_that_stay(bundled):
    more = [
        {"text": "Ada Quill wrote it.", "mentions": [{"start": 0, "end": 9, "labels": ["/person/other"]}]}
    ]
    typer = fgt_jax.train(more, start=bundled, config={"epochs": 1})
    assert names(typer(NEWS)) == NAMES
    assert typer(NEWS)["mentions"][2]["labels"] == ["/location", "/location/GPE"]


def test_an_own_finder_learns_what_a_mention_is(tmp_path):
    def order(number):
        text = f"{['Please send', 'We need', 'Ship'][number % 3]} part zx-{number * 37} to Oslo by noon."
        start = text.index("zx")
        return {
            "text": text,
            "mentions": [{"start": start, "end": text.index(" ", start), "labels": ["part"]}],
        }

    fgt_jax.train(map(order, range(60)), config={"finder": "own"}, model=tmp_path)
    assert names(fgt_jax.EntityTyper.load(tmp_path)("We need part zx-9001 in Oslo.")) == ["zx-9001"]


def test_a_model_with_no_finder_says_what_to_do():
    old = fgt_jax.EntityTyper.load(Path(__file__).parent.parent / "stored" / "format2_default")
    with pytest.raises(fgt_jax.FgtError, match="has no finder"):
        old(NEWS)
