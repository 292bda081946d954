"""Interventions on the input: other words, other clips, other pixels."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import torch

from cmqr.data.question import question_words
from cmqr.errors import CmqrError
from cmqr.explain.intervention import Intervention
from cmqr.features.backbone import Backbone
from cmqr.features.records import Features, Footage
from cmqr.text import split_words
from cmqr.video import Source
from cmqr.video.picture import from_jpeg, to_jpeg

GREY = 127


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
    backbone: Backbone,
    source: Source,
    picture: bytes,
    clip: int,
    cells: Iterable[tuple[int, int]],
    grid: int,
) -> tuple[Features, bytes]:
    """Edits the pixels: masking a region's vector would leave its object in the other features."""
    frames, shown = (
        source.frames(backbone.config.sampling)[clip : clip + 1].copy(),
        from_jpeg(picture),
    )
    for row, column in cells:
        for pixels in (frames, shown):
            top, bottom = np.array([row, row + 1]) * pixels.shape[-3] // grid
            left, right = np.array([column, column + 1]) * pixels.shape[-2] // grid
            pixels[..., top:bottom, left:right, :] = GREY
    return backbone.encode(frames), to_jpeg(shown)
