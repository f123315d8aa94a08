"""Spreadsheets, and tables and documents from other libraries."""

import pytest

import fgt_jax
from fgt_jax import FgtError

TEXT = "NA met Zoë"
BOTH = [("NA", "x"), ("Zoë", "y")]
ROWS = [[TEXT, 0, 2, "x"], [TEXT, 7, 10, "y"]]
HEADER = ["text", "start", "end", "label"]


@pytest.mark.parametrize(
    "content",
    [
        f"Label|END|Start|Sentence\nx|2|0|{TEXT}\n|||\ny|10,0|7E+00|{TEXT}\n",
        f"sep=;\ntext;entity;type\n{TEXT};NA;x\ntext;entity;type\n{TEXT};Zoë; y \n",
        f"text,start,end,label,note\n{TEXT},0,2,x,ok\n{TEXT},7,10,y,ok\n,,,,ok\n",
        f'start, end, label, text\n0, 2, x, {TEXT}\n7, 10, y, "{TEXT}"\n',
        f"text,start,end,labels\n{TEXT},0,2,['x']\n{TEXT},7,10,['y']\n",
        f"text,Entities\n{TEXT},\"[(0, 2, 'x'), (7, 10, 'y')]\"\n",
        "tokens,ner_tags\n['NA' 'met' 'Zoë'],\"['B-x', 'O', 'B-y']\"\n",
        'token\ttag\nNA\tB-x\n"\tO\n"so"-so\tO\nZoë\tB-y\n',
        'NA,B-x\n",",O\nZoë,B-y\n,\n',
        'NA\tB-x\t\n""""\tO\t\nZoë\t"B-y"\t\n',
        "Sentence #,Word,Tag\n1,NA,B-x\n,met,O\n,,\n, Zoë, B-y\n",
    ],
)
def test_a_table_as_people_lay_it_out(file, mentions, content):
    assert mentions(file(content)) == BOTH
    assert len(list(fgt_jax.read(file(content)))) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('text,start,end,label\n"a\nb",0,1,x\na, b,0,1,x\n', ":4: the row has more cells"),
        ('text,start,end,label\n"a,0,1,x\nb,0,1,x\n', ":2: the quotes"),
        ("text,label,start,end,Label\n", ":1: two columns"),
        ("a,0,1,x\n", ": the table has no header"),
    ],
)
def test_faults(file, mentions, content, message):
    with pytest.raises(FgtError, match=f"t.csv{message}"):
        mentions(file(content, "t.csv"))


def test_any_column_may_hold_the_types(file, mentions):
    assert mentions(file("text,start,end,labels,Fine\na,0,1,x,y\n"), tag_column="Fine") == [("a", "y")]


@pytest.mark.parametrize("column", ["name", "category"])
def test_a_table_of_texts_keeps_its_other_columns(file, column):
    assert list(fgt_jax.read(file(f"{column},Text\na,b\n"))) == [{column: "a", "text": "b"}]


def test_a_workbook(tmp_path, mentions):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["Notes on this export"])
    sheet = book.create_sheet("March")
    for row in (["Mentions"], [], HEADER, *ROWS, [1984, 0, 4, "z"]):
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    assert mentions(tmp_path / "book.xlsx") == [*BOTH, ("1984", "z")]
    sheet.append(["a", 0, 5, "x"])
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(FgtError, match=r"book.xlsx:March:7: "):
        mentions(tmp_path / "book.xlsx")


def test_pandas_and_arrow(tmp_path, mentions, typer):
    pandas, arrow = pytest.importorskip("pandas"), pytest.importorskip("pyarrow")
    frame = pandas.DataFrame([*ROWS, ["None here", None, None, None]], columns=HEADER)
    frame.to_parquet(tmp_path / "rows.parquet")
    for data in (frame, arrow.Table.from_pandas(frame), tmp_path / "rows.parquet"):
        assert mentions(data) == BOTH
    assert [len(record["mentions"]) for record in typer(frame)] == [1, 1, 0]
    fgt_jax.convert(frame, tmp_path / "nested.parquet")
    assert mentions(pandas.read_parquet(tmp_path / "nested.parquet")) == BOTH


def test_a_hugging_face_dataset_has_its_class_names(tmp_path, mentions):
    datasets = pytest.importorskip("datasets")
    tags = datasets.Sequence(datasets.ClassLabel(names=["O", "B-x", "B-y"]))
    data = datasets.Dataset.from_dict({"tokens": [TEXT.split()], "ner_tags": [[1, 0, 2]]}).cast_column(
        "ner_tags", tags
    )
    data.to_parquet(tmp_path / "hub.parquet")
    for form in (data, data.with_format("numpy"), data.to_iterable_dataset(), tmp_path / "hub.parquet"):
        assert mentions(form) == BOTH
    with pytest.raises(FgtError, match="Give one of them: train"):
        mentions(datasets.DatasetDict(train=data))


