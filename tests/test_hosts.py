"""Real processes, joined over loopback."""

import json
import os
import runpy
import subprocess
import time
from pathlib import Path

import pytest

import fgt_jax
from fgt_jax import folders

LAUNCH = Path(__file__).parent.parent / "launch"
_start = runpy.run_path(str(LAUNCH / "local.py"))["start"]


@pytest.fixture
def start():
    started = []

    def run(*arguments):
        started.extend(_start(list(map(str, arguments)), 2, stderr=subprocess.PIPE, text=True))
        return started[-2:]

    yield run
    for process in started:
        with process:
            process.kill()


def finish(processes):
    logs = [each.communicate(timeout=120)[1] for each in processes]
    assert [each.returncode for each in processes] == [0, 0], logs
    return logs


def lines(folder):
    return b"".join(file.read_bytes() for file in sorted(folder.glob("[0-9]*.jsonl")))


def test_a_killed_peer_is_named_and_the_job_resumes_to_one_devices_model(
    start, planted, jsonl, tmp_path, same_model
):
    file, config = jsonl(planted(14_000, 0, noise=0.3)), {"epochs": 4, "dim": 8, "finder": "none"}
    command = ["train", f"--train={file}", f"--model={tmp_path / 'model'}"]
    command += [f"--config.{key}={value}" for key, value in config.items()]
    first, second = start(*command, "--config.checkpoint_seconds=0")
    while first.poll() is None and not (tmp_path / "model/fgt-progress/main.json").exists():
        time.sleep(0.01)
    second.kill()
    assert "fgt: Another process of this job has stopped" in first.communicate(timeout=60)[1]
    assert first.returncode == 1
    assert "Resuming pass 1" in finish(start(*command))[0]
    resumed, alone = fgt_jax.EntityTyper.load(tmp_path / "model"), fgt_jax.train(file, config=config)
    same_model(resumed, alone, atol=1e-6)


@pytest.fixture
def corpus(tmp_path):
    (folder := tmp_path / "corpus").mkdir()
    texts = ["Ada Lovelace wrote. Later Lovelace left. Bush spoke.", "It was a bush by a bush. " * 9]
    for number, text in enumerate([*texts, "We met [[Alan Turing|Turing]] and Ada Lovelace in [[Paris]]."]):
        (folder / f"{number}.txt").write_text(text)
    (tmp_path / "seeds.csv").write_text(
        "name,type\nAda Lovelace,/writer\nBush,/leader\nAlan Turing,/writer\n"
    )
    return folder


def test_processes_share_the_files_to_type_and_a_rerun_skips_the_finished(start, fgt, corpus, tmp_path):
    command = "predict", f"--input={corpus}", f"--output_dir={(out := corpus / 'out')}"
    finish(start(*command))
    whole = "predict", f"--input={corpus}/*.txt"
    assert lines(out).decode() == fgt(*whole).stdout

    first, second, third = sorted(out.iterdir())
    first.write_bytes(b"kept\n")
    second.rename(out / f".draft-00-{second.name}")
    (corpus / "2.txt").write_text("Rome fell.")
    assert fgt(*command).returncode == 0
    assert (first.read_bytes(), second.exists(), third.exists()) == (b"kept\n", True, False)
    assert len(list(out.iterdir())) == 3
    assert json.loads(lines(out).splitlines()[2])["text"] == "Rome fell."
    fgt(*command, "--depth=1")
    assert lines(out).decode() == fgt(*whole, "--depth=1").stdout
    with folders.claim(out):
        assert "another run is writing" in fgt(*command).stderr

    (out / "notes.txt").touch()
    assert "notes.txt: this file is not from these inputs" in fgt(*command).stderr


def test_processes_label_their_files_by_the_counts_of_all(start, fgt, corpus, tmp_path, caplog):
    command = "label", f"--corpus={corpus}", f"--seeds={tmp_path / 'seeds.csv'}"
    finish(start(*command, f"--output_dir={tmp_path / 'out'}"))
    whole = fgt(*command).stdout
    assert lines(tmp_path / "out").decode() == whole
    assert "Lovelace" in whole and "/leader" not in whole  # Only the second file shows what "Bush" means.
    assert "in 3 documents" in fgt(*command, f"--output_dir={tmp_path / 'out'}").stderr
    assert "Skipped 3 of 3 files" in caplog.text


def test_a_wiki_is_labelled_alike_by_file(fgt, corpus, tmp_path):
    (corpus / "Paris.wiki").write_text("#REDIRECT [[Paris (city)]]")
    (table := tmp_path / "entities.csv").write_text("title,types\nAlan Turing,/person\nParis (city),/city\n")
    command = "label", f"--corpus={corpus}", f"--entities={table}"
    assert fgt(*command, f"--output_dir={tmp_path / 'out'}").returncode == 0
    assert lines(tmp_path / "out").decode() == (whole := fgt(*command).stdout)
    assert '"source":"link"' in next(line for line in whole.splitlines() if "/city" in line)


def test_distributed_alone_says_what_is_missing(fgt, monkeypatch):
    assert "--distributed needs --output_dir" in fgt("predict", "--text=a", "--distributed").stderr
    monkeypatch.setenv("FGT_PROCESS", "first")
    assert "as in 0/4" in fgt("train", "--train=a", "--model=b", "--distributed").stderr


@pytest.mark.parametrize(("script", "place"), [("slurm.sh", []), ("tpu.sh", ["slice", "zone"])])
def test_the_cluster_scripts_pass_each_argument_on_whole(script, place, tmp_path):
    stand_ins = {"srun": 'shift 2; printf "%s\\n" "$@"', "python3": 'shift 2; printf "%s\\n" "$@"'}
    stand_ins["gcloud"] = 'last=${*: -1}; bash -c "${last#--command=}"'
    for name, body in stand_ins.items():
        (tmp_path / name).write_text(f"#!/bin/bash\n{body}\n")
        (tmp_path / name).chmod(0o755)
    arguments, path = ["train", "--train=it's $(a) *.csv"], {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    printed = subprocess.check_output([LAUNCH / script, *place, *arguments], env=os.environ | path, text=True)
    assert printed.splitlines() == [*arguments, "--distributed"]
