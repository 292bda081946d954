"""One small picture for a video."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageOps

from cmqr.video.picture import from_jpeg, to_jpeg

SIZE = (160, 120)
UNLIKE = 45
"""The mean difference in level at which two key frames are different scenes."""


def thumbnail_of(pictures: Sequence[bytes]) -> bytes:
    """Four key frames tiled if each is another scene; otherwise the most detailed one."""
    spread = [pictures[n * len(pictures) // 4] for n in range(4)]
    tiles = np.array([_fitted(each, (SIZE[0] // 2, SIZE[1] // 2)) for each in spread])
    if np.abs(np.diff(tiles.astype(int), axis=0)).mean((1, 2, 3)).min() > UNLIKE:
        return to_jpeg(np.vstack([np.hstack(list(row)) for row in (tiles[:2], tiles[2:])]))
    return to_jpeg(_fitted(max(pictures, key=len), SIZE))


def _fitted(jpeg: bytes, size: tuple[int, int]) -> np.ndarray:
    return np.asarray(ImageOps.fit(Image.fromarray(from_jpeg(jpeg)), size))
