"""The interface of a frozen encoder, and how one is found by name."""

import threading
from collections.abc import Sequence
from importlib import import_module

import torch
from jaxtyping import Float, UInt8
from torch import Tensor
from torch.nn.functional import interpolate, rms_norm

from cmqr.features.kinds import fetch_revision, kind_of
from cmqr.support.bulk import without_collection
from cmqr.support.errors import CmqrError


class Encoder:
    """Gives the outputs that its `Kind` declares.

    What else is in a batch changes only a result's last bits.
    """

    def __init__(
        self, name: str, device: torch.device, revision: str | None = None, int8: bool = False
    ) -> None:
        self.name, self.device, self.revision, self.int8 = name, device, revision, int8

    def encode_clips(
        self, frames: UInt8[Tensor, "clip frame height width 3"]
    ) -> dict[str, Float[Tensor, "clip ..."]]:
        """The fields of `Features` that this encoder supplies. No clip sees another."""
        raise NotImplementedError

    def encode_key_frames(
        self, frames: UInt8[Tensor, "clip height width 3"], size: int | None, regions: bool
    ) -> dict[str, Float[Tensor, "clip ..."]]:
        """`key_frame`, read at `size` if one is given, and `key_regions` if asked for."""
        raise NotImplementedError

    def encode_text(self, texts: Sequence[str]) -> list[Float[Tensor, "_ width"]]:
        """For each text a row for the whole of it, then, if it reads in context, one per word."""
        raise NotImplementedError

    def pixels(
        self,
        frames: UInt8[Tensor, "frame height width 3"],
        mean: Sequence[float],
        std: Sequence[float],
        size: int | None = None,
    ) -> Float[Tensor, "frame 3 rows columns"]:
        """Normalised and, if `size` is given, resized whole to that square."""
        if size is not None:
            planes = frames.permute(0, 3, 1, 2)
            frames = interpolate(planes, size, mode="bicubic", antialias=True).permute(0, 2, 3, 1)
        scale = 1 / (255 * torch.tensor(std, device=self.device))
        shift = torch.tensor(mean, device=self.device) * -255 * scale
        return torch.addcmul(shift, frames.to(self.device), scale).permute(0, 3, 1, 2)

    def refuse_overlong(
        self, texts: Sequence[str], ids: Sequence[Sequence[int]], most: int
    ) -> None:
        for text, tokens in zip(texts, ids, strict=True):
            if len(tokens) > most:
                raise CmqrError(
                    f"“{text[:40]}…” is too long: {self.name} reads {most} word pieces, "
                    f"and it has {len(tokens)}."
                )


_opened: dict[tuple[str, torch.device, str | None, bool], Encoder] = {}
_opening = threading.Lock()


def unit(vectors: Tensor) -> Tensor:
    """Scales each vector to a root mean square of 1, on the CPU."""
    return rms_norm(vectors.float(), vectors.shape[-1:], eps=1e-12).cpu()


def is_open(name: str, device: torch.device, revision: str | None, int8: bool) -> bool:
    return (name, device, revision, int8) in _opened


def shared_encoder(
    name: str, device: torch.device, revision: str | None = None, int8: bool = False
) -> Encoder:
    """Models that name the same revision of an encoder share one copy of it."""
    key = name, device, revision or fetch_revision(name), int8
    if key not in _opened:
        with _opening:
            if key not in _opened:
                module, _, kind = kind_of(name, key[2]).implementation.partition(".")
                with without_collection():
                    implementation = getattr(import_module(f"cmqr.features.{module}"), kind)
                _opened[key] = implementation(*key)
    return _opened[key]
