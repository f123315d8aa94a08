"""Every feature group by name. What each one hashes is part of the model format.

A group gives every mention the same number of `Slots`.
"""

from collections.abc import Callable

from fgt_jax.features import class_words, clusters, lexical, paragraph, pieces, related, syntax, tagging
from fgt_jax.features.tokens import Slots, Tokens

GROUPS: dict[str, Callable[[Tokens], Slots]] = {
    group.__name__: group
    for group in (
        *(lexical.words, lexical.head, lexical.non_head, lexical.first, lexical.whole, lexical.bigrams),
        *(lexical.prefixes, lexical.suffixes, lexical.characters, lexical.shape),
        *(lexical.context, lexical.outer_context, lexical.context_bigrams, lexical.frame),
        *(lexical.context_outline, lexical.near, lexical.bag, lexical.bias, pieces.pieces),
        *(paragraph.vicinity, paragraph.paragraph, paragraph.themes, paragraph.topic),
        *(clusters.cluster, clusters.word_clusters, clusters.context_clusters),
        *(syntax.role, syntax.parent, syntax.tagged_context),
        *(related.related, related.relativity, class_words.class_words, tagging.tagging),
    )
}

# The groups by which a model can learn one name by heart.
SPELLING = {"words", "head", "non_head", "first", "whole", "bigrams", "prefixes", "suffixes", "characters"}
SPELLING |= {"pieces"}

# What a group needs besides the text: the parser, or a `WordTable` of that name.
_NEEDS = {
    "parser": {"role", "parent", "tagged_context", "class_words"},
    "clusters": {"cluster", "word_clusters", "context_clusters"},
    "topics": {"topic"},
    "casing": {"tagging"},
    **{name: {name} for name in ("pieces", "themes", "relativity", "class_words")},
}


def needs(groups: dict[str, float]) -> set[str]:
    return {need for need, users in _NEEDS.items() if not users.isdisjoint(groups)}
