"""Tables with a header, as CSV or Excel: a mention a row, or a token a row."""

import ast
import contextlib
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO, Any

import msgspec

from fgt_jax.corpus.formats import BATCH, Values, csv_out, in_batches, uniform
from fgt_jax.corpus.offsets import settle_repeats
from fgt_jax.corpus.options import ReadOptions, Tally
from fgt_jax.corpus.records import check_record
from fgt_jax.corpus.shapes import MENTION_LISTS, NAMES, SPAN_LISTS, TAG_LISTS, field_name, to_record
from fgt_jax.errors import FgtError, needing_extra

_NO_HEADER = (
    "the table has no header that we know. Name its columns text, mention and type; "
    "or text, start, end and type."
)
TITLE_ROWS = 30
_SENTENCE_COLUMNS = ("text", "sentence_id", "sent_id", "sentence_number", "sentence_idx")
_DOCUMENT_COLUMNS = ("document", "document_id", "doc", "doc_id")
_COLUMNS = NAMES | {
    "token": ("token", "word"),
    "spans": MENTION_LISTS,
    "labels": (*NAMES["labels"], "ner", "ner_tag", *TAG_LISTS),
}
_LISTS = frozenset({"tokens", *SPAN_LISTS, *TAG_LISTS})
_STRING = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_NUMBERS = re.compile(r"\[[\d\s]*\]")

Rows = Iterable[tuple[Any, Sequence[Any]]]


def read_sheets(stream: IO[bytes]) -> dict[str, list[Sequence[Any]]]:
    with needing_extra("tables"):
        from openpyxl import load_workbook
        from openpyxl.utils.escape import unescape
    try:
        with warnings.catch_warnings(action="ignore"):  # About styles, which we do not read.
            book = load_workbook(stream, read_only=True, data_only=True)
            sheets: dict[str, list[Sequence[Any]]] = {}
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # Some programs store a wrong size.
                sheets[sheet.title] = [
                    # Excel stores a carriage return as _x000D_, and openpyxl leaves it so.
                    [unescape(cell) if type(cell) is str and "_x00" in cell else cell for cell in row]
                    for row in sheet.iter_rows(values_only=True)
                ]
    except Exception as error:  # Zip, XML and openpyxl each have their own.
        raise FgtError(f"the file is not a whole .xlsx workbook ({error!s:.80}). Save it again.") from None
    return sheets


def read_xlsx(stream: IO[bytes], options: ReadOptions, tally: Tally) -> Iterator[Values]:
    """Every sheet that has a header."""
    sheets = read_sheets(stream)
    tables = {title: rows for title, rows in sheets.items() if any(map(known_columns, rows[:TITLE_ROWS]))}
    if not tables:
        raise FgtError(_NO_HEADER)
    tally["Sheets skipped because they have no header"] += sum(map(bool, sheets.values())) - len(tables)
    for title, rows in tables.items():
        places = (f"{title}:{n}" if len(sheets) > 1 else n for n in range(1, len(rows) + 1))
        yield from read_table(zip(places, rows, strict=True), options, tally)


def known_columns(row: Sequence[Any]) -> dict[str, int]:
    """Where each field is, if the row is a header."""
    titles = [field_name(cell) for cell in row]
    found = {
        name: titles.index(title)
        for name, aliases in _COLUMNS.items()
        if (title := next(filter(titles.__contains__, aliases), None))
    }
    if {"token", "labels"} <= found.keys() and "start" not in found:
        return found
    found.pop("token", None)
    if "text" in found:
        found.pop("tokens", None)  # Beside a text, it is more often a count.
    return found if "text" in found or {"tokens", "labels"} <= found.keys() else {}


def read_table(rows: Rows, options: ReadOptions, tally: Tally) -> Iterator[Values]:
    """The records, in batches."""
    rows = iter(rows)
    top = list(islice(rows, TITLE_ROWS))
    at = max(range(len(top)), key=lambda n: len(known_columns(top[n][1])), default=None)
    if at is None:
        return
    place, header = top[at]
    if not (columns := known_columns(header)):
        raise FgtError(_NO_HEADER)
    titles = [str(cell or "").strip() or f"column {n}" for n, cell in enumerate(header, 1)]
    if twice := next(
        (title for title in titles if list(map(str.lower, titles)).count(title.lower()) > 1), None
    ):
        raise FgtError(f"{place}: two columns are named {twice!r}. Rename one.")
    is_ours = tuple(titles[: len(csv_out.COLUMNS)]) == csv_out.COLUMNS
    if options.tag_column in titles:
        columns["labels"] = titles.index(options.tag_column)  # type: ignore[arg-type]
        titles = [f"column {n}" if title == "labels" else title for n, title in enumerate(titles, 1)]
    if (
        "labels" not in columns
        and "start" not in columns
        and titles[columns.get("mention", 0)].lower() == "name"
    ):
        columns.pop("mention", None)  # It is more likely the document's name.
    if columns.keys().isdisjoint(("start", "mention", "token", "tokens")):
        columns = {
            "text": columns["text"]
        }  # The other columns are not about one mention, and keep their names.
    for name, column in columns.items():
        titles[column] = name

    def filled(rows: Rows) -> Values:
        # Joined files repeat the header.
        return ((place, _fields(titles, row, is_ours)) for place, row in rows if list(row) != list(header))

    body, has_spans = chain(top[at + 1 :], rows), "start" in columns or "mention" in columns
    if "token" in columns:
        yield from in_batches(_by_token(filled(body), titles))
        return
    for batch in _whole_texts(body, header, columns.get("text", columns.get("tokens", 0))):
        places, cells = zip(*batch, strict=True)
        is_regular = set(map(len, cells)) == {len(titles)}
        by_title = dict(zip(titles, zip(*cells, strict=False), strict=False)) if is_regular else {}
        yield uniform.read_columns(by_title, places, options, join=True) or list(
            _by_mention(filled(batch), has_spans, is_ours, options, tally)
        )


