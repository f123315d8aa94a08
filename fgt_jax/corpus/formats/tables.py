"""Tables with a header, as CSV or Excel: a mention a row, or a token a row."""

import csv
import re
import warnings
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import IO, Any

from fgt_jax.corpus.blocks import MOST_BYTES
from fgt_jax.corpus.formats import Values, csv_out, optional
from fgt_jax.corpus.options import ReadOptions, Tally
from fgt_jax.corpus.records import check_record
from fgt_jax.corpus.shapes import NAMES, field_name, to_record
from fgt_jax.errors import FgtError

NO_HEADER = "the table has no header that we know. Name its columns: text, start, end, label."
_TITLE_ROWS = 30
_SENTENCE_COLUMNS = ("text", "sentence_id", "sent_id", "sentence_number")
_COLUMNS = NAMES | {"tokens": (), "token": ("token", "word"), "labels": (*NAMES["labels"], "ner", "ner_tag")}

_Rows = Iterable[tuple[Any, Sequence[Any]]]


def find_delimiter(head: str) -> str | None:
    """The delimiter under which one of the first rows is a header."""
    lines = re.split(r"\r\n?|\n", head, maxsplit=_TITLE_ROWS)[:_TITLE_ROWS]
    for line in (line.replace("\0", "") for line in lines if len(line) < 10_000):
        for delimiter in ",;\t|":
            if len(_known_columns(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))) > 1:
                return delimiter
    return None


def read_csv(lines: Iterable[str], delimiter: str, options: ReadOptions, tally: Tally) -> Values:
    csv.field_size_limit(MOST_BYTES)
    reader = csv.reader(lines, delimiter=delimiter, strict=True)

    def rows() -> _Rows:
        number = 1
        try:
            for row in reader:
                yield number, row
                number = reader.line_num + 1
        except csv.Error as error:
            raise FgtError(
                f"{number}: the quotes in this row do not pair up ({error}). Put quotes round a cell that "
                'holds one, and double those inside: "a ""b"" c".'
            ) from None

    return _read_rows(rows(), options, tally)


def read_xlsx(stream: IO[bytes], options: ReadOptions, tally: Tally) -> Values:
    """Every sheet that has a header."""
    library = optional("openpyxl", "tables")
    try:
        with warnings.catch_warnings(action="ignore"):  # About styles, which we do not read.
            book = library.load_workbook(stream, read_only=True, data_only=True)
            sheets = {}
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # Some programs store a wrong size.
                sheets[sheet.title] = list(sheet.iter_rows(values_only=True))
    except Exception as error:  # Zip, XML and openpyxl each have their own.
        raise FgtError(f"the file is not a whole .xlsx workbook ({error!s:.80}). Save it again.") from None
    tables = {title: rows for title, rows in sheets.items() if any(map(_is_header, rows[:_TITLE_ROWS]))}
    if not tables:
        raise FgtError(NO_HEADER)
    tally["Sheets skipped because they have no header"] += sum(map(bool, sheets.values())) - len(tables)
    for title, rows in tables.items():
        places = (f"{title}:{n}" if len(sheets) > 1 else n for n in range(1, len(rows) + 1))
        yield from _read_rows(zip(places, rows, strict=True), options, tally)


def _known_columns(row: Sequence[Any]) -> dict[str, int]:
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
    return found if "text" in found else {}


def _is_header(row: Sequence[Any]) -> bool:
    return bool(_known_columns(row))


def _read_rows(rows: _Rows, options: ReadOptions, tally: Tally) -> Values:
    rows = iter(rows)
    top = list(islice(rows, _TITLE_ROWS))
    at = max(range(len(top)), key=lambda n: len(_known_columns(top[n][1])), default=None)
    if at is None:
        return
    place, header = top[at]
    if not (columns := _known_columns(header)):
        raise FgtError(NO_HEADER)
    titles = [str(cell or "").strip() or f"column {n}" for n, cell in enumerate(header, 1)]
    if twice := next(
        (title for title in titles if list(map(str.lower, titles)).count(title.lower()) > 1), None
    ):
        raise FgtError(f"{place}: two columns are named {twice!r}. Rename one.")
    is_ours = tuple(titles[: len(csv_out.COLUMNS)]) == csv_out.COLUMNS
    for name, column in columns.items():
        titles[column] = name
    body = (
        (place, _fields(titles, row, is_ours))
        for place, row in chain(top[at + 1 :], rows)
        if list(row) != list(header)  # Joined files repeat it.
    )
    if "token" in columns:
        yield from _by_token(body, titles)
    else:
        yield from _by_mention(body, "start" in columns or "mention" in columns, is_ours, options, tally)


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
    return fields


def _by_mention(rows: Values, has_spans: bool, is_ours: bool, options: ReadOptions, tally: Tally) -> Values:
    """Neighbouring rows that differ only in their mention make one record."""
    start, pending, pending_key = None, None, None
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
                fields.setdefault("text", "")
                if "scores" in fields:
                    fields["scores"] = _scores(fields["scores"])
            if has_spans and fields.keys().isdisjoint(("start", "end", "mention", "labels")):
                fields["mentions"] = []
            record = check_record(to_record(fields, options, tally), "spans" if has_spans else "text")
            key = number, {name: value for name, value in record.items() if name != "mentions"}
        except FgtError as fault:
            record, key = fault, None  # type: ignore[assignment]
        if pending is not None and key is not None and key == pending_key and has_spans:
            pending["mentions"] += record["mentions"]
            continue
        if pending is not None:
            yield start, pending
        start, pending, pending_key = place, record, key
    if pending is not None:
        yield start, pending


def _scores(cell: Any) -> list[float]:
    try:
        return [float(part) for part in str(cell).split("|")]
    except ValueError:
        raise FgtError(f"the scores {cell!r:.40} are not numbers. Write them as 0.9|0.7.") from None


def _by_token(rows: Values, titles: list[str]) -> Values:
    """A new sentence number starts a sentence. With no column of those, an empty row does."""
    column = next((title for title in titles if field_name(title) in _SENTENCE_COLUMNS), None)
    sentence: list[tuple[Any, Any]] = []
    current = None
    for place, fields in rows:
        name = fields.get(column, current) if isinstance(fields, dict) else current
        if sentence and (name != current if column else not fields):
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
    tokens, tags = ([fields[key].strip() for _, fields in rows] for key in ("token", "labels"))
    return rows[0][0], {"tokens": tokens, "ner_tags": tags}
