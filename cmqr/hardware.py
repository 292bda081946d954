"""Chooses the device and the precision that the frozen backbones run in."""

import ctypes
import os
import platform
from functools import cache

import torch


def best_device() -> torch.device:
    """`CMQR_DEVICE` if set; otherwise CUDA, Apple's MPS or the CPU, in that order."""
    if name := os.environ.get("CMQR_DEVICE"):
        return torch.device(name)
    if torch.cuda.is_available():
        return torch.device("cuda", torch.cuda.current_device())
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def fast_dtype(device: torch.device) -> torch.dtype:
    """Half precision where the hardware computes in it; emulated, it is slower than fp32."""
    if os.environ.get("CMQR_PRECISION") == "fp32":
        return torch.float32
    if device.type == "cpu":
        native = torch.backends.cpu.get_cpu_capability() == "AVX512"
        return torch.bfloat16 if native and torch.cpu._is_avx512_bf16_supported() else torch.float32
    if device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.bfloat16
    return torch.float16


def describe(device: torch.device) -> str:
    kind = {"cuda": "CUDA", "mps": "Apple's MPS"}.get(device.type, "CPU")
    if device.type == "cuda":
        kind += f" ({torch.cuda.get_device_name(device)})"
    return f"{kind}, with the backbones in {str(fast_dtype(device)).removeprefix('torch.')}"


@cache
def reuse_freed_memory() -> None:
    """Stops glibc returning each large activation to the kernel, only to fault it in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold, arenas = -1, -3, -8
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(mmap_threshold, 32 << 20)
        mallopt(trim_threshold, 256 << 20)
        # Otherwise every thread would hold on to that much.
        mallopt(arenas, 1)
