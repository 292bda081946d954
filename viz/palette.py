"""One colour-blind-safe palette (Okabe and Ito's), and one fixed scale for attention maps."""

import math

import numpy as np
from jaxtyping import Float, UInt8
from PIL import Image

BLUE, ORANGE, GREEN, GREY, INK = "#0072b2", "#e69f00", "#009e73", "#9aa1ab", "#1c2128"
GOOD, BAD, SOFT, WELL = "#007a59", "#b8480a", "#5b6370", "#f1f0ec"

HOTTEST = 32
"""The scale runs from a region's even share to this many times it, and never adapts."""
HOTTEST_EVIDENCE = 8
"""The same for the answer's evidence, which is shared among the scene's patches alone."""
RAMP = [
    (80, 30, 140, 0),
    (150, 40, 140, 110),
    (225, 80, 70, 165),
    (250, 160, 30, 195),
    (252, 240, 120, 215),
]


def heat(
    weights: Float[np.ndarray, "row column"], regions: int, hottest: int = HOTTEST
) -> UInt8[np.ndarray, "row column 4"]:
    """`regions` is how many share the attention in all."""
    level = np.log(np.maximum(weights * regions, 1)) / math.log(hottest)
    stops = np.linspace(0, 1, len(RAMP))
    return np.stack(
        [np.interp(level, stops, channel) for channel in zip(*RAMP, strict=True)], -1
    ).astype(np.uint8)


def painted(
    picture: np.ndarray, colours: UInt8[np.ndarray, "row column 4"], opacity: float = 1.0
) -> np.ndarray:
    image = Image.fromarray(picture)
    layer = Image.fromarray((colours * [1, 1, 1, opacity]).astype(np.uint8)).resize(
        image.size, Image.Resampling.BILINEAR
    )
    image.paste(layer, mask=layer)
    return np.asarray(image)
