"""Small pictures that travel inside a lesson's reply."""

from base64 import b64encode

import numpy as np
from PIL import Image, ImageOps

from cmqr.video.picture import Picture, from_jpeg, to_jpeg


def inline(picture: Picture) -> str:
    return f"data:image/jpeg;base64,{b64encode(to_jpeg(picture)).decode()}"


def shrunk(jpeg: bytes, longest: int = 160) -> str:
    image = ImageOps.contain(Image.fromarray(from_jpeg(jpeg)), (longest, longest))
    return inline(np.asarray(image))
