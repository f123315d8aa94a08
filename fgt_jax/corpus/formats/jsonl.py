"""JSON Lines, and JSON files that hold a list of records."""

import contextlib
import json
import re
from collections.abc import Iterable, Iterator
from itertools import batched, islice
from typing import Any

import msgspec

from fgt_jax.corpus.blocks import Block
from fgt_jax.corpus.formats import BATCH, Output, Values, in_batches, uniform
from fgt_jax.corpus.options import ReadOptions
from fgt_jax.corpus.records import Record
from fgt_jax.errors import FgtError

MOST_LEVELS = 200
_TOO_DEEP = f"the record is nested more than {MOST_LEVELS} levels deep. Flatten it."
_BETWEEN = re.compile(r"[\s,]*")
_ENCODER = msgspec.json.Encoder(enc_hook=str)  # Tables may hold dates and the like.


def read_jsonl(block: Block, keys: uniform.Keys | None) -> Values:
    return uniform.read_json(block.data, block.lines, keys) or _read_each(block.text(), block.lines.start)


def find_keys(head: str, options: ReadOptions) -> uniform.Keys | None:
    return uniform.find_keys((value for _, value in islice(_read_each(head, 1), 50)), options)


def _read_each(text: str, first: int) -> Values:
    decode = msgspec.json.Decoder().decode
    for number, line in enumerate(text.split("\n"), first):
        try:
            value = decode(line)
        except msgspec.DecodeError, RecursionError:
            if not (line := line.strip().lstrip("\ufeff")):
                continue
            # Python's own parser takes the NaN that pandas writes, and names the column of a fault.
            value, end = _parse(line, 0, "Put one whole JSON record on each line.")
            if line[end:].strip(" ,") and not isinstance(value, FgtError):
                value = FgtError(
                    f"more follows the record, at column {end + 1}. Put one record on each line."
                )
        if (
            len(line) > 2 * MOST_LEVELS
            and line.count("[") + line.count("{") > MOST_LEVELS
            and _is_deep(value)
        ):
            value = FgtError(_TOO_DEEP)
        yield number, value


def read_json(text: str, options: ReadOptions) -> Iterator[Values]:
    """A list of records, or records one after another, laid out in any way. They come in batches."""
    with contextlib.suppress(msgspec.DecodeError, RecursionError):
        items = list(map(bytes, msgspec.json.decode(data := text.encode(), type=list[msgspec.Raw])))
        keys = uniform.find_keys(map(msgspec.json.decode, items[:50]), options)
        if keys and (checked := uniform.read_json(b"\n".join(items), list(_line_numbers(data, items)), keys)):
            return checked.in_batches()
    return in_batches(_read_list(text))


def _line_numbers(data: bytes, items: list[bytes]) -> Iterator[int]:
    number, start, end = 1, 0, 0
    for item in items:
        number += data.count(b"\n", start, start := data.index(item[:1], end))
        end = start + len(item)
        yield number


def _read_list(text: str) -> Values:
    opening = re.match(r"\s*\[(?!\s*\")", text)
    at, number, counted = opening.end() if opening else 0, 1, 0
    while True:
        at = _BETWEEN.match(text, at).end()  # type: ignore[union-attr]
        number, counted = number + text.count("\n", counted, at), at
        if text[at : at + 1] == ("]" if opening else ""):
            break
        value, at = _parse(text, at, "Correct it, or export the file again if it was cut short.")
        if isinstance(value, FgtError):  # There is no telling where the next record starts.
            raise FgtError(f"{number + text.count(chr(10), counted, at)}: {value}")
        yield number, FgtError(_TOO_DEEP) if _is_deep(value) else value
    if text[at + 1 :].strip():
        raise FgtError(f"{number}: more follows the list of records. Keep one list in a file.")


def _parse(text: str, at: int, fix: str) -> tuple[Any, int]:
    try:
        value, end = json.JSONDecoder(parse_constant=lambda _: None).raw_decode(text, at)
        if "\\u" in text[at:end]:
            json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting").lower()
        return FgtError(f"the JSON is broken or cut off at column {error.colno} ({cause}). {fix}"), error.pos
    except UnicodeEncodeError:
        return FgtError("the record holds half of an escaped character, such as \\ud83d. Remove it."), at
    except ValueError:
        return FgtError("the record holds a number with thousands of digits. Put it in quotes."), at
    except RecursionError:
        return FgtError(_TOO_DEEP), at
    return value, end


def _is_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MOST_LEVELS + 1):
        if not (level := [each for each in level if isinstance(each, dict | list)]):
            return False
        level = [child for each in level for child in (each.values() if isinstance(each, dict) else each)]
    return True


def encode_jsonl(records: Iterable[Any]) -> bytes:
    return _ENCODER.encode_lines(records)


def write_jsonl(output: Output, records: Iterable[Record]) -> None:
    output.stream.writelines(map(encode_jsonl, batched(records, BATCH, strict=False)))
