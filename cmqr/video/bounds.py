"""Refuses a video or a picture that is past a limit."""

import math

from cmqr.support import limits
from cmqr.support.errors import CmqrError
from cmqr.support.text import counted


def check_duration(name: str, seconds: float) -> None:
    if seconds > limits.DURATION_SECONDS:
        raise CmqrError(
            f"{name} lasts {_spelt(seconds)}, and the limit is {_spelt(limits.DURATION_SECONDS)}; "
            "cut it into shorter files."
        )


def check_size(name: str, width: int, height: int) -> None:
    if width * height > limits.FRAME_PIXELS:
        raise too_large(name, f"{width} by {height} pixels")


def too_large(name: str, size: str) -> CmqrError:
    most = limits.FRAME_PIXELS // 10**6
    return CmqrError(f"{name} is {size}, and the limit is {most} megapixels.")


def _spelt(seconds: float) -> str:
    """Rounded up, so that what is past the limit never reads the same as the limit."""
    minutes, rest = divmod(math.ceil(seconds), 60)
    parts = zip((*divmod(minutes, 60), rest), ("hour", "minute", "second"), strict=True)
    return " ".join(counted(count, unit) for count, unit in parts if count)
