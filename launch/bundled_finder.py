"""The bundled model's tagger.

A teacher marks the names in some Wikipedia sentences, beside Few-NERD's own marks. A first tagger learns
from those and marks far more text, and the second learns from all of it, with and without capitals.
It is then cut down to size.
"""

import random
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

import fgt_jax
from benchmarks import measuring
from benchmarks.unlabelled import common_nouns, sentence_bounds, with_names
from fgt_jax.corpus import Corpus, Record, in_batches
from fgt_jax.corpus.formats.jsonl import encode_jsonl
from fgt_jax.corpus.reading import Sound
from fgt_jax.corpus.records import token_starts
from fgt_jax.features import GROUPS
from fgt_jax.features.tables import WordTable
from fgt_jax.features.tokens import Tokens
from fgt_jax.inference.finding import MentionFinder
from fgt_jax.labeling.documents import read_documents
from fgt_jax.model import Finder, Model
from fgt_jax.training.compressing import compress, row_energies
from fgt_jax.training.finding import tag_records
from fgt_jax.training.overlap import Overlap
from launch.name_teacher import mark_names

_LONGEST = 50
_TAUGHT_GOLD, _TAUGHT_WIKI, _MORE_WIKI = 7000, 5000, 30_000  # Sentences.
_CONFIG = {
    "features": dict.fromkeys(GROUPS, 0.0) | {"tagging": 1.0},
    **{"scorer": "table", "loss": "maxent", "finder": "none", "damping": 0.0, "buckets": 3_000_000},
    **{"learning_rate": 0.1, "batch_size": 256, "dropout": 0.1, "min_count": 2, "epochs": 4, "holdout": 0.0},
}
_SIZE: dict[str, Any] = {"rows": 170_000, "dim": 4, "step": 0.1}
# Few-NERD also marks some things that are not names, such as "moon" and "$". Only these kinds are kept.
_NEED_NO_CAPITAL = {"/other/disease", "/other/medical", "/other/chemicalthing"}
# Words of messages, which Wikipedia has only in titles. The list is model-written.
_CHAT = """hi hey hello dear yo bye goodbye cheers regards thanks thx ty sorry please pls plz welcome congrats
ok okay k yes yeah yep yup nope nah sure wow whoa oh ah aw ugh hmm um oops ouch yay haha hahaha damn
lol lmao omg wtf idk imo imho tbh btw fyi asap brb ngl smh fr rn tmrw tho cuz bc ur u r ya im ive dont cant
gonna wanna gotta kinda dude bro guys folks mom dad cool nice awesome great best good love happy honestly
so just maybe anyway wait look listen check email call text send ask tell meet try let's watch buy ping
can't don't won't didn't isn't doesn't ain't haven't i'm i'll we're you're that's what's
breaking update""".split()
# The teacher's data takes "London-based" for one name, and Few-NERD's often takes in a "the".
_CORE = re.compile(
    r"(?:the |(?:anti|ex|non|post|pre|pro|then)-)?(.+?)"
    r"(?:-(?:backed|based|born|built|controlled|era|held|language|led|like|owned|run|speaking|style))?"
)


def build_tagger(data: Path, keep: Path) -> Model:
    gold, wiki = read_sentences(data)
    chosen = gold[:_TAUGHT_GOLD] + wiki[:_TAUGHT_WIKI]
    nouns = _technical_nouns(gold)
    taught = [_with_nouns(each, nouns) for each in taught_once(chosen, keep / "names.jsonl")]
    unmarked = (
        {"text": " ".join(each["tokens"]), "mentions": []} for each in gold + wiki
    )  # For their casing.
    first = fgt_jax.train(Sound(chain(_tagged(_as_prose(taught)), unmarked)), config=_CONFIG)

    rest = [_with_nouns(each, nouns) for each in gold[_TAUGHT_GOLD:] + wiki[_TAUGHT_WIKI:][:_MORE_WIKI]]
    MentionFinder(Finder(first.model))(found := [{"tokens": each["tokens"]} for each in rest])
    marked = taught + [with_names(record, each["mentions"]) for record, each in zip(rest, found, strict=True)]
    casing = first.model.extractor.tables["casing"]
    cased = marked[:-_MORE_WIKI] + taught  # Its own marks alone would teach it nothing new.
    prose = [*_as_prose(cased), *_lowered(_as_prose(marked), casing)]
    second = fgt_jax.train(_tagged(prose), start=first, config={"min_count": 4, "epochs": 2}).model

    def small(model: Model) -> Model:
        corpora = (each.with_mentions(*Tokens(each).offsets) for each in _corpora(prose))
        return compress(model, row_energies(model, corpora), **_SIZE)

    # The features that stay learn to do without the others.
    only_these = {"min_count": 10**9, "epochs": 1, "learning_rate": 0.03}
    third = fgt_jax.train(_tagged(prose), start=fgt_jax.EntityTyper(small(second)), config=only_these).model
    return replace(small(third), config=first.model.config)


