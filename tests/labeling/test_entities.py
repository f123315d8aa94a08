import bz2
import random
from xml.sax.saxutils import escape

import pytest

import fgt_jax
from fgt_jax.labeling import wikitext
from fgt_jax.labeling.documents import read_documents

TABLE = {
    "/person/actor": ["Ada Quill"],
    "/location/city": ["Port Vell", "Wend (town)"],
    "/location": ["Mount Orr"],
    "/geography/mountain": ["Mount Orr"],
}


def dump(pages, head=""):
    body = "".join(
        f"<page><title>{title}</title><ns>{space}</ns><revision><text>{escape(text)}</text></revision></page>"
        for title, space, text in pages
    )
    return f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/">{head}{body}</mediawiki>'.encode()


def test_wikitext_keeps_its_prose_and_links():
    text = (
        "{{Infobox|a=[[No]]}}\n'''Ada''' rode [[bus]]es<ref>A [[note]].</ref> to [[port_Vell|the port]].\n"
        "[[File:A.png|thumb|A [[cat]].]]\n== Life ==\nSee [[Wend#Life|this]] &amp; that.\n[[Category:Actors]]"
    )
    assert wikitext.parse(text) == (
        ["Ada rode buses to the port .", "See this & that ."],
        [[(2, 3, "Bus"), (4, 6, "Port Vell")], []],
    )


def test_links_redirects_and_plain_titles_in_a_dump(label, tmp_path):
    pages = [
        (
            "One",
            0,
            "[[A. Quill|The star]] left [[Wend (town)|Wend]] for Port Vell. In Wend, [[Nobody]] wept.",
        ),
        ("Two", 0, "No one in Wend knew Miss Ada Quill, but Quill knew them."),
        ("Talk:One", 1, "[[Ada Quill]]"),
        ("A. Quill", 0, "#REDIRECT [[Ada Quill]]"),
    ]
    (tmp_path / "wiki.xml.bz2").write_bytes(bz2.compress(dump(pages)))
    found = label([tmp_path / "wiki.xml.bz2"], entities=TABLE)
    ada, wend = ("Ada Quill", "/person/actor"), ("Wend (town)", "/location/city")
    assert found == [
        *[("The star", *ada), ("Wend", *wend), ("Port Vell", "Port Vell", "/location/city"), ("Wend", *wend)],
        *[("Ada Quill", *ada), ("Quill", *ada)],
    ]
    assert [record["tokens"] for record in found.records[2:]] == [
        ["Ada", "Quill"],
        ["Port", "Vell"],
        ["Wend"],
        ["Mount", "Orr"],
    ]


@pytest.mark.parametrize("guess", [True, False])
def test_an_unlisted_person_is_a_rival_for_a_surname(label, guess):
    linked = {"text": "So [[Tom Quill]] wed [[Ada Quill]]. Then Quill slept."}
    titled = {"title": "Tom Quill", "text": "He wed [[Ada Quill]]. Then Quill slept."}
    assert [each[0] for each in label([linked, titled], entities=TABLE, guess=guess)] == ["Ada Quill"] * 2


def test_a_wiki_file_is_wikitext_with_no_link_in_it(label, tmp_path):
    (tmp_path / "page.wiki").write_text("{{Box|a=Port Vell}}We saw ''Port Vell''.")
    assert (
        label([tmp_path / "page.wiki"], entities=TABLE).records[0]["tokens"] == "We saw Port Vell .".split()
    )


def test_a_dump_names_its_files_and_categories(tmp_path):
    names = {0: "", 6: "Datei", 14: "Kategorie"}
    head = "".join(f'<namespace key="{key}">{name}</namespace>' for key, name in names.items())
    text = "[[Datei:a.jpg|mini|Ein [[Haus]]]][[File:b.jpg]]Er sah [[Rom: Stadt|Rom]]. [[kategorie:Mann]]"
    pages = [("Eins", 0, text), ("Zwei", 0, text)]
    (tmp_path / "wiki.xml").write_bytes(dump(pages, f"<siteinfo><namespaces>{head}</namespaces></siteinfo>"))
    assert [(each.paragraphs, each.links) for each in read_documents(tmp_path / "wiki.xml")] == [
        (["Er sah Rom ."], [[(2, 3, "Rom: Stadt")]])
    ] * 2


