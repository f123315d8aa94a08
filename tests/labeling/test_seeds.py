import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fgt_jax
from fgt_jax.corpus.records import check_record
from fgt_jax.labeling import words
from fgt_jax.labeling.matching import Matcher

POETS = {"/person/poet": ["Ada Quill", "Zoë O'Neill", "T. S. Vane"]}


def texts(found):
    return [each[0] for each in found]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We met Ada\r\n   Quill there.", "Ada Quill"),
        ("It was (Ada\xa0Quill's) book.", "Ada Quill"),
        ("by ADA QUILL, at home", "ADA QUILL"),
        ("She read **Zoe O’Neill**.", "Zoe O’Neill"),
        ("She read Zoe\u0308 O'Nei\xadll.", "Zoë O'Neill"),
        ("She read T.S. Vane.", "T . S . Vane"),
    ],
)
def test_a_name_is_found_as_people_write_it(label, text, expected):
    assert texts(label([text], seeds=POETS)) == [expected]


def test_whole_tokens_and_the_longest_name_win(label):
    seeds = {"city": ["New York", "Bath"], "paper": ["New York Times"]}
    text = (
        "See the New York Times in New York, not a New Yorker, Bathurst or Bath-like New\n\nYork, but Bath."
    )
    found = label([text], seeds=seeds)
    assert [(each[0], each[2]) for each in found] == [
        ("New York Times", "paper"),
        ("New York", "city"),
        ("Bath", "city"),
    ]


def test_a_record_has_its_document_entity_and_paragraph(label):
    found = label([{"id": 7, "text": "Nothing.\n\nThen Ada Quill left. It rained."}], seeds=POETS)
    mention = {"start": 1, "end": 3, "text": "Ada Quill", "labels": ["/person", "/person/poet"]}
    assert found.records == [
        {
            "document": "7",
            "tokens": ["Then", "Ada", "Quill", "left", ".", "It", "rained", "."],
            "mentions": [mention | {"entity": "Ada Quill", "source": "name"}],
        }
    ]
    assert found.report["by_type"]["/person/poet"] == {"mentions": 1, "entities": 1}
    assert found.report["unseen"] == ["Zoë O'Neill", "T. S. Vane"]


@pytest.mark.parametrize(
    ("documents", "expected"),
    [
        (["Ada Quill wrote.\n\nThen Quill slept."], ["Ada Quill", "Quill"]),
        (["So Quill slept. Ada Quill wrote."], ["Ada Quill"]),
        (["Ada Quill wrote.", "Then Quill slept."], ["Ada Quill"]),
        (["Ada Quill wed Tom Quill. Then Quill slept."], ["Ada Quill"]),
        (["Ada Quill took a quill to Quill Street, and to the Quill."], ["Ada Quill"]),
    ],
)
def test_a_surname_is_carried_forward_in_its_document_unless_in_doubt(label, documents, expected):
    found = label(documents, seeds=POETS)
    assert texts(found) == expected
    assert {each[1:] for each in found} == {("Ada Quill", "/person/poet")}


@pytest.mark.parametrize(
    ("seeds", "text", "expected"),
    [
        ({"city": ["New York"]}, "So New York (USA) grew, as did most USA towns.", ["New York"]),
        ({"city": ["New York"]}, "So New York (NY) grew, as did most NY towns.", ["New York", "NY", "NY"]),
        (
            {"city": ["Oslo"]},
            "The Bank of Oslo is big. Most of Oslo is not. Across Oslo it rains.",
            ["Oslo"] * 2,
        ),
        (
            {"land": ["South Wales"]},
            "We left New South Wales for South Wales, then saw Wales.",
            ["South Wales"],
        ),
        ({"/person": ["Jack London"]}, "So Jack London left London, and lived in London.", ["Jack London"]),
        ({"body": ["WHO"]}, "Who knows who runs the WHO, and who pays?", ["WHO"]),
        ({"land": ["PERU", "PORTUGAL"]}, "We left Peru.", ["Peru"]),
        ({"firm": ["Acme"]}, "See www.acme.com or x@acme.org, says Acme.", ["Acme"]),
        ({"city": ["Lodz", "Tromso"]}, "# Łódź\nTromsø is far.", ["Łódź", "Tromsø"]),
    ],
)
def test_look_alikes_are_left_alone(label, seeds, text, expected):
    assert texts(label([text], seeds=seeds)) == expected