def read_sentences(data: Path) -> tuple[list[Record], list[Record]]:
    """Few-NERD's and Wikipedia's, shuffled. None shares text with a set that the finder is scored on."""
    scored = data / "wikigold" / "wikigold.conll", data / "figer" / "wiki_gold_dev.json"
    banned = Overlap(fgt_jax.read([*scored, *(measuring.fewnerd(data, name) for name in ("dev", "test"))]))
    pages = read_documents(data / "wikipedia" / "articles.jsonl.xz")
    paragraphs = (text.split(" ") for page in pages for text in page.paragraphs)
    wiki = (
        {"tokens": each[low:high], "mentions": []}
        for each in paragraphs
        for low, high in sentence_bounds(each)
    )

    def usable(records: Iterable[Record]) -> list[Record]:
        short = (each for each in records if len(each["tokens"]) <= _LONGEST)
        kept = [each for batch in in_batches(short) for each in banned.others(batch)]
        return random.Random(0).sample(kept, len(kept))

    return usable(fgt_jax.read(measuring.fewnerd(data, "train"))), usable(wiki)


def taught_once(records: list[Record], file: Path) -> list[Record]:
    if not file.exists():
        names = mark_names([each["tokens"] for each in records])
        spans = ([{"start": start, "end": end} for start, end in each] for each in names)
        file.write_bytes(encode_jsonl(map(with_names, records, spans, strict=True)))
    return list(fgt_jax.read(file))


def _technical_nouns(gold: list[Record]) -> dict[str, list[str]]:
    """Words such as "malaria", with their types. Few-NERD leaves many of their uses unmarked."""
    types = {
        record["tokens"][each["start"]]: each["labels"]
        for record in gold
        for each in record["mentions"]
        if each["end"] == each["start"] + 1 and _NEED_NO_CAPITAL & {*each["labels"]}
    }
    return {word: types[word] for word in common_nouns(gold) & types.keys()}


def _with_nouns(record: Record, nouns: dict[str, list[str]]) -> Record:
    places = ((place, token) for place, token in enumerate(record["tokens"]) if token in nouns)
    return with_names(record, [{"start": n, "end": n + 1, "labels": nouns[token]} for n, token in places])


def _as_prose(sentences: list[Record]) -> Iterator[Record]:
    """Texts of one to four sentences. Some start or end as headings and messages do."""
    chance, text, mentions = random.Random(0), "", []
    for number, record in enumerate(sentences):
        text += _chat(chance) + chance.choice(["", "", ", ", "! "]) if chance.random() < 0.15 else ""
        starts = [len(text) + start for start in token_starts(record["tokens"])]
        text += " ".join(record["tokens"]) + " "
        for each in record["mentions"]:
            core = _CORE.fullmatch(text, starts[each["start"]], starts[each["end"]] - 1)
            if core and (core[0] != core[0].lower() or _NEED_NO_CAPITAL & {*each.get("labels", ())}):
                mentions.append({"start": core.start(1), "end": core.end(1)})
        if number % 4 == 3 or chance.random() < 0.5:
            is_open = not mentions or mentions[-1]["end"] < len(text) - 2
            is_cut = is_open and text.endswith(" . ") and chance.random() < 0.25
            ending = chance.choice(["", "", "", "!", "!!!", "?", _chat(chance), f", {_chat(chance)}"])
            yield {"text": text[:-2] + ending if is_cut else text, "mentions": mentions}
            text, mentions = "", []


def _chat(chance: random.Random) -> str:
    change = chance.choice([str.lower, str.capitalize, str.capitalize, str.capitalize, str.upper])
    return f"{change(chance.choice(_CHAT))} "


def _lowered(records: Iterable[Record], casing: WordTable) -> Iterator[Record]:
    """In chat an unknown word is more often slang than a name, so a name needs one known word."""
    for batch in in_batches(records):
        tokens = Tokens(Corpus.from_records(batch))
        known = np.cumulative_sum(casing(tokens.word) != 0, include_initial=True)
        has_known = iter(known[tokens.stop] > known[tokens.first])
        for record in batch:
            text = "".join(char.lower()[0] for char in record["text"])
            yield {"text": text, "mentions": [each for each in record["mentions"] if next(has_known)]}


def _corpora(records: Iterable[Record]) -> Iterator[Corpus]:
    return map(Corpus.from_records, in_batches(records))


def _tagged(records: Iterable[Record]) -> Sound:
    return tag_records(_corpora(records))
