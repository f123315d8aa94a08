"""The worked examples of both papers, and the features that are fitted."""

import json
import shutil
import zlib

import numpy as np
import pytest

import fgt_jax
from fgt_jax.caching import use_cache
from fgt_jax.config import load_config
from fgt_jax.corpus import Corpus
from fgt_jax.features import GROUPS, parsing
from fgt_jax.features.clusters import read_clusters
from fgt_jax.features.hashing import join
from fgt_jax.features.paragraph import read_topics
from fgt_jax.features.tokens import Tokens, hash_words
from fgt_jax.training.fitting import SHIPPED, fit_extractor

RODMAN = (
    "[Dennis Rodman], a close friend of [Pippen]'s who won three NBA Champions with [Jordan]'s Bulls, "
    "was shocked to hear of [Pippen]'s comments."
)


def marked(text, *labels):
    """A record from a text with its mentions in brackets."""
    plain, mentions = "", []
    for number, part in enumerate(text.replace("]", "[").split("[")):
        if number % 2:
            mentions.append({"start": len(plain), "end": len(plain) + len(part), "labels": list(labels)})
        plain += part
    return {"text": plain, "mentions": mentions}


def seen(group, tokens, mention=0):
    hashes, filled = GROUPS[group](tokens)
    return hashes[slice(None) if filled is None else filled[:, mention], mention].tolist()


def hashed(words):
    return hash_words(words.split())[0]


def tagged(pairs):
    words, tags = zip(*(pair.split("/") for pair in pairs.split()), strict=True)
    return join(hashed(" ".join(words)), np.array([zlib.crc32(tag.encode()) for tag in tags], np.uint32))


def fit(records, *groups):
    config = load_config({"features": {name: float(name in groups) for name in GROUPS}})
    with use_cache() as cache:
        extractor, examples = fit_extractor([(records, 1)], fgt_jax.Taxonomy(), config, cache)
        return extractor, examples.take(np.arange(len(examples)))


def test_table_1_of_the_label_embedding_paper(parser):
    names, topics = read_topics(SHIPPED / "topics.tsv.gz")
    tables = {"topics": topics, "clusters": read_clusters(SHIPPED / "clusters.tsv.gz")}

    def tokens(text):
        return Tokens(Corpus.from_records([marked(text)]), parser, tables)

    example = tokens("Senators asked who [Barack H. Obama] first picked.")
    assert seen("head", example) == hashed("Obama").tolist()
    assert seen("non_head", example) == hashed("Barack H .").tolist()
    assert seen("cluster", example) == [tables["clusters"](hashed("Obama") + np.uint32(1))[0, 0]] != [0]
    trigrams = [
        sum(ord(char) * 0x9E3779B1**n for n, char in enumerate(each))
        for each in ("ob", "oba", "bam", "ama", "ma")
    ]
    edges = [1, 0, 0, 0, 2]
    assert seen("characters", example) == [
        (each * 0x9E3779B1 + edge) % 2**32 for each, edge in zip(trigrams, edges, strict=True)
    ]
    assert seen("shape", example) == seen("shape", tokens("[Aa A. Aa]"))
    assert seen("role", example) == [zlib.crc32(b"nsubj")]
    assert seen("context", example) == [hashed("who")[0], ~hashed("first")[0]]
    assert seen("parent", example) == hashed("picked").tolist()
    assert seen("parent", tokens("Senators asked who\n   [Barack H . Obama] first picked .")) == seen(
        "parent", example
    )
    assert names[seen("topic", example)[0]] == "politics"


def test_a_parser_finds_the_head_where_the_last_word_is_not(parser):
    corpus = Corpus.from_records([marked("Zoe\u0308 and Noe\u0308l joined the [Bank of England] in May.")])
    assert seen("head", Tokens(corpus)) == hashed("England").tolist()
    assert seen("head", Tokens(corpus, parser)) == hashed("Bank").tolist()
    assert seen("parent", Tokens(corpus, parser)) == hashed("joined").tolist()


def test_the_rodman_sentence_of_the_multi_feature_paper(parser):
    training = [
        marked("[Ann] and [Bo] won a title.", "athlete"),
        marked("The NBA Champions with [Cy]", "athlete"),
    ]
    training.append(marked("[Di] wrote odes.", "poet"))
    extractor, _ = fit(training, "class_words", "relativity", "context_clusters")
    tokens = Tokens(Corpus.from_records([marked(RODMAN)]), parser, extractor.tables)
    assert seen("tagged_context", tokens) == join(tagged(",/, a/DT close/JJ"), np.uint32([3, 4, 5])).tolist()
    assert len(seen("context_clusters", tokens)) == 3
    # Pippen is five words on and lends his context. Jordan is more than ten, and does not.
    assert seen("related", tokens) == tagged("of/IN friend/NN close/JJ '/POS s/POS who/WP").tolist()
    assert set(tagged("NBA/NNP Champions/NNPS").tolist()) <= set(seen("related", tokens, mention=1))
    assert seen("relativity", tokens) == [0]  # "a" stood by two athletes.
    assert seen("class_words", tokens) == []
    assert seen("class_words", tokens, mention=2) == [zlib.crc32(b"athlete")]


