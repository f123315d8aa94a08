from pathlib import Path

import pytest

import fgt_jax

STORED = Path(__file__).parent.parent / "stored"
TEXT = "The singer Zoë Quillfeather starred in Dick Tracy."


@pytest.mark.parametrize(
    "name", [None, "format2_default", "format2_table", "format1_k_wsabie", "format2_parsed"]
)
def test_the_reasons_sum_to_the_score(name, request):
    if name == "format2_parsed":
        request.getfixturevalue("parser")
    typer = fgt_jax.EntityTyper.load(name and STORED / name)
    record = {"text": TEXT, "mentions": [{"start": 11, "end": 27}, {"start": 39, "end": 49}]}
    for found, scores in zip(typer.explain(record), typer.type_scores([record]), strict=True):
        assert found.score == pytest.approx(scores[typer.types.index(found.type)], abs=1e-4)
        assert sum(each.weight for each in found.reasons) == pytest.approx(found.score, abs=1e-4)


def test_each_reason_has_its_words(bundled):
    (found,) = bundled.explain(TEXT, [(11, 27)], type="/person/actor")
    said = {each[:2] for each in found.reasons}
    assert {
        ("context", "singer __"),
        ("context", "__ starred"),
        ("near", "starred"),
        ("bag", "singer"),
    } <= said
    assert ("suffixes", "-her") in said
    assert all(each.words for each in found.reasons)
    assert "starred" in found.reasons[0].words


def neighbour(left, mention, right):
    return [f"after {left[-1]}"] if left else []


def test_a_users_own_features_keep_their_names(sample):
    typer = fgt_jax.train(
        sample / "train.jsonl", config={"features": {"mine": neighbour}, "epochs": 5, "finder": "none"}
    )
    (found,) = typer.explain(TEXT, [(39, 49)])
    assert [each.words for each in found.reasons if each.group == "mine"] == ["after in"]


def test_the_nearest_types(bundled):
    names, cosines = zip(*bundled.nearest_types("/organization/sportsteam", 4), strict=True)
    assert "/organization/sportsleague" in names
    assert list(cosines) == sorted(cosines, reverse=True)


def test_the_command(fgt):
    out = fgt("explain", f"--text={TEXT}", "--mention=Dick Tracy", "--type=/art/film", "--top=2").stdout
    assert out.startswith("Dick Tracy: /art/film, score ")
    assert len(out.splitlines()) == 6
    assert "/person/actor" in fgt("explain", "--type=/person/director").stdout
    assert "not in the text" in fgt("explain", f"--text={TEXT}", "--mention=Oslo").stderr
