"""What people look at. A mention that holds markup or control codes must stay text."""

import json
import os
import shutil
import subprocess
import sys
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fgt_jax
from fgt_jax.reports.verdicts import Verdict, calibration
from fgt_jax.reports.views import format_record

MARKUP = "<img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>&amp;"
TEXT = "Barack Obama flew to Oslo."


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(markup)
        self.close()

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)


def test_the_report_in_a_browser(fgt, jsonl, model_folder, tmp_path):
    if not (browser := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    pytest.importorskip("matplotlib", reason="needs the extra plots")
    mention = {"start": 4, "end": 4 + len(MARKUP), "labels": ['/"><b>type']}
    data, report = jsonl([{"text": f"See {MARKUP} now", "mentions": [mention]}]), tmp_path / "report.html"
    assert fgt("evaluate", f"--data={data}", f"--model={model_folder}", f"--report={report}").returncode == 0
    quiet = "disable-background-networking", "disable-component-update", "disable-sync", "no-first-run"
    switches = ["headless", "disable-gpu", "dump-dom", f"user-data-dir={tmp_path / 'profile'}", *quiet]
    switches += ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *(f"--{each}" for each in switches), report.as_uri()]
    page = Page(
        subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
    )
    assert {MARKUP, '/"><b>type', "Entity typing report", "Worst errors"} <= set(page.texts)
    assert not {"script", "b", "link"} & {tag for tag, _ in page.tags}
    assert [attributes["src"][:15] for _, attributes in page.tags if "src" in attributes] == [
        "data:image/png;"
    ]


def test_the_report_counts_confusions_and_puts_the_surest_error_first(tmp_path):
    def records(*rows):
        return [
            {"text": name, "mentions": [{"start": 0, "end": 4, "labels": [label], "scores": [score]}]}
            for name, label, score in rows
        ]

    gold = records(("Oslo", "/city", 1), ("Rome", "/city", 1), ("Bern", "/city", 1))
    said = records(("Oslo", "/band", 0.6), ("Rome", "/band", 0.9), ("Bern", "/city", 0.8))
    scores = fgt_jax.evaluate(gold, predictions=iter(said), report=tmp_path / "r.html")
    assert scores == fgt_jax.evaluate(gold, predictions=said)
    text = " ".join(" ".join(Page((tmp_path / "r.html").read_text("utf-8")).texts).split())
    assert "/city /band 2 66.7" in text
    assert "Rome /city /band 90.0 Oslo /city /band 60.0" in text


def test_a_report_cannot_replace_the_data(fgt, jsonl):
    data = jsonl([{"text": "Oslo", "mentions": [{"start": 0, "end": 4, "labels": ["x"]}]}])
    assert ".html" in fgt("evaluate", f"--data={data}", f"--report={data}").stderr


def test_the_calibration_error_by_hand():
    judged = [
        Verdict({}, {}, "", "", *each) for each in [(0.9, True), (0.9, False), (0.3, True), (None, False)]
    ]
    assert calibration(judged)[0] == pytest.approx(2 / 3 * 0.4 + 1 / 3 * 0.7)


@given(st.text(min_size=3), st.booleans())
def test_views_keep_text_as_text(text, by_token):
    record = {"tokens": list(text)} if by_token else {"text": text}
    record["mentions"] = [
        {"start": 1, "end": 3, "text": text[1:3], "labels": [MARKUP + "\x1b"], "scores": [0.5]}
    ]
    page = Page(fgt_jax.highlight(record)._repr_html_())
    assert [tag for tag, _ in page.tags] == ["div", "p", "mark", "small"]
    assert "".join(page.texts).replace(f" {MARKUP}\x1b", "") == (" ".join(text) if by_token else text)
    assert not set(format_record(record, colour=False)) & set("\x1b\x9b\r\b\a")


def test_a_pipe_gets_json_and_the_view_lists_the_mentions(fgt, bundled):
    assert json.loads(fgt("predict", f"--text={TEXT}").stdout) == bundled(TEXT)
    assert json.loads(fgt("predict", "--text=").stdout) == {"text": "", "mentions": []}
    first, *rest = fgt("predict", f"--text={TEXT}", "--view", "--depth=1").stdout.splitlines()
    assert (first, [line.split()[-2] for line in rest]) == (TEXT, ["/person", "/location"])


def test_a_terminal_gets_colour(fgt, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "mOslo\x1b[0m" in fgt("predict", f"--text={TEXT}").stdout
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in fgt("predict", f"--text={TEXT}").stdout


def test_standard_input_and_files_of_plain_text(fgt, tmp_path):
    (tmp_path / "a.txt").write_text(TEXT)
    (tmp_path / "b.csv").write_text(f"id;text\n1;{TEXT}\n")
    outputs = [fgt("predict", f"--input={tmp_path / name}").stdout for name in ("a.txt", "b.csv")]
    outputs.append(
        subprocess.check_output([sys.executable, "-m", "fgt_jax", "predict"], input=TEXT, text=True)
    )
    for record in map(json.loads, outputs):
        assert [each["text"] for each in record["mentions"]] == ["Barack Obama", "Oslo"]


@pytest.mark.parametrize(
    "text",
    [
        "We sang O Canada",
        "He took the E-Class to B-Town",
        "I-95 is shut\nTake I-80 now",
        "Barack Obama\nAngela Merkel\nKaren O",
    ],
)
def test_short_prose_is_not_taken_for_columns_of_tags(text, tmp_path):
    (tmp_path / "a.txt").write_text(text, "utf-8")
    assert [each["text"] for each in fgt_jax.read(tmp_path / "a.txt")] == [text]
