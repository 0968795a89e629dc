"""Child processes that run a module of ours, and end when their parent does.

Unlike those of multiprocessing, they neither fork nor run the caller's script again.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any


def start_child(module: str, threads: int, *arguments: Any) -> subprocess.Popen[bytes]:
    """Run `module` with at most `threads` threads, and with pipes for its input and output."""
    limits = dict.fromkeys(("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"), str(threads))
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | limits | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )


def listen_to_parent(receive: Callable[[Any], None]) -> None:
    """In a child: pass on each pickled message, and exit when the pipe closes, however it does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # On Windows, loading a library hangs while a thread waits on standard input itself.
    messages = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def listen() -> None:
        try:
            while True:
                receive(pickle.load(messages))
        finally:
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
