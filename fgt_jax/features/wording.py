"""Features in words, for people to read."""

from itertools import combinations, pairwise

import numpy as np

from fgt_jax.corpus.columnar import Corpus
from fgt_jax.features.extractor import Extractor
from fgt_jax.features.groups import GROUPS
from fgt_jax.features.hashing import scramble
from fgt_jax.features.own import named_features, slots_for
from fgt_jax.features.tokens import NO_TOKEN, Tokens

_EDGE = "∅"  # The text ends here.


def slot_words(extractor: Extractor, corpus: Corpus) -> list[list[tuple[str, str]]]:
    """For each mention and slot: the group, and the words that it saw. `__` stands for the mention.

    A group that sums up many words in a vector or a class has none.
    """
    tokens = Tokens(corpus, extractor.parser, extractor.tables)
    spelt = dict(zip(tokens.word.tolist()[::-1], tokens.strings[::-1], strict=True))
    encoded = [("encoder", "")] * (extractor.encoder.shape.hidden_size if extractor.encoder else 0)
    found = [encoded.copy() for _ in tokens.first]
    for group in sorted(extractor.groups):
        for mention, hashes in enumerate(GROUPS[group](tokens)[0].T.tolist()):
            words = _words(group, tokens, mention, hashes, spelt) + [""] * len(hashes)
            found[mention] += [(group, each) for each in words[: len(hashes)]]
    for group in sorted(extractor.own):
        named = list(named_features(extractor.own[group], tokens, extractor.damping))
        size = slots_for(max(map(len, named), default=1))
        for slots, features in zip(found, named, strict=True):
            slots += [(group, name) for *_, name in features] + [(group, "")] * (size - len(features))
    return found


def _words(group: str, tokens: Tokens, mention: int, hashes: list[int], spelt: dict[int, str]) -> list[str]:
    def spell(places: np.ndarray) -> list[str]:
        return [_EDGE if place == NO_TOKEN else tokens.strings[place] for place in places[:, mention]]

    inside = [word for word in spell(tokens.inside) if word != _EDGE]
    (head,), before, after = spell(tokens.head), spell(tokens.before), spell(tokens.after)
    match group:
        case "words" | "non_head" | "first":
            return inside
        case "head" | "cluster" | "role":
            return [head]
        case "word_clusters":
            return [inside[0], inside[0], head, head]
        case "whole" | "shape":
            return [" ".join(inside)]
        case "bigrams":
            return list(map(" ".join, pairwise(inside)))
        case "prefixes":
            return [f"{word[:4]}-" for word in inside]
        case "suffixes":
            return [f"-{word[-3:]}" for word in inside]
        case "characters":
            return [head[max(middle - 1, 0) : middle + 2] for middle in range(len(head))]
        case "pieces":
            pieces = _pieces(tokens, mention)
            return [pieces.get(each, "") for each in hashes]
        case "context":
            return [f"{before[0]} __", f"__ {after[0]}"]
        case "outer_context":
            return [f"{before[1]} … __", f"__ … {after[1]}"]
        case "frame":
            return [f"{before[0]} __ {after[0]}"]
        case "context_bigrams" | "context_outline":
            size = 2 if group == "context_bigrams" else 3
            return [" ".join([*before[size - 1 :: -1], "__"]), " ".join(["__", *after[:size]])]
        case "context_clusters" | "tagged_context":
            return before + after
        case "near":
            return [
                spelt.get(each if slot < 2 else each ^ 0xFFFFFFFF, "") for slot, each in enumerate(hashes)
            ]
        case "related" if tokens.parser:
            tagged = dict(zip(tokens.tagged.tolist(), tokens.strings, strict=True))
            return [tagged.get(each, "") for each in hashes]
        case "bag" | "paragraph" | "vicinity" | "parent" | "related":
            return [spelt.get(each, "") for each in hashes]
    return []


def _pieces(tokens: Tokens, mention: int) -> dict[int, str]:
    """Every piece that the mention's words could have, by its hash."""
    found = {}
    for token in set(tokens.inside[:, mention].tolist()) - {NO_TOKEN}:
        word = tokens.strings[token][:50]
        starts, ends = np.array(list(combinations(range(len(word) + 1), 2))).T
        keys = scramble(tokens.hash_characters(*(tokens.start[token] + [starts, ends]))) + (starts > 0)
        for key, start, end in zip(keys.tolist(), starts.tolist(), ends.tolist(), strict=True):
            found[key] = "-" * (start > 0) + word[start:end] + "-" * (end < len(word))
    return found
