"""What one run of the command costs."""

import os
import subprocess
import sys
from time import perf_counter
from typing import NamedTuple


class Cost(NamedTuple):
    peak_mib: float
    cpu: float
    wall: float


def cost_of(*arguments, folder):
    command = [sys.executable, "-m", "personajudge", *map(str, arguments)]
    started = perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"personajudge {arguments[0]} failed")
    return Cost(usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime, perf_counter() - started)
