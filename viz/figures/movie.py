"""An explanation as a video, with the overlay that the page's player shows."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFont, ImageOps

from cmqr.video.picture import Picture, from_jpeg
from viz import palette
from viz.figures.look import Viewed
from viz.figures.maps import Overlay, overlay_of

WIDTH = 640
STILL_SECONDS = 3
FONT = Path(get_data_path()) / "fonts" / "ttf" / "DejaVuSans.ttf"


def overlaid(
    why: Viewed, frames: Iterable[tuple[float, Picture]]
) -> Iterator[tuple[float, Picture]]:
    """Under an intervention it shows the key frames as the model saw them, and not the file."""
    overlay, start = overlay_of(why, why.look), why.clips[0].start
    caption = _caption(why, overlay)
    length = (why.clips[-1].end - start) / len(why.clips)
    seen = [from_jpeg(picture) for picture in why.pictures]
    playing, size = length > 0 and not why.change, None
    for seconds, picture in frames if playing else _slides(why, seen):
        number = min(int((seconds - start) / (length or STILL_SECONDS)), len(why.clips) - 1)
        clip = why.clips[number]
        if overlay:
            away = abs(seconds - clip.key_time) / (palette.FADES_WITHIN * length) if playing else 0
            picture = palette.painted(picture, overlay.colours[number], max(1 - away, 0))
        size = size or (
            WIDTH,
            2 * min(round(WIDTH * picture.shape[0] / picture.shape[1] / 2), WIDTH // 2),
        )
        canvas = Image.new("RGB", (WIDTH, size[1] + caption.height))
        canvas.paste(ImageOps.pad(Image.fromarray(picture // (1 + 3 * clip.dropped)), size))
        canvas.paste(caption, (0, size[1]))
        x = WIDTH * (seconds - start) / (length * len(why.clips)) if length else 0
        ImageDraw.Draw(canvas).line((x, size[1], x, size[1] + 14), "white", 3)
        yield seconds - start, np.asarray(canvas)


def _slides(why: Viewed, pictures: list[Picture]) -> Iterator[tuple[float, Picture]]:
    if why.duration == 0:
        yield from ((seconds, pictures[0]) for seconds in (0, STILL_SECONDS - 0.04))
        return
    for clip, picture in zip(why.clips, pictures, strict=True):
        yield from (
            (seconds, picture)
            for seconds in np.linspace(clip.start + 1e-6, clip.end, 4, endpoint=False).tolist()
        )


def _caption(why: Viewed, overlay: Overlay | None) -> Image.Image:
    image = Image.new("RGB", (WIDTH, 96), palette.INK)
    draw, step = ImageDraw.Draw(image), WIDTH / len(why.clips)
    for number, clip in enumerate(why.clips):
        draw.rectangle(
            (number * step + 1, 2, (number + 1) * step - 1, 12),
            palette.ORANGE if clip.selected else palette.DARK["line"],
        )
    notes = ["orange: the causal scene"] * any(clip.selected for clip in why.clips)
    notes += [overlay.title] if overlay else []
    notes += [why.change.do] if why.change else []
    answer = f"{why.answer} ({why.answers[0].probability:.0%})"
    answer += " · caution: " + ", ".join(each.kind for each in why.cautions) if why.cautions else ""
    for text, top, size, colour in (
        (why.question, 20, 17, "white"),
        (answer, 44, 20, palette.DARK["blue"]),
        (" · ".join(notes), 74, 12, palette.GREY),
    ):
        font = ImageFont.truetype(FONT, size)
        draw.text(
            (12, top),
            text,
            colour,
            font.font_variant(size=min(size, size * (WIDTH - 24) / max(font.getlength(text), 1))),
        )
    return image