def test_a_class_word_has_over_four_fifths_of_its_uses_in_the_class(parser):
    records = [marked("[X] wrote the sonnet", "/p/writer/poet")] * 5 + [
        marked("[X] wrote the novel", "/p/writer")
    ] * 4
    records += [marked("[X] sang the sonnet", "/p/singer"), marked("[X] sang the novel", "/p/singer")]
    assert fit(records, "class_words")[0].class_words == (
        ("/p/singer", "sang", "VBD", 1.0, 2),
        ("/p/writer", "wrote", "VBD", 1.0, 9),
        ("/p/writer/poet", "sonnet", "NN", 0.833, 6),
    )


def test_a_training_mention_gets_no_feature_from_its_own_label(parser):
    nouns = "apple bread chair desk egg fork glass horse island jacket kettle lamp".split()
    records = [marked(f"[X] {noun} [Y] {noun}", "ab"[number % 2]) for number, noun in enumerate(nouns)]
    extractor, examples = fit(records, "class_words")
    assert not examples.values.any()
    assert extractor(Corpus.from_records(records))[1].any()
    records = [marked(f"{noun} {noun} {noun} [{noun}] [{noun}]", "a") for noun in nouns]
    extractor, examples = fit(records, "relativity")
    assert not examples.values.any()
    assert extractor(Corpus.from_records(records))[1].all()


EVERY_GROUP = {"features": dict.fromkeys(GROUPS, 1.0) | {"pieces": 0.0}, "epochs": 2, "dim": 4}


@pytest.fixture(scope="module")
def full_model(parser, sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("full")
    for name in ("clusters", "topics"):
        shutil.copy(SHIPPED / f"{name}.tsv.gz", folder / name)
    config = EVERY_GROUP | {name: str(folder / name) for name in ("clusters", "topics")}
    typer = fgt_jax.train(
        sample / "train.jsonl", sample / "test.jsonl", config=config, model=folder / "model"
    )
    for name in ("clusters", "topics"):
        (folder / name).unlink()
    return typer, folder / "model"


def test_changing_the_test_labels_changes_no_feature(full_model, sample):
    test = list(fgt_jax.read(sample / "test.jsonl"))
    changed = [
        each | {"mentions": [mention | {"labels": ["/art"]} for mention in each["mentions"]]} for each in test
    ]
    other = fgt_jax.train(sample / "train.jsonl", changed, config=EVERY_GROUP).model.extractor
    extractor = full_model[0].model.extractor
    assert extractor.class_words == other.class_words != ()
    ours, theirs = extractor(Corpus.from_records(test)), other(Corpus.from_records(changed))
    for before, after in zip(ours, theirs, strict=True):
        np.testing.assert_array_equal(before, after)


def test_a_saved_model_needs_none_of_its_files_and_no_other_records(full_model, sample, fgt):
    typer, folder = full_model
    records = list(fgt_jax.read(sample / "test.jsonl"))
    assert list(map(fgt_jax.EntityTyper.load(folder), records)) == typer(records)
    listed = fgt("words", f"--model={folder}", "--json", "--top=0").stdout.splitlines()
    assert [tuple(json.loads(line).values()) for line in listed] == list(typer.class_words)


def test_a_model_cannot_name_code_to_load(full_model, tmp_path, monkeypatch, parser):
    manifest = shutil.copytree(full_model[1], tmp_path / "model") / "model.json"
    manifest.write_text(manifest.read_text().replace(parser, "numpy"))
    with pytest.raises(fgt_jax.FgtError, match="set FGT_PARSER"):
        fgt_jax.EntityTyper.load(manifest.parent)
    monkeypatch.setenv("FGT_PARSER", parser)
    assert fgt_jax.EntityTyper.load(manifest.parent).model.extractor.parser == parser


def test_a_text_is_parsed_once(parser, monkeypatch):
    corpus = Corpus.from_records([marked("[Nobody] has parsed this yet.")])
    first, asked = parsing.parse(corpus, parser), []
    monkeypatch.setattr(parsing._open(parser)[0], "pipe", lambda texts, **_: asked.extend(texts) or [])
    assert np.array_equal(parsing.parse(corpus, parser).tag, first.tag)
    assert asked == []


def test_the_people_recipe_ignores_the_name(sample):
    typer = fgt_jax.train(sample / "train.jsonl", config="people")
    names = ["Madonna", "_", "Dick Tracy", "Dublin 4"]
    typed = typer([marked(f"[{name}] starred in Dick Tracy with Madonna.") for name in names])
    assert len({str(each["mentions"][0]["scores"]) for each in typed}) == 1
    assert typed[0]["mentions"][0]["labels"][0] == "/person"


def test_themes_join_words_that_share_paragraphs():
    groups = ["piano violin opera tenor", "atom laser quark boson"]
    records = [
        marked("[X] " + " ".join(np.roll(each.split(), n)[:3]), "a") for each in groups for n in range(12)
    ]
    extractor, _ = fit(records, "themes")
    piano, tenor, atom, unknown = extractor(
        Corpus.from_records(marked(f"[X] {word}") for word in ("piano", "tenor", "atom", "zzz"))
    )[1]
    assert piano @ piano == pytest.approx(1)
    assert piano @ tenor > 0 > piano @ atom
    assert not unknown.any()
