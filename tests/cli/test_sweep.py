import json

import pytest

import fgt_jax
from fgt_jax.experiments import Lab, Split, Trial
from fgt_jax.experiments.trial import job_for


@pytest.fixture
def sweep(fgt, sample, tmp_path):
    data = f"--train={sample}/train.jsonl", f"--dev={sample}/test.jsonl", f"--output={tmp_path}/sweep"
    return lambda *flags: fgt("sweep", *data, "--config.epochs=2", *flags)


def test_a_sweep_ranks_on_dev_tests_the_winner_and_resumes(sweep, sample, tmp_path):
    flags = "--vary=dim=1,16", "--seeds=2", f"--test={sample}/train.jsonl"
    best, worst = json.loads(sweep(*flags, "--workers=2", "--json").stdout)
    assert (best["settings"], worst["settings"]) == ({"dim": 16}, {"dim": 1})
    assert best["dev_micro_f1"] == pytest.approx(
        fgt_jax.evaluate(sample / "test.jsonl", best["models"])["micro_f1"]
    )
    assert best["test_micro_f1"] == fgt_jax.evaluate(sample / "train.jsonl", best["models"])["micro_f1"]
    assert "test_micro_f1" not in worst

    curves = sorted(tmp_path.glob("sweep/runs/*/events.*"))
    assert len(curves) == 4
    assert sweep(*flags).stdout.splitlines()[1].startswith("default dim=16")
    assert sorted(tmp_path.glob("sweep/runs/*/events.*")) == curves


def test_each_config_is_tested_against_the_first(sweep, sample, tmp_path):
    (tmp_path / "thin.py").write_text("def get_config():\n    return {'dim': 1}")
    flags = f"--configs={tmp_path}/thin.py,default", "--seeds=1", f"--test={sample}/train.jsonl", "--json"
    best, first = json.loads(sweep(*flags).stdout)
    assert "against_first" not in first
    assert (
        best["against_first"]
        == fgt_jax.compare(sample / "train.jsonl", best["models"], first["models"])["micro_f1"]
    )
    assert best["against_first"]["p_value"] < 0.01


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--vary=dims=1,2", "Did you mean config.dim"),
        ("--vary=dim=8,many", "--vary=dim=8,many"),
        ("--vary=dropout=0.1,2", "below 1"),
        ("--vary=seed=1,2", "give --seeds"),
        ("--configs=default,wasabi", "no such config"),
    ],
)
def test_a_bad_grid_is_refused_before_any_work(sweep, tmp_path, flag, message):
    assert message in sweep(flag).stderr
    assert not (tmp_path / "sweep").exists()


def test_a_run_is_known_by_its_data_its_settings_and_the_users_code(tmp_path):
    lab, config = Lab(tmp_path, [0]), tmp_path / "mine.py"

    def folder(text="a", factor=1, **changes):
        config.write_text(f"def get_config():\n    return dict(loss=lambda s, p: {factor} * s.sum())")
        fold = Split(*[lab.keep([{"text": text, "mentions": []}])] * 3)
        return job_for(Trial(str(config), (fold,), changes), fold, tmp_path, False).folder

    assert folder() == folder(dim=64)
    assert len({folder(), folder(text="b"), folder(factor=2), folder(dim=8)}) == 4
