"""The colours and the maps' scales, for figures and for the browser.

The colours follow Okabe and Ito's, for the colour-blind. They are named once, in the style sheet,
and figures take the light theme's. The scales are defined here, and sent to the page.
"""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float, UInt8
from PIL import Image, ImageColor

_SHEET = (Path(__file__).parent / "static" / "base.css").read_text("utf-8")
LIGHT, DARK = (
    dict(re.findall(rf"--(\w+): light-dark\({theme}(#\w+)", _SHEET)) for theme in ("", r"#\w+, ")
)
BLUE, ORANGE, RIVAL, GREY, INK = (
    LIGHT[name] for name in ("blue", "orange", "rival", "grey", "ink")
)
GOOD, BAD, SOFT, WELL = (LIGHT[name] for name in ("good", "red", "soft", "well"))
FOR, AGAINST, LOCAL, GLOBAL = (LIGHT[name] for name in ("for", "against", "local", "global"))

HOTTEST = 32
"""The scale runs from a region's even share to this many times it, and never adapts."""
HOTTEST_EVIDENCE = 8
"""The same for the answer's evidence, which is shared among the scene's patches alone."""
LEAST_EXTENT = 0.05
"""Attributions reach the ends of their scale only if they are at least this large."""
LEAST_EFFECT = 0.25
"""The same for the bars of Shapley values and of clips' and words' attributions."""
FADES_WITHIN = 0.7
"""A map belongs to its key frame, and is gone at this share of a clip's length from it."""
RAMP = [
    (80, 30, 140, 0),
    (150, 40, 140, 90),
    (225, 80, 70, 135),
    (250, 160, 30, 160),
    (252, 240, 120, 175),
]
SIGNED_RAMP = [
    (*ImageColor.getrgb(colour), opacity)
    for colour, opacity in ((AGAINST, 220), (AGAINST, 110), (GREY, 0), (FOR, 110), (FOR, 220))
]
SCALES: dict[str, dict[str, Any]] = {
    "attention": {"stops": RAMP, "hottest": HOTTEST},
    "evidence": {"stops": RAMP, "hottest": HOTTEST_EVIDENCE},
    "attribution": {"stops": SIGNED_RAMP, "least": LEAST_EXTENT},
    "effect": {"least": LEAST_EFFECT},
    "overlay": {"fadesWithin": FADES_WITHIN},
}


def _along(stops: list[Any], level: np.ndarray) -> UInt8[np.ndarray, "*place 4"]:
    places = np.linspace(0, 1, len(stops))
    channels = [np.interp(level, places, channel) for channel in zip(*stops, strict=True)]
    return np.stack(channels, -1).round().astype(np.uint8)


def heat(
    weights: Float[np.ndarray, "*place"], regions: int, hottest: int = HOTTEST
) -> UInt8[np.ndarray, "*place 4"]:
    """`regions` is how many share the attention in all."""
    return _along(RAMP, np.log(np.maximum(weights * regions, 1)) / math.log(hottest))


def signed_heat(
    values: Float[np.ndarray, "*place"], extent: float
) -> UInt8[np.ndarray, "*place 4"]:
    return _along(SIGNED_RAMP, 0.5 + values / extent / 2)


def painted(
    picture: np.ndarray, colours: UInt8[np.ndarray, "row column 4"], opacity: float = 1.0
) -> np.ndarray:
    image = Image.fromarray(picture)
    layer = Image.fromarray((colours * [1, 1, 1, opacity]).astype(np.uint8)).resize(
        image.size, Image.Resampling.BILINEAR
    )
    image.paste(layer, mask=layer)
    return np.asarray(image)
