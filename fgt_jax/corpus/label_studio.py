"""Label Studio's two exports, JSON and JSON-MIN. A task is rewritten in place."""

import re
from collections.abc import Sequence
from typing import Any

from fgt_jax.corpus.options import Tally
from fgt_jax.corpus.records import Record, holds
from fgt_jax.errors import FgtError

_OTHER_CONTROLS = frozenset({"choices", "number", "rating", "datetime"})
_BOOKKEEPING = ("annotation_id", "annotator", "created_at", "updated_at")


def from_json(record: Record, text_names: Sequence[str], tally: Tally) -> None:
    """The task's fields are under "data", and its spans under "annotations"."""
    annotations = record.pop("annotations")
    try:
        done = [each for each in annotations if not each.get("was_cancelled")]
        done = [each for each in done if each.get("ground_truth")] or done
        answers = [_spans([part.get("value") for part in each["result"]]) for each in done]
        versions = {tuple(sorted(repr(sorted(span.items())) for span in answer)) for answer in answers}
    except AttributeError, KeyError, TypeError:
        raise FgtError(
            '"annotations" is not as Label Studio writes it. Export the project as JSON again.'
        ) from None
    if len(versions) > 1:
        raise FgtError("the task's annotations disagree. Mark one as the ground truth, or delete the others.")
    if annotations and not done:
        tally["Tasks read with no mentions because their annotations were cancelled"] += 1
    data = {**record.pop("data"), "mentions": answers[0] if answers else []}
    _find_text(data, text_names)
    record |= data


def has_min_spans(record: Record) -> bool:
    return "annotation_id" in record and "mentions" not in record and any(map(_has_spans, record.values()))


def is_empty_min(record: Record) -> bool:
    """For a record that marks mentions in no known way. In a CSV export, spans may still be a string."""
    is_unread = (isinstance(each, str) and each.startswith("[{") for each in record.values())
    return "annotation_id" in record and "mentions" not in record and not any(is_unread)


def from_json_min(record: Record, text_names: Sequence[str]) -> None:
    """Each control's results are under its own name, which is left out if it has none."""
    keys = [key for key, each in record.items() if _has_spans(each)]
    record["mentions"] = [span for key in keys for span in _spans(record.pop(key))]
    _find_text(record, text_names)


def _has_spans(value: Any) -> bool:
    return type(value) is list and any(map(_is_span, value))


def _is_span(value: Any) -> bool:
    """A note or a choice about a region has the region's offsets too. A note's "text" is a list."""
    return (
        isinstance(value, dict)
        and "start" in value
        and _OTHER_CONTROLS.isdisjoint(value)
        and not isinstance(value.get("text"), list)
    )


def _spans(values: list[Any]) -> list[Record]:
    spans = [dict(value) for value in values if _is_span(value)]
    for span in spans:
        if "taxonomy" in span:
            try:
                span["labels"] = ["/" + "/".join(path) for path in span.pop("taxonomy")]
            except TypeError:
                raise FgtError('"taxonomy" is not a list of paths. Export the project again.') from None
    return spans


def _find_text(fields: Record, text_names: Sequence[str]) -> None:
    """An export does not say which field was labelled."""
    spelt = [span for span in fields["mentions"] if isinstance(span.get("text"), str)]

    def rank(key: str) -> tuple[int, int, int]:
        name = str(key).lower()
        by_name = len(text_names) - text_names.index(name) if name in text_names else 0
        return sum(_is_at(span, fields[key]) for span in spelt), by_name, len(fields[key].split())

    keys = [key for key, each in fields.items() if isinstance(each, str) and key not in _BOOKKEEPING]
    if not keys:
        return
    key = max(keys, key=rank) if len(keys) > 1 else keys[0]
    if key != "text":
        if "text" in fields:
            fields["data_text"] = fields["text"]
        fields["text"] = fields.pop(key)
    for span in spelt:
        span["text"] = _unescaped(span["text"], fields["text"])


def _is_at(span: Record, text: str) -> bool:
    start, end = span["start"], span.get("end")
    if type(start) is not int or type(end) is not int:
        return False
    in_utf16 = text.encode("utf-16-le", "replace")[2 * start : 2 * end].decode("utf-16-le", "replace")
    return any(holds(part, _unescaped(span["text"], part)) for part in (text[start:end], in_utf16))


def _unescaped(words: str, text: str) -> str:
    """A span spells a line end as a backslash and an "n", which the text itself may also hold."""
    if "\\n" not in words:
        return words
    match = re.search(r"(?:\\n|\r\n|[\r\n])".join(map(re.escape, words.split("\\n"))), text)
    return match[0] if match else words
