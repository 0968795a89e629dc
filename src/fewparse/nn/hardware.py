"""Fitting the work to the machine: its device, number format, threads and allocator."""

import ctypes
import os
import platform
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import torch

from fewparse._support.errors import FewparseError, check_choice
from fewparse._support.files import log
from fewparse.nn.int8 import is_exact

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # From malloc.h.
# More would queue for the GIL.
_MOST_WORKERS = 4
PRECISIONS = ("auto", "int8", "bfloat16", "float32")
# For each feature, the words in ONEDNN_MAX_CPU_ISA under which oneDNN still uses it.
_WITH_BFLOAT16 = ("DEFAULT", "ALL", "BF16", "FP16", "AMX", "AVX10")
_ALLOWED_UNDER = {
    "avx2": (*_WITH_BFLOAT16, "AVX2", "AVX512"),
    "avx_vnni": (*_WITH_BFLOAT16, "AVX2_VNNI"),
    "avx512_vnni": (*_WITH_BFLOAT16, "CORE_VNNI"),
    "avx512_bf16": _WITH_BFLOAT16,
    "amx_bf16": _WITH_BFLOAT16,
}


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is CUDA when there is a GPU that this torch can use, else the CPU."""
    if name == "auto":
        try:
            return choose_device("cuda" if torch.cuda.is_available() else "cpu")
        except FewparseError as error:
            log.warning(f"Using the CPU, since {error}")
            return torch.device("cpu")
    try:
        device = torch.device(name)
        # A card that is too old for this build holds tensors, but runs no kernel.
        (torch.ones(1, device=device) + 1).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0][:120]
        raise FewparseError(f"the device {name!r} is not available ({cause})") from None
    return device


def choose_dtype(device: torch.device, precision: str = "auto") -> torch.dtype:
    """`auto` is bfloat16 where the hardware multiplies it natively; emulation is very slow."""
    check_choice("precision", precision, PRECISIONS)
    is_half = precision == "bfloat16" or (precision != "float32" and _has_fast_bfloat16(device))
    return torch.bfloat16 if is_half else torch.float32


def choose_int8_levels(device: torch.device, precision: str = "auto") -> int:
    """The largest integer weight, or 0 if integers are not to be used.

    Without VNNI, pairs of products are summed in 16 bits, which weights over 63 could overflow.
    """
    if precision not in ("auto", "int8"):
        return 0
    levels = 127 if _cpu_has("avx512_vnni", "avx_vnni") else 63
    if device.type == "cpu" and _cpu_has("avx2") and is_exact(levels):
        return levels
    if precision == "int8":
        raise FewparseError(
            "int8 needs an x86 CPU with AVX2, and a torch that has it; try --precision auto"
        )
    return 0


@contextmanager
def own_torch_state(device: torch.device) -> Iterator[None]:
    """Train with gradients on, and leave the caller's random state as it was."""
    accelerators = (
        [] if device.type == "cpu" else range(torch.get_device_module(device).device_count())
    )
    with torch.random.fork_rng(accelerators, device_type=device.type), torch.enable_grad():
        yield


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """Use this many CPU threads for a while."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def side_by_side(device: torch.device, jobs: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """Give a `map` that shares torch's CPU threads among jobs, if there are enough of them.

    A core with a batch of its own never waits for another, nor for the Python between two products.
    """
    threads = torch.get_num_threads()
    workers = min(threads, _MOST_WORKERS, jobs // 4)
    if device.type != "cpu" or workers < 2:
        yield map
        return

    def take_share() -> None:
        # The first query in a thread applies the process's default, so it must come first.
        torch.get_num_threads()
        torch.set_num_threads(threads // workers)

    pool = ThreadPoolExecutor(workers, initializer=take_share)
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)


def keep_more_kernels() -> None:
    """torch prepares a kernel for each shape of matrix, and training has a few thousand shapes.

    Making them again and again also riddles the heap. This counts only before torch's first kernel.
    """
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "2048")


@contextmanager
def reused_memory() -> Iterator[None]:
    """Keep freed memory for the next update.

    glibc hands it back to the system each time, and faulting it in again can take half the time.
    """
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_MMAP_THRESHOLD, 32 << 20)
    libc.mallopt(_TRIM_THRESHOLD, 1 << 30)
    try:
        yield
    finally:
        # Where glibc's own adaptive thresholds end up.
        libc.mallopt(_TRIM_THRESHOLD, 64 << 20)
        libc.malloc_trim(0)


def _has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and _cpu_has("avx512_bf16", "amx_bf16")


def _cpu_has(*features: str) -> bool:
    older = os.environ.get("DNNL_MAX_CPU_ISA") or "DEFAULT"
    limit = (os.environ.get("ONEDNN_MAX_CPU_ISA") or older).upper()
    found = torch.cpu.get_capabilities() if torch.backends.mkldnn.is_available() else {}
    return any(
        found.get(feature) and any(word in limit for word in _ALLOWED_UNDER[feature])
        for feature in features
    )
