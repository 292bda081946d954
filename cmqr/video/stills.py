"""Pictures, animated pictures and folders of frames, which Pillow reads."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageCms, ImageOps
from pillow_heif import register_heif_opener

from cmqr.support.errors import CmqrError
from cmqr.support.files import opening
from cmqr.video.bounds import check_duration, check_size, too_large
from cmqr.video.timeline import Timeline

register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)

# Listed, since some of Pillow's other readers run outside programs. A GIF is read as a video.
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "AVIF", "HEIF", "PPM", "JPEG2000")
ANIMATED = ("PNG", "WEBP", "AVIF")
"""In the other formats, further images are pages, thumbnails or depth maps."""
PICTURE = re.compile(r"\.(jpe?g|jfif|a?png|webp|bmp|tiff?|avif|hei[cf]|hif|p[pgb]m|jp2)$", re.I)
JPEG_STREAMS = (".mjpeg", ".mjpg")
FOLDER_RATE = 25
"""Frames a second. A folder does not say, and this is what FFmpeg assumes."""


def is_picture(path: Path) -> bool:
    """Goes by the content, as a download's extension is often wrong."""
    if path.suffix.lower() in JPEG_STREAMS:
        return False
    try:
        with Image.open(path, formats=FORMATS):
            return True
    except Image.DecompressionBombError:
        return True
    except OSError, ValueError:
        return False


def frames_in(folder: Path) -> list[Path]:
    """A folder's pictures, with `2.jpg` before `10.jpg`."""

    def place(path: Path) -> tuple[list[str | int], str]:
        parts = re.split(r"(\d+)", path.stem.casefold())
        return [int(part) if i % 2 else part for i, part in enumerate(parts)], path.name

    with opening(folder):
        found = [p for p in folder.iterdir() if PICTURE.search(p.name) and p.name[0] != "."]
    if not found:
        raise CmqrError(f"{folder.name} is a folder with no frames in it; give one video.")
    return sorted(found, key=place)


class PictureFile:
    pixel_shape = 1.0

    def __init__(self, path: Path) -> None:
        self.path = path
        with _opened(path, path.name) as image:
            count = getattr(image, "n_frames", 1) if image.format in ANIMATED else 1
            # An animated PNG may start with a picture for programs that cannot play it.
            self.pages = range(bool(image.info.get("default_image")) and count > 1, count)

    @cached_property
    def timeline(self) -> Timeline:
        if len(self.pages) == 1:
            return _timeline(self.path.name, [0.0])
        lengths, total = [], 0.0
        with _opened(self.path, self.path.name) as image:
            for page in self.pages:
                image.seek(page)
                image.load()
                milliseconds = image.info.get("duration", 0)
                # Browsers show a frame for 0.1 s if it asks for next to no time.
                lengths.append(milliseconds / 1000 if milliseconds > 10 else 0.1)
                check_duration(self.path.name, total := total + lengths[-1])
        return _timeline(self.path.name, lengths)

    def decode(self, frames: list[int]) -> Iterator[tuple[int, av.VideoFrame]]:
        with _opened(self.path, self.path.name) as image:
            for frame in frames:
                if self.pages.stop > 1:
                    image.seek(self.pages[frame])
                yield frame, _as_seen(image)


class FrameFolder:
    pixel_shape = 1.0

    def __init__(self, folder: Path) -> None:
        self.files = frames_in(folder)
        length = 1 / FOLDER_RATE if len(self.files) > 1 else 0.0
        self.timeline = _timeline(folder.name, [length] * len(self.files))

    def decode(self, frames: list[int]) -> Iterator[tuple[int, av.VideoFrame]]:
        for frame in frames:
            path = self.files[frame]
            with _opened(path, f"{path.parent.name}/{path.name}") as image:
                yield frame, _as_seen(image)


def _timeline(name: str, lengths: list[float]) -> Timeline:
    edges = np.cumsum([0.0, *lengths]).round(6)
    return Timeline(name, edges[:-1], float(edges[-1]), np.zeros(len(lengths), bool), False)


@contextmanager
def _opened(path: Path, name: str) -> Iterator[Image.Image]:
    try:
        with Image.open(path, formats=FORMATS) as image:
            check_size(name, *image.size)
            yield image
    except Image.DecompressionBombError as error:
        raise too_large(name, "too large") from error
    except (OSError, ValueError, EOFError, SyntaxError, RuntimeError) as error:
        raise CmqrError(f"{name} is cut short or damaged; copy or export it again.") from error


def _as_seen(image: Image.Image) -> av.VideoFrame:
    """Upright, in sRGB, and laid over white."""
    image = ImageOps.exif_transpose(image)
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        image = _eight_bits(image)
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA")).convert("RGB")
    if profile and image.mode in ("RGB", "CMYK"):
        with suppress(ImageCms.PyCMSError):
            standard = ImageCms.createProfile("sRGB")
            converted = ImageCms.profileToProfile(
                image, io.BytesIO(profile), standard, outputMode="RGB"
            )
            image = converted or image
    return av.VideoFrame.from_ndarray(np.asarray(image.convert("RGB")), "rgb24")


def _eight_bits(image: Image.Image) -> Image.Image:
    """Pillow would clip deeper greys at 255."""
    values = np.nan_to_num(np.asarray(image, np.float32)).clip(0)
    white = max(1 if image.mode == "F" else 65535, values.max())
    return Image.fromarray((values * (255 / white)).round().astype(np.uint8))
