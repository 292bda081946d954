"""What the frozen backbones make of a video and of a question."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Self

import torch
from jaxtyping import Bool, Float
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from cmqr.video.video import Clips

BULKY = ("regions", "key_regions")
"""Nine tenths of a video's features. Eight bits keep their cosines above 0.999."""


@dataclass(frozen=True, eq=False)
class Tensors:
    """A record of tensors that share their leading axes. A part that is lacking is None."""

    def parts(self) -> dict[str, Tensor]:
        named = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: part for name, part in named.items() if part is not None}

    def map(self, change: Callable[[Tensor], Tensor]) -> Self:
        return type(self)(**{name: change(part) for name, part in self.parts().items()})

    def to(self, device: torch.device) -> Self:
        return self.map(lambda part: part.to(device, non_blocking=device.type == "cuda"))

    def __getitem__(self, index: Tensor | slice | int | list[int] | None) -> Self:
        return self.map(lambda part: part[index])


@dataclass(frozen=True, eq=False)
class Features(Tensors):
    """Each clip is encoded on its own, so clips can be dropped, swapped and spliced exactly.

    Every vector has a root mean square of 1.
    """

    appearance: Float[Tensor, "*batch clip frame appearance"]
    motion: Float[Tensor, "*batch clip motion"]
    key_frame: Float[Tensor, "*batch clip key"] | None = None
    regions: Float[Tensor, "*batch clip region visual"] | None = None
    """The key frame's square grid, row by row."""
    key_regions: Float[Tensor, "*batch clip key_region key"] | None = None
    """The same from the key frame's encoder, on its own grid."""


@dataclass(frozen=True, eq=False)
class Text(Tensors):
    """A vector for each word, and one for the whole question."""

    words: Float[Tensor, "batch word word_width"]
    sentence: Float[Tensor, "batch sentence_width"]
    present: Bool[Tensor, "batch word"]
    """False where a shorter question was padded."""

    @classmethod
    def pad(cls, words: Sequence[Tensor], sentences: Tensor) -> Self:
        lengths = torch.tensor([len(each) for each in words])
        padded = pad_sequence(list(words), batch_first=True)
        return cls(padded, sentences, torch.arange(padded.shape[1]) < lengths[:, None])


@dataclass(frozen=True, eq=False)
class EncodedVideo(Clips):
    """One encoded video: its features, and enough to show it without the file."""

    key: str
    """Names the content and the span that was read."""
    features: Features
