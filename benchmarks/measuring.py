"""What the benchmarks share."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

FEWPARSE = [sys.executable, "-m", "fewparse"]
_HERE = Path(__file__).resolve().parent
PEERS = [_HERE.parent / ".venv-peers/bin/python", _HERE / "peers.py"]


class Process(NamedTuple):
    seconds: float
    peak_mb: float
    output: str


# A child's peak memory starts from its parent's, so a small process in between does the measuring.
_MEASURE = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\\n{time.perf_counter() - started} {usage.ru_maxrss}", end="")
sys.exit(bool(status))
"""


def run_process(*command, environment=None):
    """Time a whole process and read its peak memory. POSIX only."""
    process = subprocess.run(
        [sys.executable, "-S", "-c", _MEASURE, *map(str, command)],
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | (environment or {}),
        check=False,
    )
    if process.returncode:
        sys.exit(f"failed: {command}")
    output, _, figures = process.stdout.rpartition("\n")
    seconds, peak = map(float, figures.split())
    return Process(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), output)


def best_seconds(function, repeats=3):
    """The shortest of some calls, after one to warm up."""
    function()
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        function()
        times.append(time.perf_counter() - started)
    return min(times)


def record(path, result):
    """Add a result to a JSON Lines file, if one is named."""
    if path:
        rounded = json.loads(json.dumps(result), parse_float=lambda text: round(float(text), 4))
        with path.open("a", encoding="utf-8") as file:
            print(json.dumps(rounded), file=file)


def peer_missing(name):
    return f"This benchmark compares with {name}. Install the peers: pip install -e '.[bench]'"