def _whole_texts(rows: Iterator[Any], header: Sequence[Any], column: int) -> Iterator[list[Any]]:
    """Batches of rows, cut only between two different texts, so that no record is in two."""
    batch: list[Any] = []
    while more := list(islice(rows, 2 * BATCH)):
        batch += more
        for cut in range(len(batch) - 1, len(batch) - len(more), -1):
            texts = {
                str(row[column] or "").strip() for _, row in batch[cut - 1 : cut + 1] if column < len(row)
            }
            if len(texts - {"", str(header[column]).strip()}) == 2:
                yield batch[:cut]
                batch = batch[cut:]
                break
    if batch:
        yield batch


def _fields(titles: list[str], row: Sequence[Any], is_ours: bool) -> Any:
    """The row's filled cells by name."""
    if any(str(cell or "").strip() for cell in row[len(titles) :]):
        return FgtError(
            "the row has more cells than the header. Put quotes round a cell that holds the delimiter."
        )
    fields = {}
    for title, cell in zip(titles, row, strict=False):
        if cell is not None and (str(cell).strip() or (title == "text" and cell and is_ours)):
            is_guarded = is_ours and str(cell).startswith("'") and csv_out.FORMULA.match(cell)
            fields[title] = cell[1:] if is_guarded else str(cell) if title in _COLUMNS else cell
            if type(cell) is str and cell[0] == "[" and not is_ours and field_name(title) in _LISTS:
                fields[title] = _as_list(cell)
    if type(fields.get("tokens")) is str and "text" not in fields:
        fields["tokens"] = fields["tokens"].split()
    return fields


def _as_list(cell: str) -> Any:
    """A list as pandas writes one in a cell. An array has no commas."""
    with (
        contextlib.suppress(MemoryError, RecursionError, SyntaxError, TypeError, ValueError),
        warnings.catch_warnings(action="ignore"),
    ):
        if re.fullmatch(r"\[[\s,]*\]", _STRING.sub("", cell)):
            value = list(map(ast.literal_eval, _STRING.findall(cell)))
        else:
            value = ast.literal_eval(
                re.sub(r"(?<=\d)\s+(?=\d)", ",", cell) if _NUMBERS.fullmatch(cell) else cell
            )
        return msgspec.json.decode(msgspec.json.encode(value))  # Only what a record may hold.
    return cell


def _by_mention(rows: Values, has_spans: bool, is_ours: bool, options: ReadOptions, tally: Tally) -> Values:
    """Neighbouring rows that differ only in their mention make one record."""
    start, pending, pending_key, text = None, None, None, ""
    for place, fields in rows:
        if not fields:
            continue
        try:
            if isinstance(fields, FgtError):
                raise fields
            number = fields.pop("record", None) if is_ours else None
            if not is_ours and fields.keys().isdisjoint(_COLUMNS):
                tally["Rows skipped because they have no text and no mention"] += 1
                continue
            if is_ours:
                text = fields.setdefault("text", text if pending_key and number == pending_key[0] else "")
                if "scores" in fields:
                    fields["scores"] = _scores(fields["scores"])
            if has_spans and fields.keys().isdisjoint(("start", "end", "mention", "labels")):
                fields["mentions"] = []
            record = check_record(
                to_record(fields, options, tally, is_row=True), "spans" if has_spans else "text"
            )
            key = number, {name: value for name, value in record.items() if name != "mentions"}
        except FgtError as fault:
            record, key = fault, None  # type: ignore[assignment]
        if pending is not None and key is not None and key == pending_key and has_spans:
            pending["mentions"] += record["mentions"]
            continue
        if pending is not None:
            yield start, _settled(pending)
        start, pending, pending_key = place, record, key
    if pending is not None:
        yield start, _settled(pending)


def _settled(record: Any) -> Any:
    try:
        if isinstance(record, dict) and "mentions" in record:
            settle_repeats(record)
    except FgtError as fault:
        return fault
    return record


def _scores(cell: Any) -> list[float]:
    try:
        return [float(part) for part in str(cell).split("|")]
    except ValueError:
        raise FgtError(f"the scores {cell!r:.40} are not numbers. Write them as 0.9|0.7.") from None


def _by_token(rows: Values, titles: list[str]) -> Values:
    """A new sentence number starts a sentence. With no column of those, an empty row does."""
    column = next((title for title in titles if field_name(title) in _SENTENCE_COLUMNS), None)
    document = next((title for title in titles if field_name(title) in _DOCUMENT_COLUMNS), None)
    sentence: list[tuple[Any, Any]] = []
    current = None, None
    for place, fields in rows:
        given = fields if isinstance(fields, dict) else {}
        name = given.get(column, current[0]), given.get(document, current[1])
        if sentence and (name != current or not (column or fields)):
            yield _sentence(sentence)
            sentence = []
        current = name
        sentence += [(place, fields)] if fields else []
    if sentence:
        yield _sentence(sentence)


def _sentence(rows: list[tuple[Any, Any]]) -> tuple[Any, Any]:
    for place, fields in rows:
        if isinstance(fields, FgtError):
            return place, fields
        if not {"token", "labels"} <= fields.keys():
            return place, FgtError("the row lacks its token or its tag. Fill both in.")
    tokens, tags = ([str(fields[key]).strip() for _, fields in rows] for key in ("token", "labels"))
    return rows[0][0], {"tokens": tokens, "ner_tags": tags}
