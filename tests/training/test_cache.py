import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fgt_jax
from fgt_jax import FgtError, caching
from fgt_jax.corpus import Corpus
from fgt_jax.features import Extractor
from fgt_jax.training import devices, examples, fitting
from fgt_jax.training.parts import read_parts
from fgt_jax.training.windows import Windows

QUICK = {"epochs": 2, "finder": "none"}
WORDS = Extractor({"words": 1.0, "near": 0.5}, 1000, 0.5)


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("FGT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def made(monkeypatch):
    """The shards that are written."""
    files, write = [], examples.write_shard
    monkeypatch.setattr(
        examples, "write_shard", lambda file, *a, **k: files.append(file) or write(file, *a, **k)
    )
    return files


def gather(data, cache, extractor=WORDS, workers=1):
    found = examples.Examples(extractor, cache, is_training=True, is_tuned=False, workers=workers)
    found.add(read_parts(data, size=2000), "training")
    return found


def digest_of(data, extractor=WORDS, workers=1):
    with caching.use_cache() as cache:
        return gather(data, cache, extractor, workers).digest()


def test_any_mentions_come_back_with_their_own_features(planted):
    records = list(planted(100, 0))
    ids, values = WORDS(Corpus.from_records(records))

    @given(st.lists(st.tuples(st.integers(-1, 99), st.integers(1, 40))))
    def check(runs):
        numbers = np.array([n for start, size in runs for n in range(start, min(start + size, 100))], int)
        taken, is_real = found.take(numbers), numbers[:, None] >= 0
        assert np.array_equal(taken.ids, ids[numbers] * is_real)
        assert np.array_equal(taken.values, values[numbers] * is_real)

    with caching.use_cache() as cache:
        found = gather(records, cache)
        assert len(list(cache.shards.glob("*.shard"))) > 5
        check()


def test_a_sweep_reuses_the_features_and_gets_the_same_model(planted, jsonl, made, same_model):
    file = jsonl(planted(600, 0))
    first = fgt_jax.train(file, config=QUICK)
    assert len(made) == 1
    same_model(first, fgt_jax.train(file.rename(file.with_name("moved.jsonl")), config=QUICK))
    fgt_jax.train(file.with_name("moved.jsonl"), config=QUICK | {"seed": 1, "learning_rate": 0.1})
    assert len(made) == 1


def test_it_is_never_stale(planted, jsonl):
    file = jsonl(planted(600, 0))
    seen, facts = [digest_of(file), digest_of(fgt_jax.read(file, type_map="coarse"))], file.stat()
    seen += [digest_of(fgt_jax.read(file, type_map={"/person": name})) for name in "ab"]
    seen.append(digest_of(file, Extractor(WORDS.groups, 1000, 0.4)))
    file.write_bytes(b"sung".join(file.read_bytes().rsplit(b"sang", 1)))
    os.utime(file, ns=(facts.st_atime_ns, facts.st_mtime_ns))
    seen.append(digest_of(file))
    for length in (1, 2):  # Two functions of one name.
        seen.append(digest_of(file, Extractor({}, 1000, 0.5, own={"x": lambda _, m, __, n=length: m[0][:n]})))
    assert len(set(seen)) == len(seen)


def test_what_was_left_out_is_reported_from_the_cache_too(planted, jsonl, caplog, made):
    file = jsonl([*planted(5, 0), {"text": 3}])
    for _ in range(2):
        digest_of(fgt_jax.read(file, skip_faulty=True))
    assert (caplog.text.count("Faulty records skipped: 1"), len(made)) == (2, 1)
    with pytest.raises(FgtError, match=r"data.jsonl:6"):
        digest_of(file)


def test_a_part_may_have_no_records(planted, jsonl):
    file = jsonl([{"text": 3}] * 5000 + list(planted(20, 0)))
    assert digest_of(fgt_jax.read(file, skip_faulty=True)) == digest_of(planted(20, 0))


def test_mentions_that_swap_places_are_other_data():
    def record(*starts):
        return {"text": "a b c", "mentions": [{"start": n, "end": 5, "labels": ["t"]} for n in starts]}

    assert digest_of([record(0), record(2)]) != digest_of([record(2), record(0)])


def test_workers_make_what_one_process_does(planted, jsonl, root):
    file = jsonl(planted(900, 0))
    alone = digest_of(file)
    caching.trim(root, 0)
    assert digest_of(file, workers=2) == alone


def test_the_model_does_not_depend_on_how_data_is_cut_or_held(planted, jsonl, monkeypatch, same_model):
    records = list(planted(5000, 0))
    whole = fgt_jax.train(records, config={"epochs": 2})
    monkeypatch.setattr(fitting, "JOB_BYTES", 50_000)
    monkeypatch.setattr(devices, "room", lambda _: 0)
    file = jsonl(records)
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    same_model(whole, fgt_jax.train(file, config={"epochs": 2}))


def test_each_window_of_sorted_data_draws_on_all_of_it():
    mentions = type("Mentions", (), {"examples": type("Examples", (list,), {"slots": 1})(range(200_000))})
    windows = Windows(mentions, np.arange(200_000), 128, devices.make_mesh(128), np.random.default_rng(0))
    assert np.array_equal(np.unique(windows._numbers), np.arange(-1, 200_000))
    assert all(len(set(numbers // 20_000)) == 10 for numbers in windows._numbers[:-1])


def test_a_shard_that_was_cut_short_is_made_again(planted, jsonl, made):
    before = digest_of(file := jsonl(planted(20, 0)))
    made[0].write_bytes(made[0].read_bytes()[:-1])
    assert digest_of(file) == before
    assert len(made) == 2


def test_the_bound_removes_what_was_used_longest_ago(planted, root, made, monkeypatch):
    for seed in range(3):
        digest_of(planted(5, seed))
        os.utime(made[seed], (seed, seed))
    monkeypatch.setenv("FGT_CACHE_GB", str(2.5 * made[0].stat().st_size / 1e9))
    digest_of(planted(5, 1))
    assert sorted(root.rglob("*.*")) == sorted(made[1:])
    digest_of(planted(5, 3))
    assert sorted(root.rglob("*.*")) == sorted([made[1], made[3]])


def test_what_a_killed_run_made_outlasts_the_bound_until_a_run_ends(planted, made, monkeypatch):
    digest_of(planted(5, 0))
    monkeypatch.setenv("FGT_CACHE_GB", "0")
    digest_of(planted(5, 0))
    assert len(made) == 1
    assert not made[0].exists()


def test_clearing_spares_only_what_is_in_use(planted, root, fgt, made):
    digest_of(planted(5, 1))
    with caching.use_cache() as cache:
        found = gather(planted(3000, 0), cache)
        assert fgt("cache", "--clear").returncode == 0
        assert found.take(np.arange(3000)).values.any(axis=1).all()
        assert not made[0].exists()
    assert f"{root}\n  features       0.4 MB" in fgt("cache").stdout
    assert "features       0.0 MB" in fgt("cache", "--clear").stdout


def test_training_needs_no_writable_cache(planted, root, caplog):
    root.write_text("in the way")
    assert digest_of(planted(5, 0))
    assert "Set FGT_CACHE" in caplog.text


def test_a_bound_that_is_no_number(fgt, monkeypatch):
    monkeypatch.setenv("FGT_CACHE_GB", "5 GB")
    assert "Give a number of gigabytes" in fgt("cache").stderr
