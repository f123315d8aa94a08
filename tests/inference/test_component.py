import shutil

import pytest

spacy = pytest.importorskip("spacy")

TEXT = "On Monday, Barack Obama flew to Oslo."
FOUND = [("Barack Obama", "/person/politician"), ("Oslo", "/location/GPE")]


def ents(doc):
    return [(each.text, each.label_) for each in doc.ents]


def pipeline(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("fgt", config=config)
    return nlp


def test_it_finds_names_in_a_blank_pipeline(bundled):
    doc = pipeline(top_k=2)(TEXT)
    assert ents(doc) == FOUND
    mention = bundled(TEXT, top_k=2)["mentions"][0]
    assert doc.ents[0]._.fgt == {key: mention[key] for key in ("labels", "scores", "alternatives")} | {
        "was": ""
    }
    assert ents(pipeline()("")) == []


def test_it_refines_names_and_leaves_dates_alone(parser):
    nlp = spacy.load(parser, enable=["ner"])
    nlp.add_pipe("fgt")
    doc = nlp(TEXT)
    assert ents(doc) == [("Monday", "DATE"), *FOUND]
    assert [each._.fgt and each._.fgt["was"] for each in doc.ents] == [None, "PERSON", "GPE"]


def test_names_outside_its_types_keep_their_labels():
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "X", "pattern": name} for name, _ in FOUND])
    nlp.add_pipe("fgt", config={"within": "/person"})
    assert ents(nlp(TEXT)) == [FOUND[0], ("Oslo", "X")]


def test_a_saved_pipeline_needs_no_other_folder(model_folder, tmp_path):
    nlp = pipeline(model=str(shutil.copytree(model_folder, tmp_path / "model")))
    before = ents(nlp("Madonna starred in Dick Tracy."))
    assert before[0] == ("Madonna", "/person/artist/actor")
    nlp.to_disk(tmp_path / "nlp")
    shutil.rmtree(tmp_path / "model")
    assert ents(spacy.load(tmp_path / "nlp")("Madonna starred in Dick Tracy.")) == before


def test_several_processes_agree_with_one():
    nlp, texts = pipeline(), [TEXT, "Nothing here.", "She left Paris."] * 4
    answers = [
        [
            [(each.text, each._.fgt["labels"]) for each in doc.ents]
            for doc in nlp.pipe(texts, batch_size=3, n_process=count)
        ]
        for count in (1, 2)
    ]
    assert answers[0] == answers[1]
    assert len(answers[0][0]) == 2