def test_a_place_has_no_surname(label):
    found = label(["We swam in Lake Vera. So did Vera, in Lake Vera."], seeds={"lake": ["Lake Vera"]})
    assert texts(found) == ["Lake Vera"] * 2


def test_one_entity_keeps_its_classes_and_a_shared_name_is_dropped(label, tmp_path):
    rows = [
        "/person/poet,Ada Quill,1",
        "/person/actor,Ada Quill,1",
        "/person/poet,Tom Ash,2",
        "/person/poet,Tom Ash,3",
    ]
    (tmp_path / "seeds.csv").write_text("\n".join(["type,name,entity", *rows]))
    found = label(["Ada Quill met Tom Ash."], seeds=tmp_path / "seeds.csv")
    assert found == [("Ada Quill", "1", "/person/actor", "/person/poet")]
    assert found.dropped == {"Tom Ash": "shared by different entities"}


def test_names_that_mostly_mean_something_else_are_dropped(label):
    people = [f"{first} {last}" for first in ("Ada", "Tom", "Ira") for last in ("Quill", "Vane", "Roe")]
    corpus = [f"The crowd cheered when {name} was told, and {name}'s son wept." for name in people * 4]
    corpus += [f"They lived in {city} for years, near {city}." for city in ("Berlin", "Oslo", "Lyon") * 20]
    corpus += ["It was the best day, the best of all. We saw Best there."]
    found = label(corpus, seeds={"/person": [*people, "Berlin", "Best"]})
    assert set(texts(found)) == set(people)
    assert "lower case" in found.dropped["Best"]
    assert "unlike others of its type" in found.dropped["Berlin"]


def test_a_river_is_not_a_rival_of_its_own_name(label):
    text = "Boats use the River Wend. Fish fill the River Wend. We like the Wend."
    assert texts(label([text] * 5, seeds={"river": ["Wend"]})) == ["Wend"] * 5


def test_the_corpus_settles_the_case_of_seeds(label):
    corpus = ["Take aspirin or codeine or insulin. Aspirin helps, said Ada Quill."] * 2
    found = label(corpus, seeds={"drug": ["Aspirin", "Codeine", "Insulin"], "person": ["ada quill"]})
    assert texts(found)[:5] == ["aspirin", "codeine", "insulin", "Aspirin", "Ada Quill"]


@pytest.mark.parametrize(
    "table",
    [
        "type\tname\npoet\tAda Quill\n",
        "\ufeffMy seeds;\r\n;\r\nName ;Class\r\n Ada  Quill ;poet\r\n;\r\n",
        'Ada Quill,poet\n"Vane, Tom",poet\n',
    ],
)
def test_a_table_as_people_save_it(label, table, tmp_path):
    (tmp_path / "seeds").write_bytes(table.encode())
    assert [each[2] for each in label(["So Ada Quill sang."], seeds=tmp_path / "seeds")] == ["poet"]


@pytest.mark.parametrize(
    ("table", "flag", "message"),
    [
        (b"type,name\npoet,Ada Quill\npoet,\n", "", "seeds.csv:3: the row lacks its name"),
        (b"type,name\npoet,Quill, Ada\n", "", "seeds.csv:2: the row has too many cells"),
        (b"poet,Ada Quill\n", "", "seeds.csv:1: there is no telling which column"),
        (b"type,name\npoet,Zo\xeb\n", "", "--table_encoding=cp1252"),
        (b"type,name\npoet,Tom Vane\n", "", "No name was labelled"),
        (b"type,name\npoet,Ada Quill\n", "--prune=all", "no pruning rule 'all'"),
        (b"type,name\npoet,Ada Quill\n", "--report=seeds.csv", "would overwrite a file of --seeds"),
    ],
)
def test_bad_input_gets_one_error_and_nothing_is_written(fgt, table, flag, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "seeds.csv").write_bytes(table)
    (tmp_path / "a.txt").write_text("So Ada Quill sang.")
    done = fgt("label", "--corpus=a.txt", "--seeds=seeds.csv", "--output=out.jsonl", *flag.split())
    assert done.returncode == 1 and message in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.txt", "seeds.csv"]


