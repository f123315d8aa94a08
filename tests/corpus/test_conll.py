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


CELLS = st.sampled_from(
    ["O", "O", "B-x", "I-x", "I-y", "E-x", "S-y", "I-x,y", "I-y,x"] * 9 + ["o", "é", "", "a b", "\1"]
)


@settings(max_examples=300)
@given(st.data(), st.integers(2, 4), st.booleans(), st.sampled_from([True, False, None]))
def test_arrays_and_the_line_loop_agree(data, width, by_tabs, prefixes):
    row = st.lists(CELLS, min_size=width, max_size=width)
    rows = data.draw(st.lists(st.one_of(row, row, row, st.just([]), st.lists(CELLS, max_size=5)), max_size=8))
    token = data.draw(st.integers(0, min(1, width - 2)))
    tag = data.draw(st.sampled_from([-1, *range(token + 1, width - 1)]))
    layout = conll.Layout(by_tabs, width, token, tag, prefixes)
    text = "\n\n" + "\n".join(map(("\t" if by_tabs else " ").join, rows)) + "\n\n"
    try:
        quick = conll._read_regular(text.encode(), 5, layout, TagCodes(prefixes))
    except KeyError:
        return
    assert quick is None or list(quick) == list(conll._read_each(text, 5, layout))
