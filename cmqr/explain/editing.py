"""Interventions on the input: other words and other pixels."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from jaxtyping import Bool, UInt8
from torch import Tensor

from cmqr.data.question import question_words
from cmqr.explain.intervention import Intervention, VideoLike
from cmqr.support.errors import CmqrError
from cmqr.support.text import split_words
from cmqr.video import Source, VideoFile
from cmqr.video.picture import from_jpeg, to_jpeg

GREY = 127

Cells = Bool[Tensor, "row column"]
"""A square grid over a frame, of any size."""


def as_source(video: VideoLike, span: tuple[float, float] | None = None) -> Source:
    source = video if isinstance(video, Source) else VideoFile(Path(video))
    return source.during(span) if span and isinstance(source, VideoFile) else source


def edited_words(
    words: Sequence[str], intervention: Intervention
) -> tuple[tuple[str, ...], frozenset[int]]:
    """The words with their replacements, each in its old place, and which of them are masked."""
    edited = list(words)
    for number, text in intervention.edit_words.items():
        if len(new := split_words(text)) != 1:
            raise CmqrError(
                f"Replace “{words[number]}” with one word, or mask it, or retype the question."
            )
        edited[number] = new[0]
    masked = frozenset(intervention.mask_words)
    if len(masked) == len(words):
        raise CmqrError("Leave at least one word of the question unmasked.")
    return question_words(" ".join(edited)), masked


def blanked_cells(intervention: Intervention, grid: int) -> dict[int, Cells]:
    cells = {clip: torch.zeros(grid, grid, dtype=torch.bool) for clip, *_ in intervention.blank}
    for clip, row, column in intervention.blank:
        cells[clip][row, column] = True
    return cells


def greyed(pixels: UInt8[np.ndarray, "*frame height width 3"], grey: Cells) -> np.ndarray:
    pixels = pixels.copy()
    sides = zip(pixels.shape[-3:-1], grey.shape, strict=True)
    rows, columns = (((np.arange(side) + 1) * cells - 1) // side for side, cells in sides)
    pixels[..., grey.numpy()[rows][:, columns], :] = GREY
    return pixels


def greyed_picture(jpeg: bytes, grey: Cells) -> bytes:
    return to_jpeg(greyed(from_jpeg(jpeg), grey))
