"""What differs on Windows, on Apple silicon, on a GPU and behind a bad connection, simulated."""

import hashlib
import http.server
import json
import os
import runpy
import subprocess
import sys
import threading
from concurrent.futures import Future
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
import typer.core
from torch import nn

import fewparse
from fewparse import FewparseError
from fewparse.experiments import ledger
from fewparse.nn import hardware
from fewparse.training import loop
from fewparse.training.seeds import seed_torch


@pytest.mark.parametrize(
    ("system", "has_gpu", "build"),
    [
        ("Linux", False, "cpu"),
        ("Linux", True, None),
        ("Windows", False, None),
        ("Windows", True, "cu132"),
        ("Darwin", False, None),
    ],
)
def test_torch_has_cuda_only_where_there_is_a_gpu(system, has_gpu, build):
    index = runpy.run_path(Path(__file__).parents[1] / "make.py")["torch_index"](system, has_gpu)
    assert (index and index.rpartition("/")[2]) == build


def test_a_glob_stays_with_its_option_on_windows(run, write, tmp_path, monkeypatch):
    given = {}

    def train(**options):
        given.update(options)
        raise FewparseError("enough")

    write("g/a.trees", "")
    write("g/b.trees", "")
    monkeypatch.setattr(typer.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(fewparse, "train", train)
    run("train", "few.trees", "--dev", tmp_path / "g/*.trees", "-o", "m")
    assert (list(given["trees"]), list(given["dev"])) == (["few.trees"], [f"{tmp_path}/g/*.trees"])


def test_waiting_for_trials_wakes_up_for_ctrl_c(monkeypatch):
    """Windows delivers it only between waits."""
    wait, limits, future = ledger.wait, [], Future()

    def finishing_late(futures, timeout, **options):
        limits.append(timeout)
        if len(limits) == 2:
            future.set_result(None)
        return wait(futures, 0, **options)

    monkeypatch.setattr(ledger, "wait", finishing_late)
    assert list(ledger.as_they_finish([future])) == [future]
    assert len(limits) == 2
    assert max(limits) <= 1


def test_apple_silicon_is_seeded(monkeypatch):
    seeds = []
    monkeypatch.setattr(torch.mps, "manual_seed", seeds.append)
    with torch.random.fork_rng([]):
        seed_torch(0, "test", torch.device("mps"))
        assert seeds == [torch.initial_seed()]


def test_auto_falls_back_from_a_gpu_that_torch_cannot_use(monkeypatch, caplog):
    ones = torch.ones

    def too_old(*size, device):
        if device.type == "cuda":
            raise RuntimeError("CUDA error: no kernel image is available")
        return ones(*size)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", too_old)
    assert hardware.choose_device("auto").type == "cpu"
    assert "no kernel image" in caplog.text
    with pytest.raises(FewparseError, match="no kernel image"):
        hardware.choose_device("cuda")


def test_averaged_weights_resume_on_the_models_device():
    model = nn.Linear(2, 2, device="meta")
    saved = {"mean/weight": torch.zeros(2, 2), "kept at 1/weight": torch.zeros(2, 2)}
    stage = SimpleNamespace(
        name=SimpleNamespace(key="a"), optimizer=torch.optim.SGD(model.parameters())
    )
    state = loop._resume(model, stage, SimpleNamespace(restore=lambda key: (saved, {})))
    assert state.mean["weight"].device == model.weight.device


FETCH = """
import sys, torch, fewparse
from fewparse.models.encoders import hub

class Printing(fewparse.Progress):
    done = 0
    def start(self, stage, total): print(stage, total)
    def advance(self, steps=1): self.done += steps

hub._SECONDS_FOR_THE_HUB, progress = 1, Printing()
for name in sys.argv[1:]:
    try:
        print(name, "has", hub.fetch(name, torch.float32, progress=progress)[0].depth, "layers")
    except fewparse.FewparseError as error:
        print(error)
print(progress.done, "MB")
"""


def test_downloads_report_progress_time_out_and_explain_a_gate(tiny_encoder, tmp_path):
    files = {file.name: file.read_bytes() for file in Path(tiny_encoder).iterdir()}
    files |= {"large.txt": bytes(6_000_000), "pytorch_model.bin": b"", "onnx/config.json": b""}
    asked, finished = set(), threading.Event()

    class Hub(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if "stalled" in self.path:
                finished.wait()
                return
            name = self.path.partition("/resolve/main/")[2]
            listing = {"id": "a/b", "siblings": [{"rfilename": file} for file in files]}
            content = files[name] if name else json.dumps(listing).encode()
            asked.add(name)
            self.send_response(401 if name and "gated" in self.path else 200)
            self.send_header("X-Error-Code", "GatedRepo")
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content if self.command == "GET" else b"")

        def do_HEAD(self):
            self.do_GET()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        settings = {"HF_ENDPOINT": address, "HF_HOME": tmp_path, "HF_HUB_CACHE": tmp_path}
        settings |= {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1", "HF_HUB_OFFLINE": "0"}
        command = [sys.executable, "-c", FETCH, "a/stalled", "a/gated", "a/open"]
        try:
            output = subprocess.check_output(
                command, env=os.environ | settings, text=True, timeout=120
            )
        finally:
            finished.set()
            server.shutdown()
    assert "hf download a/stalled" in output
    assert "a/gated is gated" in output
    assert "Downloading a/open, in MB 6\n" in output
    assert output.endswith("a/open has 2 layers\n6 MB\n")
    assert asked.isdisjoint(["pytorch_model.bin", "onnx/config.json"])
