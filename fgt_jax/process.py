"""Settings for processes that are wholly ours: the command and its workers."""

import atexit
import gc


def spare_the_collector() -> None:
    # Records hold no cycles, and at the default rate the collector takes a third of a large job.
    gc.set_threshold(200_000, 50, 100)
    atexit.register(gc.freeze)  # Its last sweep over JAX's modules takes longer than a small job.
