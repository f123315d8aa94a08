"""An entity table as a gazetteer, widened by what a wiki's redirects and links call its entities."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from fgt_jax.corpus import Record
from fgt_jax.labeling.documents import Document
from fgt_jax.labeling.gazetteer import Entity, Gazetteer
from fgt_jax.labeling.matching import name_key
from fgt_jax.labeling.names import Entry
from fgt_jax.labeling.spans import Span, mention
from fgt_jax.labeling.wikitext import page_title
from fgt_jax.labeling.words import spaced
from fgt_jax.taxonomy import Taxonomy

_MOST_HOPS = 4


type Links = tuple[dict[str, str], Mapping[str, Mapping[str, int]]]


def count_links(documents: Iterable[Document]) -> Links:
    """Where each redirect leads, and how often each text links to each title."""
    redirects, texts = {}, defaultdict[str, Counter[str]](Counter)
    for document in documents:
        if document.redirect:
            redirects[document.title] = document.redirect
        for paragraph, links in zip(document.paragraphs, document.links, strict=False):
            tokens = paragraph.split(" ") if links else []
            for start, end, title in links:
                if tokens[start][0].isupper():
                    texts[" ".join(tokens[start:end])][title] += 1
    return redirects, texts


class Wiki:
    """Reads the table, then the documents' redirects and links, and fills its gazetteer."""

    def __init__(self, table: Iterable[Entry], taxonomy: Taxonomy, links: Iterable[Links]) -> None:
        self.gazetteer = Gazetteer(taxonomy, is_cased=True)
        for title, types, _ in table:
            self.gazetteer.add_entity(page_title(title), types)
        self._listed = [entity for entity in self.gazetteer.entities.values() if entity.types]
        self._redirects: dict[str, str] = {}
        texts: defaultdict[str, Counter[str]] = defaultdict(Counter)  # The titles that each links to.
        for redirects, its_texts in links:
            self._redirects |= redirects
            for text, titles in its_texts.items():
                texts[text].update(titles)
        self._add_titles()
        self._add_link_texts(texts)

    def resolve(self, title: str) -> Entity | None:
        """The entity of a page. One that the table lacks has no types; one that it leaves untyped is None."""
        entities = self.gazetteer.entities
        for _ in range(_MOST_HOPS):
            if title not in entities:
                title = self._redirects.get(title, title)
        if title not in entities:
            return Entity(title, ())
        return entities[title] if entities[title].types else None

    def title_records(self) -> Iterator[Record]:
        """Each title as a mention with no context: a corpus seldom has all the entities of its table."""
        for entity in self._listed:
            if tokens := spaced(entity.name.partition(" (")[0]).split():
                span = Span(0, len(tokens), entity, "title")
                yield {"document": entity.name, "tokens": tokens, "mentions": [mention(tokens, span)]}

    def _add_titles(self) -> None:
        gazetteer, common = self.gazetteer, self._common_noun_types()
        for old, new in self._redirects.items():
            if old in gazetteer.entities:  # The page was renamed after the table was made.
                gazetteer.entities.setdefault(new, gazetteer.entities[old])
        for title in [*gazetteer.entities, *self._redirects]:
            # "Java (band)" is not what "Java" means by default, so only a link can tell it.
            if not title.endswith(")") and (entity := self.resolve(title)) and entity.types:
                gazetteer.add_name(title, entity.name)
                if title[1:] == title[1:].lower() and common.issuperset(entity.types):
                    gazetteer.lower_case.add(name_key(title))

    def _add_link_texts(self, texts: dict[str, Counter[str]]) -> None:
        gazetteer, titles = self.gazetteer, set(self.gazetteer.owners)
        for text, targets in texts.items():
            ((target, count),) = targets.most_common(1)
            entity, key = self.resolve(target), name_key(text)
            if key in titles:
                if count > 2 and entity != gazetteer[key]:
                    gazetteer.dropped[key] = f'mostly a link to something else, such as "{target}"'
            elif entity and entity.types and count >= 0.8 * targets.total():
                is_whole = text[-1].isalnum() and not key.endswith(" 's")
                if is_whole and (count > 1 or " " in text):
                    gazetteer.add_name(text, entity.name)

    def _common_noun_types(self) -> set[str]:
        """Every title starts with a capital. The later words tell "Olive oil" from "Abbey Road"."""
        votes: Counter[str] = Counter()
        for title, types in self._listed:
            words = title.partition(" (")[0].split()
            if len(words) > 1 and words[-1].isalpha():
                votes.update(dict.fromkeys(types, 1 if words[-1].islower() else -1))
        return {name for name, vote in votes.items() if vote > 0}
