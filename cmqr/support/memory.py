"""Keeps the process's memory small, without paying for each activation's pages again."""

import ctypes
import mmap
import os
import platform
from functools import cache
from pathlib import Path

GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
SLACK = 512 << 20
"""Bytes. About a verdict's activations, so that those are seldom given back."""

_settled = 0


def keep_few_kernels() -> None:
    """oneDNN compiles a kernel of half a megabyte for each shape, and torch keeps 1,024 of them
    in each thread. Questions come in many shapes. Both limits are read at first use."""
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "256")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "64")


@cache
def reuse_freed_memory() -> None:
    """Stops glibc returning each large activation to the kernel, only to fault it in again."""
    if GLIBC:
        trim_threshold, mmap_threshold, arenas = -1, -3, -8
        GLIBC.mallopt(mmap_threshold, 32 << 20)
        GLIBC.mallopt(trim_threshold, 256 << 20)
        # Otherwise every thread would hold on to that much.
        GLIBC.mallopt(arenas, 1)


def return_scattered_memory() -> None:
    """Small lasting objects land between freed tensors, and leave gaps that fit no later one.

    Left alone those grow to gigabytes, so each time that the process has grown they are given back.
    """
    global _settled
    if GLIBC and _resident() > _settled + SLACK:
        GLIBC.malloc_trim(0)
        _settled = _resident()


def _resident() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE
