"""The builders, on small imitations of the published files. Nothing but our own server is contacted."""

import gzip
import io
import json
import os
import pickle
import shutil
import socket
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import fgt_jax
from fgt_jax import FgtError

pytest.importorskip("array_record")
tfds = pytest.importorskip("tensorflow_datasets")
builders = pytest.importorskip("fgt_jax.corpus.builders")

SPLITS = ("train", "dev", "test")


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def rows(split, labels, count):
    return "".join(f"0\t2\tZoë {split}{n} sang .\t{labels}\tHEAD|Zoë TOPIC|3 \n" for n in range(count))


CORPUS = {
    **{f"corpus/Wiki/{split}.txt": rows(split, "/person /person/artist", 250) for split in SPLITS},
    **{f"corpus/OntoNotes/{split}.txt": rows(split, "/other /other/art", 2) for split in SPLITS},
    "corpus/Wiki/all.txt": "",
    "__MACOSX/corpus/Wiki/._train.txt": "",
}
FEW_NERD = {
    f"supervised/{split}.txt": "Zoë\tperson-artist/author\nNúñez\tperson-artist/author\nof\tO\n"
    f"Łódź\tlocation-GPE\n\n#\tO\n{split}\tO\n\n"
    for split in SPLITS
}
MULTICONER = {
    f"en_{split}.conll": f"\n# id {split}\tdomain=en\nzoë _ _ B-Artist\nnúñez _ _ I-Artist\ntook _ _ O\n"
    "aspirin _ _ B-Medication/Vaccine\n\n\n"
    for split in SPLITS
}


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if (content := self.server.files.get(self.path.rpartition("/")[2])) is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(content) + self.server.missing_bytes))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        """Keeps the tests' output clean."""


@pytest.fixture(autouse=True)
def mirror(tmp_path, monkeypatch):
    """A server that stands in for every publisher."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Mirror)
    server.address, server.asked, server.missing_bytes = f"http://127.0.0.1:{server.server_port}", [], 0
    server.files = {"corpus.zip": zipped(CORPUS), "supervised.zip": zipped(FEW_NERD)}
    server.files |= {name: text.encode() for name, text in MULTICONER.items()}
    for name, builder in builders.PUBLIC.items():
        address = f"{server.address}/{builder.DOWNLOAD.address.rpartition('/')[2]}"
        monkeypatch.setattr(builder, "DOWNLOAD", builder.DOWNLOAD._replace(address=address))
        monkeypatch.delenv(f"FGT_SOURCE_{name.upper()}", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path / "prepared"))
    monkeypatch.chdir(tmp_path)
    # Each of TFDS's ways to its bucket starts by asking for this path.
    monkeypatch.setattr(
        tfds.core.utils.gcs_utils, "gcs_path", lambda *_: pytest.fail("TFDS sought its bucket")
    )
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def left_behind(tmp_path):
    """What is in the TFDS folder, beside the empty folders that TFDS always makes."""
    return lambda: {path.name for path in tmp_path.glob("prepared/**/*")} - {"downloads", "extracted"}


def ids(data):
    return [record["tokens"][1] for record in fgt_jax.read(data)]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("figer", [("Zoë dev0", "/person", "/person/artist")]),
        ("ontonotes", [("Zoë dev0", "/other", "/other/art")]),
        ("few_nerd", [("Zoë Núñez", "/person/artist_author"), ("Łódź", "/location/GPE")]),
        ("multiconer2", [("zoë núñez", "/Person/Artist"), ("aspirin", "/Medical/Medication_Vaccine")]),
    ],
)
def test_a_public_set_is_downloaded_once_and_typed_with_paths(name, expected, mentions, mirror):
    assert mentions(f"tfds:{name}:dev[:1]") == expected
    asked = list(mirror.asked)
    assert mentions(f"tfds:{name}:dev[:1]") == expected
    assert mirror.asked == asked != []


def test_records_keep_their_order_and_slices_work(jsonl):
    train = [f"train{n}" for n in range(250)]
    assert ids("tfds:figer:train") == train
    assert ids("tfds:figer:train[:10%]") == train[:25]
    assert ids("tfds:figer:train[-2:]+test[1:2]") == [*train[-2:], "test1"]
    assert len(ids("tfds:figer:all")) == 750
    assert ids(f"tfds:figer:dev[:1], {jsonl([{'tokens': ['a', 'b']}])}") == ["dev0", "b"]


def test_researchers_can_use_tfds_itself():
    splits = tfds.data_source("few_nerd")
    assert {name: len(source) for name, source in splits.items()} == dict.fromkeys(SPLITS, 2)
    first, second = splits["test"]
    assert [token.decode() for token in first["tokens"]] == ["Zoë", "Núñez", "of", "Łódź"]
    assert first["mentions"] == {"start": [0, 3], "end": [2, 4]}
    assert first["labels"] == {"mention": [0, 1], "type": [b"/person/artist_author", b"/location/GPE"]}
    assert json.loads(second["record"]) == {"tokens": ["#", "test"], "mentions": []}
    assert ids(splits["test"]) == ["Núñez", "test"]
    with pytest.raises(FgtError, match="Give one of them: train, dev, test"):
        ids(splits)


def test_a_variable_names_a_mirror(mirror, monkeypatch):
    assert ids("tfds:figer:test[:1]") == ["test0"]
    mirror.files["other.zip"] = zipped(CORPUS | {"corpus/Wiki/test.txt": rows("new", "/person", 1)})
    monkeypatch.setenv("FGT_SOURCE_FIGER", f"{mirror.address}/other.zip")
    assert ids("tfds:figer:test") == ["new0"]
    monkeypatch.setenv("FGT_SOURCE_FIGER", f"{mirror.address}/folder/")
    assert ids("tfds:figer:test[:1]") == ["test0"]
    assert mirror.asked == ["/corpus.zip", "/other.zip", "/folder/corpus.zip"]


@pytest.mark.parametrize("source", ["a/corpus.zip", "a", "b", "b/corpus/Wiki"])
def test_a_copy_needs_no_download(source, file, mirror):
    zipfile.ZipFile(io.BytesIO(file(zipped(CORPUS), "a/corpus.zip").read_bytes())).extractall("b")
    assert ids(tfds.data_source("figer", split="dev[:1]", builder_kwargs={"source": source})) == ["dev0"]
    assert mirror.asked == []


def test_a_changed_copy_is_prepared_again(file, mentions, monkeypatch):
    for name, text in MULTICONER.items():
        file(gzip.compress(text.encode()), f"copy/{name}.gz")
    monkeypatch.setenv("FGT_SOURCE_MULTICONER2", "copy")
    assert len(mentions("tfds:multiconer2:test")) == 2
    file(gzip.compress(b"tea _ _ B-Drink\n"), "copy/en_test.conll.gz")
    assert mentions("tfds:multiconer2:test") == [("tea", "/Product/Drink")]
    file(gzip.compress(b"tea _ _ B-Brew\n"), "copy/en_test.conll.gz")
    with pytest.raises(FgtError, match="'Brew' is not a type of multiconer2"):
        mentions("tfds:multiconer2:test")


def test_a_publishers_faulty_rows_are_counted(mirror, caplog):
    text = "7\t9\tToo short\t/person\t\n" + rows("train", "/person", 1)
    mirror.files["corpus.zip"] = zipped(CORPUS | {"corpus/Wiki/train.txt": text})
    assert ids("tfds:figer:train") == ["train0"]
    assert "Faulty records skipped: 1" in caplog.text


@pytest.mark.parametrize(
    ("content", "missing_bytes", "cause"),
    [
        (None, 0, "answered 404 Not Found. Set FGT_SOURCE_FIGER"),
        (zipped(CORPUS), 9, "the download failed .IncompleteRead"),
        (b"<html>We have moved.</html>", 0, "not a whole zip archive"),
        (zipped(FEW_NERD), 0, "it holds no Wiki/train.txt"),
        (zipped(CORPUS | {"old/Wiki/dev.txt": ""}), 0, "both corpus/Wiki/dev.txt and old/Wiki/dev.txt"),
        (zipped(CORPUS | {"corpus/Wiki/test.txt": "Gone."}), 0, "the split test has no sound records"),
    ],
    ids=["missing", "cut", "page", "other", "twice", "empty"],
)
def test_a_bad_download_leaves_nothing(content, missing_bytes, cause, mirror, left_behind):
    mirror.files["corpus.zip"], mirror.missing_bytes = content, missing_bytes
    with pytest.raises(FgtError, match=f"^tfds:figer:dev: .*{cause}"):
        ids("tfds:figer:dev")
    assert left_behind() == set()
    mirror.files["corpus.zip"], mirror.missing_bytes = zipped(CORPUS), 0
    assert len(ids("tfds:figer:dev")) == 250


def test_a_server_that_is_down_or_silent(monkeypatch, left_behind):
    monkeypatch.setattr(builders.fetching, "_PATIENCE", 0.1)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        monkeypatch.setenv("FGT_SOURCE_FIGER", f"http://127.0.0.1:{port.getsockname()[1]}")
        with pytest.raises(FgtError, match=r"failed .*Connection refused\)\. Set"):
            ids("tfds:figer:dev")
        port.listen()
        with pytest.raises(FgtError, match=r"failed \(timed out\)"):
            ids("tfds:figer:dev")
    assert left_behind() == set()


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("tfds:", "no data set ''"),
        ("tfds:mnist:train", "no data set 'mnist'.*figer, ontonotes, few_nerd, multiconer2"),
        ("tfds:figer", "the split is missing.*train, dev, test"),
        ("tfds:figer:validation", "no split 'validation'.*train, dev, test"),
        ("tfds:figer:train+tst[:5]", "no split"),
        ("tfds:figer:train[a:b]", "not a slice"),
        ("tfds:figer:train[:200%]", "not a slice"),
        ("tfds:figer:all[:5]", "not a slice"),
    ],
)
def test_a_wrong_name_is_refused_before_any_download(spec, cause, mirror, left_behind):
    with pytest.raises(FgtError, match=cause):
        ids(spec)
    assert (mirror.asked, left_behind()) == ([], set())


@pytest.mark.parametrize(
    ("split", "cause"),
    [("dev[:5]", "within the split"), ("dev[1:1]", "no records"), ("dev[2:1]", "no records")],
)
def test_a_slice_must_have_records(split, cause):
    with pytest.raises(FgtError, match=cause):
        ids(f"tfds:ontonotes:{split}")


@pytest.mark.parametrize("split", ["dev[5:2]", "dev[3:2]", "dev[20%:10%]", "test+dev[5:2]"])
def test_a_slice_may_not_run_backwards(split):
    with pytest.raises(FgtError, match="no records"):
        ids(f"tfds:figer:{split}")


def test_settings_that_would_lose_data_or_leave_the_machine_are_refused(mirror):
    with pytest.raises(FgtError, match="cannot be prepared as parquet"):
        builders.Figer(file_format="parquet")
    with pytest.raises(FgtError, match="must be on this machine"):
        builders.Figer(data_dir=mirror.address)
    with pytest.raises(FgtError, match="nowhere: no such file or folder"):
        builders.Figer(source="nowhere")


@pytest.mark.parametrize("name", ["*-dev.array_record*", "dataset_info.json"])
@pytest.mark.parametrize("damage", [os.remove, lambda path: os.truncate(path, 50)], ids=["gone", "cut"])
def test_damage_to_prepared_data_is_named(name, damage, tmp_path):
    assert len(ids("tfds:figer:dev")) == 250
    damage(*tmp_path.glob(f"prepared/figer/1.0.0/{name}"))
    with pytest.raises(FgtError, match=r"figer/1.0.0: the prepared data is damaged.*Delete"):
        ids("tfds:figer:dev")


def test_two_may_prepare_at_once(monkeypatch):
    first, second = builders.FewNerd(), builders.FewNerd()
    splits = second._splits
    monkeypatch.setattr(second, "_splits", lambda scratch: first.download_and_prepare() or splits(scratch))
    second.download_and_prepare()
    assert ids(second.as_data_source("dev")) == ids(first.as_data_source("dev")) == ["Núñez", "dev"]


def test_own_records_come_back_whole(jsonl):
    records = [
        {
            "text": "Zoë\nsang.",
            "id": [3],
            "mentions": [{"start": 0, "end": 3, "labels": ["/a", "b"], "x": 1}],
        },
        {"tokens": ["", "\0"], "mentions": [{"start": 0, "end": 1}]},
        {"tokens": [], "mentions": []},
        {"text": ""},
    ]
    assert list(fgt_jax.read(f"tfds:{jsonl(records)}:train")) == records


def test_a_folder_has_a_split_for_each_name(file):
    for name in ("train-2.conll", "train-1.conll", "Test/a.conll", "trainer.conll", "types.txt"):
        file(f"in O\n{name} B-PER\n", f"mine/{name}")
    assert ids("tfds:mine:train") == ["train-1.conll", "train-2.conll"]
    assert ids(tfds.data_source("entity_files", split="test", builder_kwargs={"files": "mine"})) == [
        "Test/a.conll"
    ]
    with pytest.raises(FgtError, match=r"no split 'dev'.*train, test"):
        ids("tfds:mine:dev")
    with pytest.raises(FgtError, match="no file is named after a split"):
        ids("tfds:mine/Test:train")


def test_changed_files_or_options_never_give_stale_data(file, mentions):
    path = file("Zoë B-PER\n", "mine/train.conll")
    before = path.stat()
    assert mentions("tfds:mine:train") == [("Zoë", "PER")]
    file("Zoë B-LOC\n", "mine/train.conll")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert mentions("tfds:mine:train") == [("Zoë", "LOC")]
    assert mentions("tfds:mine:train", encoding="cp1252") == [("ZoÃ«", "LOC")]
    assert mentions("tfds:mine:train", type_map={"LOC": "PER", "PER": "ORG"}) == [("Zoë", "PER")]
    file("Al B-PER\n", "mine/train2.conll")
    assert mentions("tfds:mine:train") == [("Zoë", "LOC"), ("Al", "PER")]


def test_a_file_that_changes_while_it_is_prepared_is_refused(file, left_behind):
    builder = builders.EntityFiles(files={"train": file("Zoë B-PER\n")})
    assert pickle.loads(pickle.dumps(builder)).data_dir == builder.data_dir
    file("Zoë B-LOC\n")
    with pytest.raises(FgtError, match="changed while it was read"):
        builder.download_and_prepare()
    assert left_behind() == set()


def test_faults_in_own_files_name_their_line(jsonl, left_behind):
    path = jsonl([{"tokens": ["a", "b"]}, {"text": "a", "mentions": [{"start": 0, "end": 5}]}])
    with pytest.raises(FgtError, match=r"data.jsonl:2: the span 0 to 5"):
        ids(f"tfds:{path}:train")
    assert left_behind() == set()
    assert len(list(fgt_jax.read(f"tfds:{path}:train", skip_faulty=True))) == 1
    with pytest.raises(FgtError, match="cannot name a split 'all'"):
        builders.EntityFiles(files={"all": path})
    with pytest.raises(FgtError, match="needs files"):
        tfds.data_source("entity_files")


def test_commands_give_what_they_give_for_the_files(fgt, sample, model_folder):
    shutil.copytree(sample, "mine")
    for *command, flag in (
        ["convert", "--input"],
        ["predict", f"--model={model_folder}", "--input"],
        ["evaluate", f"--model={model_folder}", "--json", "--data"],
        ["split", "--train=a.jsonl", "--test=b.jsonl", "--input"],
    ):
        done = fgt(*command, f"{flag}=tfds:mine:train")
        assert (done.returncode, done.stdout) == (0, fgt(*command, f"{flag}=mine/train.jsonl").stdout)
    report = json.loads(fgt("check", "--input=tfds:mine:test,tfds:few_nerd:dev", "--json").stdout)
    assert report["files"]["tfds:few_nerd:dev"] == {"records": 2, "mentions": 2}
    refused = fgt("split", "--input=tfds:mine:train", "--train=mine/train.jsonl", "--test=b.jsonl")
    assert "would overwrite a file of --input" in refused.stderr


def test_training_and_labelling_read_tfds(fgt, file, sample):
    flags = f"--train=tfds:{sample}:train", f"--dev=tfds:{sample}:test", "--config.epochs=1"
    assert fgt("train", *flags, "--model=model").returncode == 0
    assert "/art/film" in fgt_jax.EntityTyper.load("model").types
    seeds = file("type,name\n/person,Zoë Núñez\n", "seeds.csv")
    done = fgt("label", "--corpus=tfds:few_nerd:dev", f"--seeds={seeds}")
    assert json.loads(done.stdout)["mentions"][0]["labels"] == ["/person"]


def test_a_fresh_process_prints_only_records_and_loads_no_tensorflow_or_cloud_client(python, mirror):
    script = (
        "import sys; from fgt_jax.cli.main import main; main(['convert', '--input=tfds:few_nerd:dev']); "
        "assert not {'tensorflow', 'gcsfs', 'google.auth'} & set(sys.modules)"
    )
    lines = python("-c", script, FGT_SOURCE_FEW_NERD=mirror.address).splitlines()
    assert [json.loads(line)["tokens"][0] for line in lines] == ["Zoë", "#"]
