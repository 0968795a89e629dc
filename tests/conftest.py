import os
import subprocess
import sys
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# The networks here are too small to gain from threads, and lose much to them on a busy machine.
os.environ.setdefault("OMP_NUM_THREADS", "1")

SHARED = Path(os.environ.get("FEWPARSE_SHARED", Path(__file__).parents[2] / "shared"))


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip(f"the treebanks and reference cases are not at {SHARED}")
    return SHARED


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def run(monkeypatch, capsys):
    """Run a command in this process, and return its exit status, output and messages."""
    from fewparse.cli import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["fewparse", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        code = stop.value.code
        status, message = (1, code) if isinstance(code, str) else (code or 0, "")
        return subprocess.CompletedProcess(arguments, status, out, err + message)

    return run


@pytest.fixture(scope="session")
def spawn():
    """Run a command as a process of its own."""

    def spawn(*arguments, **options):
        command = [sys.executable, "-m", "fewparse", *map(str, arguments)]
        return subprocess.run(
            command, capture_output=True, encoding="utf-8", check=False, **options
        )

    return spawn


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    import tiny

    return tiny.make_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def train(tiny_encoder):
    """`fewparse.train` on the sample, for a few updates of a tiny encoder."""
    import tiny

    import fewparse

    def train(trees=tiny.SAMPLE / "train.trees", settings=None, **options):
        options = {"encoder": tiny_encoder, "precision": "float32", "device": "cpu"} | options
        return fewparse.train(trees, settings=tiny.FAST | (settings or {}), **options)

    return train


@pytest.fixture(scope="session")
def model(train, tmp_path_factory):
    """The folder of a tiny model that has learned a little."""
    folder = tmp_path_factory.mktemp("models") / "tiny"
    train(settings={"steps": 150}, output=folder)
    return folder


def _built_in(name):
    import fewparse
    from fewparse.parser.folder import is_ready, make_ready

    if not is_ready(name):
        try:
            make_ready(name, fewparse.Progress())
        except fewparse.FewparseError as error:
            pytest.skip(str(error))
    return fewparse.load(name)


@pytest.fixture(scope="session")
def english():
    """The real built-in model, whose encoder is downloaded once."""
    return _built_in("en")


@pytest.fixture(scope="module")
def multilingual():
    return _built_in("multilingual")


@pytest.fixture(scope="session")
def tiny_starts(tiny_encoder, tmp_path_factory):
    """A hub cache with the tiny encoder, and a folder with a tiny `en` and `multilingual` on it."""
    import tiny

    root = tmp_path_factory.mktemp("starts")
    with pytest.MonkeyPatch.context() as patch:
        tiny.cache_encoder(tiny_encoder, root / "cache", patch)
        tiny.make_starts(root)
    return root


@pytest.fixture
def tiny_built_in(tiny_starts, monkeypatch):
    """In this process, the built-in models are tiny ones."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tiny_starts / "cache"))
    monkeypatch.setattr("fewparse.parser.folder.BUILT_IN_ROOT", tiny_starts)


@pytest.fixture
def attempted(monkeypatch):
    """Trials run in this process, which saves starting others, and are listed here."""
    from fewparse.experiments import running
    from fewparse.experiments.trial import attempt

    trials = []

    @contextmanager
    def here(devices, threads, workspace):
        def submit(trial):
            trials.append(trial)
            future = Future()
            future.set_result(attempt(trial, workspace, "cpu", 1))
            return future

        yield submit

    monkeypatch.setattr(running, "local_workers", here)
    return trials
