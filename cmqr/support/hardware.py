"""Chooses the device and the precision that the frozen backbones run in."""

import os

import torch

from cmqr.support.errors import CmqrError


def best_device() -> torch.device:
    """`CMQR_DEVICE` if set; otherwise CUDA or the CPU.

    Apple's MPS must be asked for: torch can crash when several threads drive it, as the app's do.
    """
    name = os.environ.get("CMQR_DEVICE", "").strip().lower()
    name = name or ("cuda" if torch.cuda.is_available() else "cpu")
    if name == "cpu" or (name == "mps" and torch.backends.mps.is_available()):
        return torch.device(name)
    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    if gpus and name in ("cuda", *gpus):
        return torch.device(gpus[torch.cuda.current_device()] if name == "cuda" else name)
    there = ", ".join(["cpu", *gpus, *["mps"] * torch.backends.mps.is_available()])
    raise CmqrError(f"CMQR_DEVICE is “{name}”, and this machine has only {there}.")


def processes_here() -> int:
    """How many processes of this run share this machine, and so its cache."""
    return int(os.environ.get("LOCAL_WORLD_SIZE", 1))


def claim_device() -> torch.device:
    """`best_device`, made this thread's current GPU, which is where Accelerate then works.

    Call it before Accelerate starts. With several processes, Accelerate gives each its own GPU.
    """
    device = best_device()
    if device.type == "cuda":
        if processes_here() == 1:
            torch.cuda.set_device(device)
        elif ":" in os.environ.get("CMQR_DEVICE", ""):
            raise CmqrError(
                "CMQR_DEVICE names one GPU for several processes; "
                "choose their GPUs with CUDA_VISIBLE_DEVICES."
            )
    return device


def _asked_precision() -> str:
    asked = os.environ.get("CMQR_PRECISION", "").strip().lower()
    if asked not in ("", "fp32", "bf16", "int8"):
        raise CmqrError(f"CMQR_PRECISION is “{asked}”, and must be fp32, bf16 or int8.")
    return asked


def fast_dtype(device: torch.device) -> torch.dtype:
    """Half precision where the hardware computes in it; emulated, it is slower than fp32."""
    asked = {"fp32": torch.float32, "bf16": torch.bfloat16}.get(_asked_precision())
    if asked is not None:
        return asked
    if device.type == "cpu":
        native = torch.backends.cpu.get_cpu_capability() == "AVX512"
        return torch.bfloat16 if native and torch.cpu._is_avx512_bf16_supported() else torch.float32
    if device.type == "cuda":
        with torch.cuda.device(device):
            if torch.cuda.is_bf16_supported(including_emulation=False):
                return torch.bfloat16
    return torch.float16


def runs_int8(device: torch.device, allowed: bool) -> bool:
    """Whether to round the backbones to int8: where a model allows it, on x86 with AVX2 or more.

    `CMQR_PRECISION=int8` asks for it with any model, and on ARM, where its speed is unmeasured.
    """
    asked = _asked_precision()
    if device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    if asked:
        return asked == "int8"
    return allowed and torch.backends.cpu.get_cpu_capability().startswith("AVX")


def describe(device: torch.device, int8: bool = False) -> str:
    kind = {"cuda": "CUDA", "mps": "Apple's MPS"}.get(device.type, "CPU")
    if device.type == "cuda":
        kind += f" ({torch.cuda.get_device_name(device)})"
    precision = "int8" if int8 else str(fast_dtype(device)).removeprefix("torch.")
    return f"{kind}, with the backbones in {precision}"
