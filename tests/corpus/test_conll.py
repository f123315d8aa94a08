import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fgt_jax
from fgt_jax import FgtError
from fgt_jax.corpus.formats import conll
from fgt_jax.corpus.tags import TagCodes


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("B-x I-x B-x O", [("a b", "x"), ("c", "x")]),
        ("I-x I-y O I-y", [("a", "x"), ("b", "y"), ("d", "y")]),
        ("S-x B-x E-x I-x", [("a", "x"), ("b c", "x"), ("d", "x")]),
        ("U-x b-x l-x o", [("a", "x"), ("b c", "x")]),
        ("B-x,y I-y,x O O", [("a b", "x", "y")]),
        ("art-film art-film O person-artist/author", [("a b", "art-film"), ("d", "person-artist/author")]),
    ],
)
def test_tag_schemes(file, mentions, tags, expected):
    rows = zip("abcd", tags.split(), strict=True)
    assert mentions(file("".join(f"{token}\t{tag}\n" for token, tag in rows))) == expected
    assert mentions({"tokens": list("abcd"), "ner_tags": tags.split()}) == expected


def test_conll_2003_has_its_names_after_its_phrases(file, mentions):
    assert mentions(file("Oslo NNP B-NP B-LOC\nis VBZ B-VP O\n")) == [("Oslo", "LOC")]


def test_two_columns_of_tags_need_a_choice(file, mentions):
    path = file("Oslo\tB-ORG\tB-LOC\nFC\tI-ORG\tO\n")
    with pytest.raises(FgtError, match=r"column 2 or 3.*--tag_column"):
        mentions(path)
    assert mentions(path, tag_column=3) == [("Oslo", "LOC")]


def test_columns_with_no_tags_are_refused(file, mentions):
    with pytest.raises(FgtError, match="no column holds tags"):
        mentions(file("1\tOslo\tPROPN\t_\n", "a.conllu"))


def test_a_title_is_no_mention(file, mentions):
    with pytest.raises(FgtError, match=":1: the line lacks its tag"):
        mentions(file("March export\n\nOslo\tcity\nis\tO\n"))


def test_years_are_not_row_numbers(file, mentions):
    assert mentions(file("1984\tCD\tB-x\n2001\tCD\tO\n")) == [("1984", "x")]


def test_a_token_may_hold_a_space_between_tabs(file, mentions):
    assert mentions(file("New York\tB-LOC\n,\tO\n Oslo \t B-LOC \n")) == [
        ("New York", "LOC"),
        ("Oslo", "LOC"),
    ]


def test_a_fault_far_into_a_file_has_its_line(file, mentions):
    path = file("# id 1\r\na\tB-x\r\nb\tO\r\n\r\n" * 5000 + "a\tO\nb\tPER\n\nc\tB-y\n")
    with pytest.raises(FgtError, match=r"data.txt:20002: 'PER' is not a tag like the others"):
        mentions(path)
    assert mentions(path, skip_faulty=True) == [("a", "x")] * 5000 + [("c", "y")]


def test_a_short_comment_among_io_tags(file, mentions):
    assert mentions(file("# first\n#metoo event\nis O\n\n# O\nOslo city\n")) == [
        ("#metoo", "event"),
        ("Oslo", "city"),
    ]


def test_a_late_comment_or_document_mark_is_no_token(file):
    path = file("a\tO\n\n" * 9000 + "# note\nb\tO\n\n" + "a\tO\n\n" * 9000 + "-DOCSTART-\tO\n\n\ufeffb\tO\n")
    assert {tuple(record["tokens"]) for record in fgt_jax.read(path)} == {("a",), ("b",)}


def conllu(*rows):
    lines = (
        f"{number}\t{word}\t_\tX\t_\t_\t0\tdep\t_\t{misc}\n" for number, word, misc in map(str.split, rows)
    )
    return f"# sent_id = 1\n{''.join(lines)}\n"


