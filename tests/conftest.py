import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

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
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)

    return spawn