def test_the_guide_from_seeds_to_new_names(fgt, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frames = {"river": "Boats sail down the {} to the sea.", "town": "The mayor of {} opened a school."}
    names = {
        kind: [start + end for start in starts for end in ("ra", "ne", "vo", "ly", "ti")]
        for kind, starts in (("river", ["Ka", "Mo"]), ("town", ["Su", "Be"]))
    }
    (tmp_path / "texts").mkdir()
    for kind, each in names.items():
        (tmp_path / "texts" / f"{kind}.txt").write_text("\n\n".join(map(frames[kind].format, each * 3)))
    (tmp_path / "seeds.csv").write_text(
        "type,name\n" + "".join(f"{kind},{name}\n" for kind in names for name in names[kind])
    )
    done = fgt("label", "--corpus=texts", "--seeds=seeds.csv", "--output=all.jsonl", "--report=report.json")
    assert "60 mentions in 2 documents" in done.stderr
    assert json.loads((tmp_path / "report.json").read_text())["by_type"]["town"]["entities"] == 10
    fgt("split", "--input=all.jsonl", "--train=train.jsonl", "--test=test.jsonl", "--share=0.3")
    fgt("train", "--train=train.jsonl", "--model=model")
    scores = json.loads(fgt("evaluate", "--data=test.jsonl", "--model=model", "--json").stdout)
    assert (scores["mentions"], scores["strict"]) == (18, 1)


@pytest.mark.parametrize("kind", ["seeds", "entities"])
def test_workers_give_the_same_result(label, kind):
    corpus = ["So Ada Quill did her best, her very best." + " on" * 200_000, "Then Quill met Best."] * 4
    one, two = (
        label(corpus, workers=count, **{kind: {"/person": ["Ada Quill", "Best"]}}) for count in (1, 2)
    )
    assert (one.records, one.report) == (two.records, two.report)
    assert list(one.dropped) == ["Best"]


def test_memory_does_not_follow_the_corpus(tmp_path):
    def peak(megabytes):
        paragraph = "So Ada Quill wrote" + " extraordinarily" * 60 + ".\n\n"
        (tmp_path / "book.txt").write_text(paragraph * 1000 * megabytes)
        tracemalloc.start()
        report = fgt_jax.label(tmp_path / "book.txt", tmp_path / "out.jsonl", seeds=POETS)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert report["mentions"] == 1000 * megabytes
        return most

    assert peak(9) < 1.3 * peak(3)


WORDS = st.lists(st.sampled_from("abc"), min_size=1, max_size=3)


@given(st.lists(WORDS, max_size=5), st.lists(st.sampled_from("abcd"), max_size=12))
def test_the_matcher_agrees_with_trying_every_span(names, tokens):
    ends = {
        start: end
        for start in range(len(tokens))
        for end in range(len(tokens) + 1)
        if tokens[start:end] in names
    }
    expected = [(start, end, " ".join(tokens[start:end])) for start, end in ends.items()]
    assert Matcher(map(" ".join, names))(tokens) == expected


@given(st.text(st.sampled_from("aZ3 \n.,-'’sé\u0301東🎉\0") | st.characters(codec="utf-8")))
def test_folding_keeps_the_tokens_in_place(text):
    for paragraph in words.paragraphs(text):
        assert "" not in paragraph.split(" ")
        assert len(words.fold(paragraph).split(" ")) == len(paragraph.split(" "))


PIECES = ["Ada", "Quill", "Ada Quill", "Orr", "Bank of", "the", "T.", "(", "AQ", ")", ".", "\n\n", "x " * 390]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=14), st.sampled_from(["seeds", "entities"]))
def test_records_are_sound_and_mentions_do_not_overlap(label, pieces, kind):
    corpus = ["so Ada Quill said .", " ".join(pieces)]
    for record in label(corpus, **{kind: {"/person": ["Ada Quill"], "/place": ["Orr"]}}).records:
        check_record(record, "labels")
        edges = [each[key] for each in record["mentions"] for key in ("start", "end")]
        assert edges == sorted(edges)
