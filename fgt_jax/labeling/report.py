"""What a run of `label` found, and what it left out."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import Any

from fgt_jax import hosts
from fgt_jax.corpus import Record
from fgt_jax.errors import FgtError
from fgt_jax.labeling.usage import Survey


def make_report(records: Iterable[Record], survey: Survey) -> dict[str, Any]:
    by_types: Counter[tuple[str, ...]] = Counter()
    by_source: Counter[str] = Counter()
    found: dict[str, list[str]] = {}  # The types of each entity that the table lists.
    gazetteer = survey.gazetteer
    for record in records:
        for mention in record["mentions"]:
            by_types[tuple(mention["labels"])] += 1
            by_source[mention["source"]] += 1
            if mention["entity"] in gazetteer.entities:
                found[mention["entity"]] = mention["labels"]
    if not by_source and hosts.rank().total == 1:
        why = "".join(f" {each['name']!r} was dropped: {each['reason']}." for each in survey.dropped()[:3])
        raise FgtError(
            f"No name was labelled in the corpus, so no record was written.{why} Add names or text."
        )
    listed = gazetteer.taxonomy.closure({name for each in gazetteer.entities.values() for name in each.types})
    entities = Counter(chain.from_iterable(found.values()))
    mentions: Counter[str] = Counter()
    for types, count in by_types.items():
        mentions.update(dict.fromkeys(types, count))
    return {
        "mentions": by_source.total(),
        "by_source": dict(by_source.most_common()),
        "by_type": {name: {"mentions": mentions[name], "entities": entities[name]} for name in listed},
        "dropped": survey.dropped(),
        "unseen": [] if gazetteer.is_cased else gazetteer.unseen(found),
    }
