"""`distill`: a slow, accurate model labels mentions, and a fast one learns from them."""

import logging
import secrets
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import numpy as np
from tqdm.auto import tqdm

import fgt_jax
from fgt_jax import checkpoint
from fgt_jax.config import STUDENT, settings_of
from fgt_jax.corpus import Corpus, Data, Record, in_batches, read
from fgt_jax.corpus.formats.jsonl import encode_jsonl
from fgt_jax.corpus.overwriting import refuse_overwrite
from fgt_jax.errors import FgtError
from fgt_jax.files import PathLike, write_whole
from fgt_jax.folders import locate
from fgt_jax.inference.typer import EntityTyper
from fgt_jax.training.overlap import Overlap
from fgt_jax.training.parts import MOST_SHARES
from fgt_jax.training.sources import Sources, check_sources
from fgt_jax.training.starting import settle

logger = logging.getLogger(__name__)


def distill(
    teacher: EntityTyper | PathLike,
    unlabelled: Data,
    train: Data | None = None,
    dev: Data | None = None,
    *,
    exclude: Data | None = None,
    weight: float = 0.5,
    labelled: PathLike | None = None,
    also: Sources = (),
    **options: Any,
) -> EntityTyper:
    """Train a typer on a teacher's labels, beside any gold ones.

    Args:
        teacher: any model, or its folder.
        unlabelled: records whose mentions are marked. Any types that they have are ignored.
        exclude: test data. Unlabelled records that share text with it, or with `dev`, are left out.
        weight: that of the teacher's labels, where `train` has 1.
        labelled: a JSON Lines file to keep the teacher's labels in, for `train(also=...)`.
        train, dev, also, options: as for `fgt_jax.train`. A config changes `config.STUDENT`.
    """
    # The teacher may take hours, so what can be checked comes first.
    options["config"] = ({} if options.get("start") else STUDENT) | settings_of(options.get("config"))
    options["start"] = settle(options["config"], options.get("start"))[1]
    also = check_sources([(unlabelled, weight), *also])[1:]
    _check_places(labelled, options.get("model"), teacher)
    inputs = {"unlabelled": unlabelled, "train": train, "dev": dev, "exclude": exclude}
    refuse_overwrite({"labelled": labelled}, inputs | {"also": [read(data) for data, _ in also]})
    train, dev = (None if each is None else list(read(each).records("labels")) for each in (train, dev))
    banned = Overlap(record for each in (dev, exclude) if each is not None for record in read(each))
    teacher = teacher if isinstance(teacher, EntityTyper) else EntityTyper.load(teacher, options["config"])
    options["taxonomy"] = options.get("taxonomy") or teacher.model.taxonomy

    file = Path(labelled or Path(tempfile.gettempdir(), f"fgt-taught-{secrets.token_hex(8)}.jsonl"))
    with write_whole(file) as stream:
        _label(teacher, read(unlabelled).records("spans"), banned, stream)
    try:
        main, further = (file, also) if train is None else (train, [(file, weight), *also])
        student = fgt_jax.train(main, dev, also=further, **options)
    except BaseException:
        logger.warning("The teacher's labels are kept in %s, for `fgt train --also`", file)
        raise
    if not labelled:
        file.unlink()
    return student


def _check_places(labelled: PathLike | None, model: PathLike | None, teacher: Any) -> None:
    folder = None if model is None else checkpoint.check_destination(model)
    if not isinstance(teacher, EntityTyper) and folder == locate(teacher):
        raise FgtError(f"{model}: the student would overwrite the teacher. Name another folder.")
    if labelled is not None and (str(labelled) == "-" or folder in locate(labelled).parents):
        raise FgtError(
            f"{labelled}: the teacher's labels need a file of their own, outside the model's folder."
        )


def _label(teacher: EntityTyper, records: Iterable[Record], banned: Overlap, stream: IO[bytes]) -> None:
    count, left_out, tree = 0, 0, teacher.model.taxonomy
    with tqdm(desc="Teaching", unit=" mentions", unit_scale=True, disable=None, delay=1) as bar:
        for batch in in_batches(record for record in records if record["mentions"]):
            kept = banned.others(batch)
            own = teacher.scorer.shares(Corpus.from_records(kept))
            mentions = [mention for record in kept for mention in record["mentions"]]
            for mention, shares in zip(mentions, own, strict=True):
                best = np.argsort(-shares)[:MOST_SHARES]
                mention["labels"] = list(tree.path(tree.names[best[0]]))
                mention["shares"] = {
                    tree.names[n]: round(float(shares[n]), 3) for n in best if shares[n] > 0.004
                }
                for key in ("scores", "entity"):  # With an entity, training would hide the name.
                    mention.pop(key, None)
            stream.write(encode_jsonl(kept))
            count, left_out = count + len(mentions), left_out + len(batch) - len(kept)
            bar.update(len(mentions))
    if left_out:
        logger.info("Left out %d records that share text with the dev or excluded data", left_out)
    if not count:
        raise FgtError("The unlabelled data has no mention for the teacher. Mark some, as `fgt label` does.")
