"""Settings for processes that are wholly ours: the command and its workers."""

import atexit
import ctypes
import gc
import sys

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD = -1, -2, -3  # glibc's numbers for them.


def tune_process() -> None:
    # Records hold no cycles, and at the default rate the collector takes a third of a large job.
    gc.set_threshold(200_000, 50, 100)
    atexit.register(gc.freeze)  # Its last sweep over JAX's modules takes longer than a small job.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        # Arrays of a few megabytes come and go, and fresh pages cost more than filling them.
        for setting, megabytes in ((_TRIM_THRESHOLD, 128), (_TOP_PAD, 64), (_MMAP_THRESHOLD, 32)):
            mallopt(setting, megabytes << 20)
