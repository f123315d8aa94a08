"""Run a command as several processes on this machine, joined over loopback.

python launch/local.py --processes=2 -- train --train=FILES --model=DIR
"""

import os
import signal
import socket
import subprocess
import sys
import time

from absl import app, flags

_PATIENCE_SECONDS = 20.0  # After one fails. Those that it never joined would wait for minutes.
_PROCESSES = flags.DEFINE_integer("processes", 2, "How many to start.", lower_bound=1)
_GPUS = flags.DEFINE_bool("gpus", False, "Give each process one GPU. Otherwise they compute on the CPU.")


def start(
    arguments: list[str], count: int, *, gpus: bool = False, **options: object
) -> list[subprocess.Popen]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    shared = {"JAX_COORDINATOR_ADDRESS": address, "JAX_COORDINATOR_BIND_ADDRESS": address}
    command = [sys.executable, "-m", "fgt_jax", *arguments, "--distributed"]
    processes = []
    for number in range(count):
        device = {"JAX_LOCAL_DEVICE_IDS": str(number)} if gpus else {"JAX_PLATFORMS": "cpu"}
        own = os.environ | shared | device | {"FGT_PROCESS": f"{number}/{count}"}
        processes.append(subprocess.Popen(command, env=own, **options))  # type: ignore[call-overload]
    return processes


def main(argv: list[str]) -> int:
    if len(argv) < 2:
        raise app.UsageError("Give the command after --, as in: -- train --train=FILES --model=DIR")
    processes = start(argv[1:], _PROCESSES.value, gpus=_GPUS.value)
    signal.signal(signal.SIGTERM, lambda *_: list(map(subprocess.Popen.terminate, processes)))
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The terminal tells them itself.
    patience = _PATIENCE_SECONDS
    while None in (statuses := [each.poll() for each in processes]) and patience > 0:
        time.sleep(0.1)
        patience -= 0.1 * any(statuses)
    for process in processes:
        process.kill()
    return int(any(status != 0 for status in statuses))


if __name__ == "__main__":
    app.run(main)
