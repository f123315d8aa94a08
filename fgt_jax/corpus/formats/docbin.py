"""spaCy's `DocBin`. A document's entities and all its span groups are its mentions."""

from typing import IO

from fgt_jax.corpus.formats import Values
from fgt_jax.errors import FgtError, needing_extra


def read_docbin(stream: IO[bytes]) -> Values:
    with needing_extra("spacy"):
        import spacy
    try:
        for number, doc in enumerate(
            spacy.tokens.DocBin().from_bytes(stream.read()).get_docs(spacy.Vocab()), 1
        ):
            spans = [*doc.ents, *(span for group in doc.spans.values() for span in group)]
            mentions = [
                {"start": start, "end": end, "labels": [label] if label else []}
                for start, end, label in sorted(
                    {(span.start_char, span.end_char, span.label_) for span in spans}
                )
            ]
            yield number, {"text": doc.text, "mentions": mentions}
    except Exception as error:  # zlib, msgpack and spaCy each have their own.
        raise FgtError(f"the file is not a whole spaCy DocBin ({error!s:.80}). Save it again.") from None