def test_a_docbin(tmp_path, mentions):
    spacy = pytest.importorskip("spacy")
    doc = spacy.blank("en")(TEXT)
    doc.ents, doc.spans["sc"] = [doc.char_span(0, 2, "x")], [doc.char_span(7, 10, "y")]
    spacy.tokens.DocBin(docs=[doc]).to_disk(tmp_path / "docs.spacy")
    assert mentions(tmp_path / "docs.spacy") == BOTH


@pytest.mark.parametrize(
    ("start", "message", "library"),
    [(b"PAR1", "Parquet", "pyarrow"), (b"PK\3\4", "xlsx", "openpyxl"), (b"x\x9c", "DocBin", "spacy")],
)
def test_a_binary_file_cut_short(file, mentions, start, message, library):
    pytest.importorskip(library)
    with pytest.raises(FgtError, match=f"data.txt: .*{message}"):
        mentions(file(start + b"rest"))


def test_a_name_stands_for_each_of_its_places(file, mentions):
    table = "text,mention,type\nBo met Bo and Bob.,Bo,PER\n"
    assert [(each["start"], each["end"]) for each in next(iter(fgt_jax.read(file(table))))["mentions"]] == [
        (0, 2),
        (7, 9),
    ]
    with pytest.raises(FgtError, match=r":2: 'Bo' is in the text several times"):
        mentions(file(table + "Bo met Bo and Bob.,Bo,LOC\n"))


def test_a_longer_mention_keeps_its_place_from_a_repeated_name(file, mentions):
    rows = [f"New York and York,{name}\n" for name in ("York,a", "New York,b", "York,a")]
    assert next(iter(fgt_jax.read(file("".join(["text,mention,type\n", *rows])))))["mentions"] == [
        {"start": 0, "end": 8, "text": "New York", "labels": ["b"]},
        {"start": 13, "end": 17, "text": "York", "labels": ["a"]},
    ]
    spans = [{"text": "Bo", "labels": ["a"]}, {"start": 7, "end": 9, "labels": ["b"]}]
    assert mentions([{"text": "Bo met Bo", "mentions": spans}]) == [("Bo", "b"), ("Bo", "a")]
    with pytest.raises(FgtError, match="several times"):  # Another record may hold the longer one.
        mentions([{"text": "New York and York", "mention": "York", "type": "a"}])


def test_a_frame_leaves_out_a_missing_date_and_a_rejected_answer():
    pandas = pytest.importorskip("pandas")
    spans = [{"start": 0, "end": 2, "labels": ["a"]}]
    frame = pandas.DataFrame({"text": ["Bo"], "mentions": [spans], "answer": ["reject"]})
    assert [each["mentions"] for each in fgt_jax.read(frame)] == [[]]
    assert list(fgt_jax.read(pandas.DataFrame({"text": ["Bo"], "day": pandas.to_datetime([None])}))) == [
        {"text": "Bo"}
    ]


def test_a_frame_names_its_mentions_as_a_file_does(file, typer):
    pandas = pytest.importorskip("pandas")
    table = file("Sentence,Entity,Type\nBo met Al in Oslo.,Al,\n", "new.csv")
    assert typer(pandas.read_csv(table)) == list(typer.predict(table))
    assert [each["text"] for each in typer(pandas.read_csv(table))[0]["mentions"]] == ["Al"]


def test_a_workbook_keeps_its_carriage_returns(tmp_path, mentions):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in (["text", "start", "end", "type"], ["Hi_x000D_\nParis", 4, 9, "LOC"]):
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    assert mentions(tmp_path / "book.xlsx") == [("Paris", "LOC")]


def test_token_rows_part_at_a_new_document(file):
    table = file("doc_id,sentence_idx,word,tag\n1,0,Bo,B-PER\n2,0,Al,B-PER\n2,1,Cy,B-PER\n", "a.csv")
    assert [each["tokens"] for each in fgt_jax.read(table)] == [["Bo"], ["Al"], ["Cy"]]


def test_an_array_of_tag_numbers_in_a_cell(file, mentions):
    table = file("tokens,ner_tags\n['Bo' 'Li' 'ran'],[1 2 0]\n", "a.csv")
    assert mentions(table, tag_names=["O", "B-PER", "I-PER"]) == [("Bo Li", "PER")]
