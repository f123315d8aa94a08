"""The same seven mentions in every format, and saved in every way."""

import bz2
import gzip
import json
import lzma
import subprocess
import sys
from pathlib import Path

import pytest

import fgt_jax
from fgt_jax import FgtError
from fgt_jax.corpus import blocks

INPUTS = Path(__file__).parent / "inputs"
EXPECTED = json.loads((INPUTS / "expected.json").read_bytes())
SAME = sorted((INPUTS / "same").iterdir())
each_file = pytest.mark.parametrize("path", SAME, ids=lambda path: path.name)
each_text = pytest.mark.parametrize("path", [p for p in SAME if p.suffix != ".gz"], ids=lambda p: p.name)


def found(lines):
    mentions = (each for line in lines.splitlines() for each in json.loads(line)["mentions"])
    return [{"text": each["text"], "labels": each["labels"]} for each in mentions]


@each_file
def test_no_flag_is_needed(fgt, path):
    assert found(fgt("convert", f"--input={path}").stdout) == EXPECTED


@each_text
def test_however_it_was_saved(fgt, file, path):
    text = path.read_text("utf-8-sig")
    plain = text.encode()
    saved = [
        *(text.replace("\n", end).encode("utf-8-sig") for end in ("\r\n", "\r", "\r\r\n")),
        plain.rstrip(),
        b"\n\n" + plain + b"\n \n",
        *(module.compress(plain) for module in (gzip, bz2, lzma)),
    ]
    for content in saved:
        assert found(fgt("convert", f"--input={file(content, 'export')}").stdout) == EXPECTED
    wide = file(text.encode("utf-16"))
    assert "--encoding=utf-16" in fgt("convert", f"--input={wide}").stderr
    assert found(fgt("convert", f"--input={wide}", "--encoding=utf-16").stdout) == EXPECTED


@each_file
@pytest.mark.parametrize("to", ["jsonl", "conll", "csv", "parquet"])
def test_through_each_writer(fgt, path, to, tmp_path):
    fgt_jax.convert(path, tmp_path / f"out.{to}")
    assert found(fgt("convert", f"--input={tmp_path}/out.{to}").stdout) == EXPECTED


@pytest.mark.parametrize("path", sorted((INPUTS / "refuse").iterdir()), ids=lambda path: path.name)
def test_a_fault_gets_one_line_and_nothing_is_written(fgt, path, model_folder, tmp_path):
    for command in (
        ["convert", f"--input={path}"],
        ["convert", f"--input={path}", f"--output={tmp_path}/out.csv"],
        ["predict", f"--input={path}", f"--model={model_folder}"],
        ["train", f"--train={path}", f"--model={tmp_path}/model"],
        ["evaluate", f"--data={path}", f"--model={model_folder}"],
    ):
        done = fgt(*command)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
        assert f"{path}:2: " in done.stderr
        assert not any(tmp_path.iterdir())


def test_skipping_says_how_many(fgt, caplog):
    done = fgt("convert", f"--input={INPUTS}/refuse", "--skip_faulty")
    assert (done.returncode, caplog.messages) == (0, ["Faulty records skipped: 6"])


def test_standard_input_may_be_compressed():
    command = [sys.executable, "-m", "fgt_jax", "convert", "--input=-"]
    content = (INPUTS / "same" / "tokens.jsonl.gz").read_bytes()
    assert found(subprocess.run(command, input=content, capture_output=True).stdout) == EXPECTED


def test_a_folder_gives_its_files_in_order(file, tmp_path):
    for name in ("b/two.txt", "a.txt", "README.md", ".hidden", "~$book.xlsx"):
        file(name, name)
    assert [record["text"] for record in fgt_jax.read(tmp_path)] == ["a.txt", "b/two.txt"]


def test_plain_text_comes_back_unchanged(file):
    path = file("Zoë sang.\r\n\r\nIn Łódź. ")
    assert list(fgt_jax.read(path)) == [{"file": "data.txt", "text": "Zoë sang.\r\n\r\nIn Łódź. "}]
    assert list(fgt_jax.read(path, format="lines")) == [{"text": "Zoë sang."}, {"text": "In Łódź. "}]


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_a_damaged_archive(file, module):
    whole = module.compress(b"a\tO\n\n" * 999)
    for content in (whole[:-9], whole[:20] + bytes(9) + whole[29:]):
        with pytest.raises(FgtError, match=r"data.txt: the file is damaged or cut short"):
            list(fgt_jax.read(file(content)))


@pytest.mark.parametrize("line", [b"a\tO\n\n", b'{"text": "a", "mentions": [{"start": 0, "end": 1}]}\n\n'])
def test_a_wrong_encoding_is_placed(file, line):
    with pytest.raises(FgtError, match=r"data.txt:20001: the text is not UTF-8"):
        list(fgt_jax.read(file(line * 10_000 + line.replace(b"a", b"\xe9", 1))))


def test_an_empty_file(fgt, file, tmp_path, caplog):
    assert fgt("convert", f"--input={file('')}").stdout == ""
    assert caplog.messages == ["Files with nothing in them: 1"]
    assert "has no mention" in fgt("train", f"--train={file('')}", f"--model={tmp_path}/m").stderr


@pytest.mark.parametrize(
    "content", ['{"text": "' + "a" * 200_000, "a\tO\n" * 50_000], ids=["line", "sentence"]
)
def test_the_limit_on_size(file, monkeypatch, content):
    monkeypatch.setattr(blocks, "MOST_BYTES", 50_000)
    with pytest.raises(FgtError, match=r"data.txt:1: .*a record is longer than"):
        list(fgt_jax.read(file(content)))


@pytest.mark.parametrize("depth", [250, 100_000])
@pytest.mark.parametrize("around", ["{}", "[{}]"])
def test_the_limit_on_nesting(file, depth, around):
    record = '{"text": "a", "x": ' + "[" * depth + "]" * depth + "}"
    with pytest.raises(FgtError, match=r"data.txt:1: the record is nested more than 200"):
        list(fgt_jax.read(file(around.format(record))))
