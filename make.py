"""Build .venv and use it, on Linux, macOS and Windows.

    python make.py demo     train, parse and score a built-in sample
    python make.py test     run the tests
    python make.py lint     run ruff, mypy and import-linter
    python make.py setup    only build .venv

torch is the CPU's unless there is an NVIDIA GPU. TORCH_INDEX names another index to take it from.
`python make.py torch FOLDER` makes an environment with torch alone.
"""

import os
import platform
import re
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
LOCK = ROOT / "requirements.lock"
TASKS = {
    "setup": [],
    "demo": ["fewparse demo"],
    "test": ["pytest"],
    "lint": ["ruff check .", "ruff format --check .", "mypy", "lint-imports"],
}
TORCH_INDEXES = "https://download.pytorch.org/whl"
WITHOUT_TORCH = (
    "There is none for Intel Macs, macOS before 14, Alpine Linux or 32-bit Python, and PyPI has none "
    "for Windows on ARM. Otherwise check your connection, or name an index in TORCH_INDEX."
)


def torch_index(system, has_gpu):
    """None is PyPI, whose torch has CUDA on Linux and nowhere else."""
    if system == "Linux" and not has_gpu:
        return f"{TORCH_INDEXES}/cpu"
    return f"{TORCH_INDEXES}/cu132" if system == "Windows" and has_gpu else None


def succeeds(*command, quietly=False):
    try:
        return not subprocess.run(command, capture_output=quietly, cwd=ROOT, check=False).returncode
    except FileNotFoundError:
        return False


def program(environment, name):
    return environment / ("Scripts" if os.name == "nt" else "bin") / name


def pip_install(environment, *arguments, quietly=False):
    python = program(environment, "python")
    return succeeds(python, "-m", "pip", "install", "--quiet", *arguments, quietly=quietly)


def create_with_torch(environment):
    """torch goes first and alone, so that no other package picks a different build of it."""
    if not (environment / "pyvenv.cfg").exists() or not any(program(environment, "").glob("pip*")):
        venv.create(environment, with_pip=True, symlinks=os.name != "nt")
    torch = re.search(r"^torch==\S+", LOCK.read_text("utf-8"), re.MULTILINE)[0]
    # It may be installed already, or among the wheels that pip is set up to find on the disk.
    if pip_install(environment, "--no-deps", "--no-index", torch, quietly=True):
        return
    has_gpu = succeeds("nvidia-smi", "--list-gpus", quietly=True)
    index = os.environ.get("TORCH_INDEX") or torch_index(platform.system(), has_gpu)
    print(f"Installing {torch} from {index or 'PyPI'}", flush=True)
    if index and pip_install(environment, "--no-deps", "--retries=1", "--index-url", index, torch):
        return
    if index:
        # Many firms let pip reach only their mirror of PyPI.
        print("That failed, so torch comes from PyPI. On Linux, its CUDA takes 6 GB.", flush=True)
    if not pip_install(environment, "--no-deps", torch):
        sys.exit(f"Could not install {torch}. {WITHOUT_TORCH}")


def set_up(environment):
    stamp = environment / ".installed"
    changed = max(file.stat().st_mtime for file in (LOCK, ROOT / "pyproject.toml"))
    if stamp.exists() and stamp.stat().st_mtime >= changed:
        return
    create_with_torch(environment)
    print("Installing fewparse and its libraries, which takes a few minutes", flush=True)
    if not pip_install(environment, "--constraint", LOCK.name, "--editable", ".[dev]"):
        sys.exit("Could not install the libraries.")
    stamp.touch()


def main(task="", *arguments):
    if task == "torch" and len(arguments) == 1:
        create_with_torch(Path(arguments[0]).resolve())
        return
    if task not in TASKS:
        sys.exit(__doc__)
    if sys.version_info < (3, 15):  # noqa: UP036
        sys.exit(f"fewparse needs Python 3.15 or later, and this is {platform.python_version()}.")
    set_up(ROOT / ".venv")
    for name, *options in map(str.split, TASKS[task]):
        if not succeeds(program(ROOT / ".venv", name), *options, *arguments):
            sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
