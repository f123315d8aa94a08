import math
import re

import jax
import numpy as np
import pytest

import fgt_jax
from fgt_jax.inference import compiled
from fgt_jax.training import devices, passes, step

QUICK = {"epochs": 2, "finder": "none"}
WAYS = {
    "default": {},
    "sampled": {"negatives": 4},
    "encoder": {"encoder.learning_rate": 0.003, "encoder.layers": 1, "loss": "maxent", "epochs": 1},
}

pytestmark = pytest.mark.skipif(jax.device_count() != 2, reason="needs two devices")


@pytest.fixture(scope="module", params=WAYS)
def trained(request, planted):
    """Typers from one device and from two, and each one's compiled function with its arguments."""
    config, typers, calls, compile_on = QUICK | WAYS[request.param], [], {}, devices.compile_on
    if request.param == "encoder":
        config["encoder.name"] = request.getfixturevalue("tiny_bert")

    def recorded(mesh, *arguments, **options):
        function = compile_on(mesh, *arguments, **options)

        def call(*given):
            calls[mesh.size] = function, jax.eval_shape(lambda: given)
            return function(*given)

        return call

    for device in (jax.devices()[0], None):
        with pytest.MonkeyPatch.context() as patch, jax.default_device(device):
            patch.setattr(devices, "compile_on", recorded)
            patch.setattr(passes, "_earlier", lambda *_: {})
            typers.append(fgt_jax.train(planted(600, 0, noise=0.3), config=config))
    return request.param, typers, calls


def test_two_devices_match_one(trained, same_model):
    way, typers, calls = trained
    assert calls.keys() == {1, 2}
    same_model(*typers, atol=1e-4 if way == "encoder" else 1e-6)


def test_the_sum_over_devices_for_many_types(planted, monkeypatch, same_model):
    alone = fgt_jax.train(planted(600, 0, noise=0.3), config=QUICK)
    monkeypatch.setattr(step, "_MOST_GATHERED_TYPES", 0)
    monkeypatch.setattr(passes, "_earlier", lambda *_: {})
    with jax.default_device(None):
        same_model(alone, fgt_jax.train(planted(600, 0, noise=0.3), config=QUICK), atol=1e-5)


@pytest.mark.parametrize("trained", ["default"], indirect=True)
def test_devices_exchange_the_bytes_that_the_docs_give(trained):
    function, arguments = trained[2][2]
    text = function.lower(*arguments).as_text()
    assert set(re.findall(r"stablehlo\.(all_\w+|collective_\w+|reduce_scatter)", text)) == {"all_gather"}
    shapes = re.findall(r"all_gather.* -> tensor<([\dx]+)x[fi](\d+)>", text)
    sent = sum(math.prod(map(int, shape.split("x"))) * max(int(bits) // 8, 1) for shape, bits in shapes)
    window, batch, slots, positives, dim, columns = 640, 128, 76, 3, 64, 7
    assert sent == window * (8 * slots + 4 * positives + 1) + batch * 4 * (2 * dim + columns + 1)


@pytest.mark.parametrize("platform", ["tpu", "cuda"])
def test_the_step_and_prediction_lower_for_accelerators(trained, platform):
    _, (typer, _), calls = trained
    with jax.default_device(None):
        for count, (function, arguments) in calls.items():
            exported = jax.export.export(function, platforms=[platform])(*arguments)
            assert (exported.platforms, exported.nr_devices) == ((platform,), count)
    model, ids = typer.model, np.zeros((76, 8), np.int32)
    for decoder in ("best_path", "several_paths"):
        arguments = model.params, None, ids[0], model.decoding, ids, ids.astype("f"), "paths", decoder
        exported = jax.export.export(compiled._COMPILED[1], platforms=[platform])(*arguments)
        assert (exported.platforms, exported.out_avals[0].shape[0]) == ((platform,), 8)
