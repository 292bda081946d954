"""Interventions on the input: other words, other clips, other pixels."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from jaxtyping import Bool
from torch import Tensor

from cmqr.data.question import question_words
from cmqr.errors import CmqrError
from cmqr.explain.intervention import Intervention, VideoLike
from cmqr.features.backbone import Backbone
from cmqr.features.records import Features, Footage
from cmqr.text import split_words
from cmqr.video import Source, VideoFile
from cmqr.video.picture import from_jpeg, to_jpeg

GREY = 127


def as_source(video: VideoLike, span: tuple[float, float] | None = None) -> Source:
    return video if isinstance(video, Source) else VideoFile(Path(video), span)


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


def with_clips(
    footage: Footage, clips: Sequence[int], features: Features, pictures: Sequence[bytes]
) -> Footage:
    """A copy in which `clips` have other features and pictures."""
    index = torch.tensor(clips, dtype=torch.long)
    parts = {
        name: own.index_copy(0, index, getattr(features, name))
        for name, own in footage.features.parts().items()
    }
    new = dict(zip(clips, pictures, strict=True))
    shown = tuple(new.get(clip, own) for clip, own in enumerate(footage.pictures))
    return replace(footage, features=Features(**parts), pictures=shown)


def borrow(footage: Footage, donor: Footage, clips: Sequence[int]) -> Footage:
    return with_clips(
        footage, clips, donor.features[list(clips)], [donor.pictures[c] for c in clips]
    )


def blanked(
    backbone: Backbone, source: Source, picture: bytes, clip: int, grey: Bool[Tensor, "row column"]
) -> tuple[Features, bytes]:
    """Edits the pixels: masking a region's vector would leave its object in the other features."""
    frames = source.frames(backbone.config.sampling)[clip : clip + 1].copy()
    shown = from_jpeg(picture)
    for pixels in (frames, shown):
        sides = zip(pixels.shape[-3:-1], grey.shape, strict=True)
        rows, columns = (((np.arange(side) + 1) * cells - 1) // side for side, cells in sides)
        pixels[..., grey.numpy()[rows][:, columns], :] = GREY
    return backbone.encode(frames), to_jpeg(shown)
