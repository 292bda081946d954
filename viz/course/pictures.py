"""Small pictures that travel inside a lesson's reply."""

import numpy as np
from PIL import Image, ImageOps

from cmqr.video.picture import Picture, from_jpeg, to_jpeg
from viz import web


def inline(picture: Picture) -> str:
    return web.data_url("image/jpeg", to_jpeg(picture))


def shrunk(jpeg: bytes, longest: int = 160) -> str:
    image = ImageOps.contain(Image.fromarray(from_jpeg(jpeg)), (longest, longest))
    return inline(np.asarray(image))
