import atexit
import inspect
import json
import os
import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from string import ascii_lowercase

import jax
import numpy as np
import pytest
from beartype import beartype
from hypothesis import HealthCheck, settings
from jaxtyping import jaxtyped

import fgt_jax
from fgt_jax import core
from fgt_jax.cli.main import main
from fgt_jax.manifest import take_apart

# Most of a test's time goes on compiling what another test, or its subprocess, has compiled already.
if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
    _compiled = tempfile.TemporaryDirectory()
    atexit.register(_compiled.cleanup)
    os.environ["JAX_COMPILATION_CACHE_DIR"] = _compiled.name
# Their steps are few and small, so quick compiling beats quick code.
os.environ["XLA_FLAGS"] = "--xla_backend_optimization_level=0 --xla_cpu_parallel_codegen_split_count=1"
os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"
jax.config.update("jax_compilation_cache_dir", os.environ["JAX_COMPILATION_CACHE_DIR"])
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
jax.config.update("jax_num_cpu_devices", 2)
jax.config.update("jax_default_device", jax.devices()[0])  # Training takes both where a test unsets this.
jax.config.update("jax_numpy_rank_promotion", "raise")
settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

# Checks the core's shapes on every call. jaxtyping's import hook, which would, fails on Python 3.15.
for name, function in inspect.getmembers(core, inspect.isfunction):
    for module in (core, inspect.getmodule(function)):
        setattr(module, name, jaxtyped(function, typechecker=beartype))

SAMPLE = Path(fgt_jax.__file__).parent / "sample"


@pytest.fixture(scope="session")
def sample():
    return SAMPLE


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained") / "model"
    fgt_jax.train(SAMPLE / "train.jsonl", model=folder)
    return folder


@pytest.fixture(scope="session")
def typer(model_folder):
    return fgt_jax.EntityTyper.load(model_folder)


@pytest.fixture(scope="session")
def bundled():
    return fgt_jax.EntityTyper.load()


@pytest.fixture(scope="session")
def planted():
    """Makes records in which the word after a random name gives its type."""
    cues = {
        "sang": "/person/singer",
        "ran": "/person/runner",
        "slept": "/person",
        "flooded": "/place/town/port",
    }

    def make(count, seed, noise=0.0):
        random, words = np.random.default_rng(seed), list(cues)
        for _ in range(count):
            cue = words[random.integers(4)]
            label = cues[words[random.integers(4)] if random.random() < noise else cue]
            name, other = ("".join(random.choice(list("abcdefgh"), 6)) for _ in range(2))
            yield {"tokens": [name, cue, other], "mentions": [{"start": 0, "end": 1, "labels": [label]}]}

    return make


@pytest.fixture(scope="session")
def same_model():
    """Asserts that two typers have the same weights, bit for bit unless a tolerance is given."""

    def check(first, second, atol=0):
        ours, other = (take_apart(each.model) for each in (first, second))
        jax.tree.map(partial(np.testing.assert_allclose, rtol=0, atol=atol), ours[1], other[1])
        assert ours[0].scale == other[0].scale
        assert ours[0].threshold == pytest.approx(other[0].threshold, rel=0, abs=100 * atol)

    return check


@pytest.fixture
def fgt(capsysbinary):
    """Runs the command in this process."""

    def run(*arguments):
        status = main(list(map(str, arguments)))
        out, err = (stream.decode() for stream in capsysbinary.readouterr())
        return subprocess.CompletedProcess(arguments, status, out, err)

    return run


@pytest.fixture(scope="session")
def python():
    """Runs a fresh interpreter, and returns what it printed."""

    def run(*arguments, cwd=None, **variables):
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=cwd, env=os.environ | variables, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def jsonl(tmp_path):
    """Writes values to a JSON Lines file."""

    def write(values, name="data.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(value) + "\n" for value in values), encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture(scope="session", autouse=True)
def _own_cache_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("FGT_CACHE", os.path.join(os.environ["XDG_CACHE_HOME"], "fgt-jax"))  # noqa: PTH118
        yield


@pytest.fixture(scope="session")
def parser():
    pytest.importorskip("en_core_web_sm", reason="needs spaCy's pipeline en_core_web_sm")
    return "en_core_web_sm"


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """A folder with a BERT of random weights, whose pieces are letters and the sample's words."""
    safetensors = pytest.importorskip("safetensors.numpy", reason="needs the extra encoder")
    folder, random = tmp_path_factory.mktemp("bert"), np.random.default_rng(0)
    words = sorted(set(re.findall("[a-z]{2,}", (SAMPLE / "train.jsonl").read_text("utf-8").lower())))
    letters = [*ascii_lowercase, *(f"##{letter}" for letter in ascii_lowercase)]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", ".", *letters, *words]
    (folder / "vocab.txt").write_text("\n".join(pieces) + "\n")
    (folder / "tokenizer_config.json").write_text("{}")
    sizes = {"hidden_size": 16, "intermediate_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2}
    sizes |= {"vocab_size": len(pieces), "max_position_embeddings": 64, "model_type": "bert"}
    (folder / "config.json").write_text(json.dumps(sizes))
    tables = {"word": len(pieces), "position": 64, "token_type": 2}
    arrays = {
        f"embeddings.{name}_embeddings.weight": random.normal(size=(rows, 16))
        for name, rows in tables.items()
    }
    parts = {
        f"attention.{name}": (16, 16) for name in ("self.query", "self.key", "self.value", "output.dense")
    }
    parts |= {"intermediate.dense": (8, 16), "output.dense": (16, 8)}
    parts |= {"attention.output.LayerNorm": (16,), "output.LayerNorm": (16,)}
    parts = {f"encoder.layer.{n}.{name}": parts[name] for n in (0, 1) for name in parts}
    for name, shape in (parts | {"embeddings.LayerNorm": (16,)}).items():
        arrays[f"{name}.weight"] = random.normal(0, 0.2, shape) + (len(shape) == 1)
        arrays[f"{name}.bias"] = np.zeros(shape[0])
    # Many published models are stored so.
    halved = {name: array.astype(jax.numpy.bfloat16) for name, array in arrays.items()}
    safetensors.save_file(halved, folder / "model.safetensors")
    return str(folder)


@pytest.fixture(scope="session")
def pretrained():
    """Opens a published encoder."""
    pytest.importorskip("flax", reason="needs the extra encoder")
    from fgt_jax.encoder import Encoder

    def fetch(name):
        try:
            return Encoder.pretrained(name)
        except fgt_jax.FgtError as error:
            if "did not give" not in str(error):
                raise
            pytest.skip(f"needs {name} from Hugging Face")

    return fetch
