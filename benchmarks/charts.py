"""CKY and marginals against torch-struct, in sentences a second at batch 32."""

import sys

import numpy as np
import torch
from measuring import best_seconds, peer_missing

from fewparse import charts

try:
    import torch_struct
except ImportError:
    sys.exit(peer_missing("torch-struct"))


class TreeCrf(torch_struct.TreeCRF):
    # Today's torch asks every distribution for this.
    arg_constraints = {}  # noqa: RUF012


BATCH = 32
print(f"{torch.get_num_threads()} threads")
print("algorithm  length  fewparse  torch-struct   ratio")
for length in (25, 50, 100):
    scores = (
        np.random.default_rng(0).normal(size=(BATCH, length + 1, length + 1)).astype(np.float32)
    )
    lengths = np.full(BATCH, length)
    potentials = torch.from_numpy(scores[:, :-1, 1:, None].copy())
    for name, ours, theirs in [
        ("CKY", charts.best_trees, "argmax"),
        ("marginals", charts.marginals, "marginals"),
    ]:
        fast = BATCH / best_seconds(lambda f=ours, s=scores, n=lengths: f(s, n), 20)
        slow = BATCH / best_seconds(lambda a=theirs, p=potentials: getattr(TreeCrf(p), a), 5)
        print(f"{name:<10} {length:>6} {fast:>9,.0f} {slow:>13,.0f} {fast / slow:>6.1f}x")
