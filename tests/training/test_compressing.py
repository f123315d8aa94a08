import numpy as np

import fgt_jax
from fgt_jax.corpus import Corpus
from fgt_jax.training.compressing import compress, row_energies


def test_fine_steps_keep_the_probabilities_and_few_rows_keep_the_types(typer, sample, tmp_path):
    records = list(fgt_jax.read(sample / "train.jsonl"))
    energies = row_energies(typer.model, [Corpus.from_records(records)])
    whole = fgt_jax.EntityTyper(compress(typer.model, energies, rows=10**6, dim=64, step=1e-4))
    np.testing.assert_allclose(
        whole.type_probabilities(records), typer.type_probabilities(records), atol=0.02
    )

    fgt_jax.EntityTyper(compress(typer.model, energies, rows=1500, dim=16, step=0.02)).save(tmp_path)
    small = fgt_jax.EntityTyper.load(tmp_path)
    assert (small.model.params.features.dtype, small.model.params.features.shape) == (np.int8, (1501, 16))
    assert fgt_jax.evaluate(records, small)["micro_f1"] > 0.9