@pytest.mark.parametrize("filler", ["O", "_"])
def test_contractions_and_empty_nodes_are_no_tokens(file, filler):
    rows = "1 Banco B-ORG", f"2-3 del {filler}", "2 de I-ORG", "3 el I-ORG", "4 ganó O", f"4.1 ganó {filler}"
    assert list(fgt_jax.read(file(conllu(*rows)))) == [
        {"tokens": ["Banco", "de", "el", "ganó"], "mentions": [{"start": 0, "end": 3, "labels": ["ORG"]}]}
    ]


@pytest.mark.parametrize("options", [{}, {"tag_column": 10}])
@pytest.mark.parametrize("key", ["name", "NE"])
def test_conllu_has_its_tags_among_other_attributes(file, mentions, key, options):
    rows = f"1 Zoë {key}=B-PER", f"2 Li A=b|{key}=I-PER|C=d", "3 sang _", "4 it Surname=x", f"5 . {key}=O"
    assert mentions(file(conllu(*rows)), **options) == [("Zoë Li", "PER")]


def test_conllu_whose_first_mention_comes_late(file, mentions):
    path = file(conllu("1 So _") * 2000 + conllu("1 Zoë NE=B-PER"), "a.conllu")
    assert mentions(path, tag_column=10) == [("Zoë", "PER")]


@pytest.mark.parametrize("options", [{}, {"tag_column": 1}])
@pytest.mark.parametrize(("name", "gap"), [("a.bio", "\t"), ("a.txt", "\t"), ("a.txt", " ")])
def test_the_tag_may_come_first(file, name, gap, options):
    text = "O see\nB-ACTOR ada\nI-ACTOR quill\n\nO #\nO o\n".replace(" ", gap)
    assert list(fgt_jax.read(file(text, name), **options)) == [
        {"tokens": ["see", "ada", "quill"], "mentions": [{"start": 1, "end": 3, "labels": ["ACTOR"]}]},
        {"tokens": ["#", "o"], "mentions": []},
    ]


ARTICLE = """Ontem choveu muito na cidade.
Maria viu o rio subir.
As ruas ficaram todas vazias.
Ninguém saiu de casa cedo.
Depois veio o sol forte.
Todos voltaram ao trabalho.
A ponte continua fechada até sexta-feira.
Os barcos ainda esperam.
A escola abre amanhã cedo.
Nada se perdeu.
"""


@pytest.mark.parametrize(
    "text",
    [ARTICLE, ARTICLE * 30, f"Chuva\n\n\t{ARTICLE}", "Cars\nThe E-Class sold well.\n", "O Romeo\nO Juliet\n"],
)
def test_prose_is_not_conll(file, text):
    assert list(fgt_jax.read(file(text))) == [{"file": "data.txt", "text": text}]


@pytest.mark.parametrize(
    "rows", ["Oslo N B-x _\nis V O _\n", "Oslo N x _\nis V O _\n", "Oslo N b-x\nis V o\n"]
)
def test_wide_rows_are_not_prose(file, mentions, rows):
    assert mentions(file(rows * 6)) == [("Oslo", "x")] * 6


CELLS = st.sampled_from(
    ["O", "O", "B-x", "I-x", "I-y", "E-x", "S-y", "I-x,y", "I-y,x"] * 9
    + ["o", "é", "", "a b", "\1", "1", "2-3"]
)


@settings(max_examples=300)
@given(st.data(), st.integers(2, 4), st.booleans(), st.sampled_from([True, False, None]))
def test_arrays_and_the_line_loop_agree(data, width, by_tabs, prefixes):
    row = st.lists(CELLS, min_size=width, max_size=width)
    rows = data.draw(st.lists(st.one_of(row, row, row, st.just([]), st.lists(CELLS, max_size=5)), max_size=8))
    token = data.draw(st.integers(0, min(1, width - 2)))
    tag = data.draw(st.sampled_from([-1, *range(token + 1, width - 1)]))
    if width == 2 and data.draw(st.booleans()):
        token, tag = 1, 0
    layout = conll.Layout(by_tabs, width, token, tag, prefixes)
    text = "\n\n" + "\n".join(map(("\t" if by_tabs else " ").join, rows)) + "\n\n"
    try:
        quick = conll._read_regular(text.encode(), 5, layout, TagCodes(prefixes))
    except KeyError:
        return
    assert quick is None or list(quick) == list(conll._read_each(text, 5, layout))