def test_a_dump_that_was_cut_short(label, tmp_path):
    (tmp_path / "wiki.xml").write_bytes(dump([("One", 0, "[[Ada Quill]]")])[:-20])
    with pytest.raises(fgt_jax.FgtError, match=r"wiki\.xml:1: the dump is damaged"):
        label([tmp_path / "wiki.xml"], entities=TABLE)


def test_a_type_map_picks_the_tag_set(label):
    found = label(
        ["[[Ada Quill]] climbed [[Mount Orr]]."], entities=fgt_jax.read(TABLE, type_map="figer_to_gft")
    )
    assert [each[2:] for each in found] == [("/person/artist/actor",), ("/location/geography/mountain",)]


def test_every_figer_type_has_a_gft_type(sample):
    lines = (sample.parent / "type_maps" / "freebase_to_figer.tsv").read_text().splitlines()
    figer = sorted({line.split("\t")[1] for line in lines if not line.startswith("#")})
    gft, unmapped = fgt_jax.TypeMap("figer_to_gft")(figer)
    assert unmapped == 0
    assert {name.split("/")[1] for name in gft} == {"person", "location", "organization", "other"}
    assert fgt_jax.TypeMap("gft_to_figer")(["/person/artist/actor"]) == (["/person/actor"], 0)


MANY = TABLE | {"/person/actor": ["Ada Quill", "Tom Vane"], "/person/poet": ["Ada Quill"]}


@pytest.mark.parametrize(
    ("prune", "expected"),
    [
        ([], [("/person/actor", "/person/poet"), ("/person/actor",), ("/geography/mountain", "/location")]),
        (None, [("/person/actor", "/person/poet"), ("/person/actor",), ("/geography/mountain",)]),
        (["siblings"], [("/person",), ("/person/actor",), ("/geography/mountain", "/location")]),
        (["rare"], [("/person/actor",), ("/person/actor",)]),
    ],
)
def test_pruning_rules(label, prune, expected):
    found = label(["[[Ada Quill]] and [[Tom Vane]] climbed [[Mount Orr]]."], entities=MANY, prune=prune)
    assert [each[2:] for each in found] == expected


def test_the_coarse_classifier_picks_by_context(label):
    table = {"/place": ["Orr", "Vell", "Wend", "Aston"], "/club": ["Rovers", "Harps", "Swifts", "Aston"]}
    corpus = [f"She was born in [[{name}]] near the coast." for name in table["/place"]]
    corpus += [f"He scored for [[{name}]] against them." for name in table["/club"]]
    found = label(corpus * 20, entities=table, prune=["coarse"])
    assert [each[2:] for each in found if each[0] == "Aston"][:2] == [("/place",), ("/club",)]


FRAMES = {"/person": "so {} said hello", "/place": "a trip to {} by train", "/firm": "shares of {} fell"}


def planted(kinds):
    """A table, and a corpus that also has an unlisted name of each kind, and a date."""
    letters = random.Random(0)
    table = {kind: ["".join(letters.choices("abcdefgh", k=7)).title() for _ in range(60)] for kind in kinds}
    corpus = [FRAMES[kind].format(f"[[{name}]]") for kind in kinds for name in table[kind]] * 20
    corpus += [
        frame.format(name) for frame, name in zip(FRAMES.values(), ("Zoe", "Oz", "Acme"), strict=True)
    ] * 3
    return [*corpus, "so Once said on 4 July 1901"], table | {"/time": ["May 1", "June 2", "March 3"]}


def test_names_that_the_table_lacks_are_typed_by_their_contexts(label):
    corpus, table = planted(FRAMES)
    assert [(each[0], each[2]) for each in label(corpus, entities=table)[-4:]] == [
        *[("Zoe", "/person"), ("Oz", "/place"), ("Acme", "/firm"), ("4 July 1901", "/time")]
    ]
    assert label(corpus, entities=table, guess=False).report["by_source"].keys() == {"link", "title"}


def test_files_too_small_to_vote_alone_vote_together(label, jsonl, tmp_path):
    corpus, table = planted(FRAMES)
    files = [
        jsonl([{"text": each} for each in corpus[n : n + 901]], f"{n}.jsonl") for n in range(0, 3610, 901)
    ]
    report = fgt_jax.label(files, folder=tmp_path / "out", entities=table)
    assert report["by_source"]["model"] == 9
    assert report == label(files, entities=table).report


def test_a_narrow_table_types_no_other_name(label):
    corpus, table = planted(["/firm"])
    assert "model" not in label(corpus, entities=table).report["by_source"]
