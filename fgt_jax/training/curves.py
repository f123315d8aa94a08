"""Training curves in TensorBoard's format."""

import contextlib
from collections.abc import Callable, Iterator

from fgt_jax.errors import needing_extra
from fgt_jax.files import PathLike
from fgt_jax.folders import locate

Recorder = Callable[[str, float, int], object]  # Takes a curve's name, its value, and the pass.


@contextlib.contextmanager
def record_curves(logdir: PathLike | None) -> Iterator[Recorder]:
    if logdir is None:
        yield lambda *_: None
        return
    with needing_extra("plots"):
        from tensorboardX import SummaryWriter
    # With `purge_step`, TensorBoard hides the curves of an earlier run in this folder.
    with SummaryWriter(str(locate(logdir)), purge_step=0) as writer:
        yield writer.add_scalar
