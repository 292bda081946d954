"""Turns a decoded frame into what a player would show: upright, in shape, in standard colour."""

import io
from functools import partial

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from jaxtyping import UInt8
from PIL import Image

from cmqr.support.errors import CmqrError

Picture = UInt8[np.ndarray, "height width 3"]

PQ, HLG = 16, 18
"""Transfer curves, by their numbers in ITU-T H.273. So are the colour matrices below."""
YCGCO, BT2020_CONSTANT = 8, 10
UNTAGGED = (0, 2, 3)
"""RGB, which a YUV frame cannot be; unspecified; and reserved."""
YCGCO_TO_RGB = np.array([[1, -1, 1], [1, 1, 0], [1, -1, -1]], np.float32)
BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


class Painter:
    """Scales a stream's frames. It keeps one scaler for each size, as setting one up is slow."""

    def __init__(self, name: str, pixel_shape: float) -> None:
        self.name, self.pixel_shape = name, pixel_shape
        self._scalers: dict[tuple[int, int], VideoReformatter] = {}

    def fitting(self, frame: av.VideoFrame, longest: int) -> tuple[int, int]:
        """An even width and height in the frame's true shape, and no larger than it."""
        width, height = frame.width * self.pixel_shape, float(frame.height)
        if _orientation(frame)[0]:
            width, height = height, width
        scale = min(longest / max(width, height), 1)
        return max(2, 2 * round(width * scale / 2)), max(2, 2 * round(height * scale / 2))

    def __call__(self, frame: av.VideoFrame, size: tuple[int, int]) -> Picture:
        transposed, across, down = _orientation(frame)
        width, height = size[::-1] if transposed else size
        scaler = self._scalers.setdefault(size, VideoReformatter())
        try:
            pixels = _to_rgb(scaler, frame, width, height)
        except av.FFmpegError as error:
            raise CmqrError(
                f"{self.name} stores its colours in a way that cannot be converted; "
                "export it as standard H.264 MP4."
            ) from error
        if transposed:
            pixels = pixels.transpose(1, 0, 2)
        return np.array(pixels[::down, ::across], dtype=np.uint8, order="C")


def to_jpeg(picture: Picture) -> bytes:
    Image.fromarray(picture).save(buffer := io.BytesIO(), "JPEG", quality=80)
    return buffer.getvalue()


def from_jpeg(jpeg: bytes) -> Picture:
    return np.array(Image.open(io.BytesIO(jpeg), formats=["JPEG"]).convert("RGB"))


def _to_rgb(scaler: VideoReformatter, frame: av.VideoFrame, width: int, height: int) -> np.ndarray:
    scale = partial(scaler.reformat, frame, width, height, interpolation="BICUBIC")
    if frame.colorspace == YCGCO and not frame.format.is_rgb:
        # FFmpeg's scaler lacks this matrix. Told of one and the same on both sides, it only scales.
        same = Colorspace.ITU601
        planes = scale("yuv444p", same, same, dst_color_range=ColorRange.JPEG).to_ndarray()
        centred = planes.transpose(1, 2, 0) - np.array([0, 128, 128], np.float32)
        return (centred @ YCGCO_TO_RGB.T).clip(0, 255)
    matrix = _matrix(frame)
    if frame.color_trc in (PQ, HLG):
        return _tone_map(scale("rgb48le", matrix, matrix).to_ndarray(), frame.color_trc)
    if any(component.is_alpha for component in frame.format.components):
        return _over_white(scale("rgba", matrix, matrix).to_ndarray())
    return scale("rgb24", matrix, matrix).to_ndarray()


def _over_white(pixels: UInt8[np.ndarray, "height width 4"]) -> Picture:
    """Screen recorders write an alpha of all zeros and mean nothing by it."""
    colour, alpha = pixels[..., :3], pixels[..., 3:]
    if alpha.min() == 255 or not alpha.any():
        return colour
    return (255 - (255 - colour) * (alpha / 255)).round().astype(np.uint8)


def usual_matrix(width: int, height: int) -> Colorspace:
    """What players assume of a video with no tag."""
    short, long = sorted((width, height))
    return Colorspace.ITU709 if long >= 1280 or short > 576 else Colorspace.ITU601


def _matrix(frame: av.VideoFrame) -> Colorspace | None:
    """The matrix to use in place of the frame's tag."""
    if frame.format.is_rgb or frame.format.has_palette:
        return None
    if frame.colorspace in UNTAGGED:
        return usual_matrix(frame.width, frame.height)
    return Colorspace["BT2020"] if frame.colorspace == BT2020_CONSTANT else None


def _orientation(frame: av.VideoFrame) -> tuple[bool, int, int]:
    """Whether to transpose, then the direction of each axis. It covers EXIF's mirrored cases."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, 1, 1
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    transposed = abs(b) > abs(a)
    across, down = (c, b) if transposed else (a, d)
    return transposed, -1 if across < 0 else 1, -1 if down < 0 else 1


def _tone_map(pixels: np.ndarray, transfer: int) -> np.ndarray:
    """HDR to standard range (ITU-R BT.2100), with 203 nits near white and a soft shoulder."""
    signal = np.linspace(0, 1, 1024, dtype=np.float32)
    if transfer == PQ:
        power = signal ** (1 / 78.84375)
        nits = 1e4 * ((power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)) ** 6.277394
    else:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1e3 * np.where(signal < 0.5, signal**2 / 3, bright) ** 1.2
    light = ((nits / 203)[pixels >> 6] @ BT2020_TO_BT709.T).clip(0)
    light = np.where(light < 0.7, light, 0.7 + 0.3 * np.tanh((light - 0.7) / 0.3))
    mapped: np.ndarray = (255 * light ** (1 / 2.4)).round()
    return mapped
