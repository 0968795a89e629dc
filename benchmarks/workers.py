"""A sweep of equal trials with one worker and with two.

python benchmarks/workers.py TREES
"""

import sys
import tempfile
from pathlib import Path

from measuring import FEWPARSE, run_process

EXPERIMENT = """
seeds = 4
text = { files = "sweep.trees", from_trees = true }
test = { files = "sweep.trees", count = 100 }

[[system]]
model = "on-lstm"
settings = { epochs = 6 }
"""

with tempfile.TemporaryDirectory() as directory:
    Path(directory, "sweep.trees").write_bytes(Path(sys.argv[1]).read_bytes())
    Path(directory, "sweep.toml").write_text(EXPERIMENT)
    command = [*FEWPARSE, "run", Path(directory, "sweep.toml"), "--device", "cpu"]
    one, two = (
        run_process(*command, "--workers", count, "-o", Path(directory, str(count))).seconds
        for count in (1, 2)
    )
print(f"Four trials: {one:.1f} s with one worker, {two:.1f} s with two: {one / two:.2f}x")
