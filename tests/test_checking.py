import json

import fgt_jax


def record(text, *labels):
    return {"text": text, "spans": [[0, len(text), list(labels)]]}


def test_counts_faults_and_warnings(fgt, jsonl):
    train = jsonl(
        [record("Oslo", "/place/city"), {"text": 1}, record("Oslo", "/team"), record("Bo", "/Teams"), 5],
        "train.jsonl",
    )
    test = jsonl([record("Rome", "/place"), record("Bo", "/Teams")], "test.jsonl")
    done = fgt("check", f"--input={train},{test}", "--json")
    found = json.loads(done.stdout)
    assert done.returncode == 1
    assert list(found["files"].values()) == [{"records": 3, "mentions": 3}, {"records": 2, "mentions": 2}]
    assert found["types"]["/place"] == {"level": 1, "mentions": 2}
    assert [fault.split(": ")[0] for fault in found["faults"]] == [f"{train}:2", f"{train}:5"]
    assert [warning["examples"] for warning in found["warnings"]] == [
        [f"{train}:3: 'Oslo' is ['/team'], and ['/place', '/place/city'] at {train}:1"],
        ["'/Teams' and '/team'"],
        [f"{train}:4 and {test}:2"],
    ]


def test_the_report_shows_the_tree_and_no_control_character(fgt, jsonl):
    done = fgt("check", f"--input={jsonl([record('a', '/p/q', chr(27) + '[2J')])}")
    assert done.returncode == 0
    assert "\n  /p/q " in done.stdout
    assert "\x1b" not in done.stdout


def test_an_unreadable_file_does_not_hide_the_next(jsonl, tmp_path):
    (tmp_path / "a.csv").write_bytes(b"\xff")
    jsonl([record("a", "x")])
    found = fgt_jax.check(tmp_path)
    assert (len(found["faults"]), list(found["types"])) == (1, ["x"])
