"""The interface of a frozen encoder, and how one is found by name."""

import json
import threading
from collections.abc import Sequence
from importlib import import_module

import torch
from jaxtyping import Float, UInt8
from torch import Tensor
from torch.nn.functional import interpolate, rms_norm

from cmqr.errors import CmqrError
from cmqr.hub import model_folder

# Imported on first use: transformers takes seconds to load, and stored features need none of it.
BUILT_IN = {
    "pixels": "pixels.PixelEncoder",
    "hashed-words": "word_vectors.HashedWords",
    "glove": "word_vectors.Glove",
}
BY_MODEL_TYPE = {
    "xclip": "xclip.XClip",
    "siglip": "siglip.Siglip",
    "blip": "blip.Blip",
    "bert": "bert.Bert",
    "resnet": "resnet.ResNet",
}


class Encoder:
    """Reads clips, text or both. What else is in a batch changes only a result's last bits."""

    def __init__(self, name: str, device: torch.device) -> None:
        self.name = name
        self.device = device

    def encode_clips(
        self, frames: UInt8[Tensor, "clip frame height width 3"]
    ) -> dict[str, Float[Tensor, "clip ..."]]:
        """The fields of `Features` that this encoder supplies. No clip sees another."""
        raise CmqrError(f"{self.name} cannot encode video.")

    def encode_key_frames(
        self, frames: UInt8[Tensor, "clip height width 3"], size: int | None, regions: bool
    ) -> dict[str, Float[Tensor, "clip ..."]]:
        """`key_frame`, read at `size` if one is given, and `key_regions` if asked for."""
        raise CmqrError(f"{self.name} cannot be the key frame's encoder.")

    def encode_text(self, texts: Sequence[str]) -> list[Float[Tensor, "_ width"]]:
        """For each text a row for the whole of it, then, if it reads in context, one per word."""
        raise CmqrError(f"{self.name} cannot encode text.")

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


_opened: dict[tuple[str, torch.device], Encoder] = {}
_opening = threading.Lock()


def unit(vectors: Tensor) -> Tensor:
    """Scales each vector to a root mean square of 1, on the CPU."""
    return rms_norm(vectors.float(), vectors.shape[-1:], eps=1e-12).cpu()


def shared_encoder(name: str, device: torch.device) -> Encoder:
    """Models that name the same encoder share one copy of it."""
    if (name, device) not in _opened:
        with _opening:
            if (name, device) not in _opened:
                _opened[name, device] = _open(name, device)
    return _opened[name, device]


def _open(name: str, device: torch.device) -> Encoder:
    """A built-in encoder, or a pretrained one from the Hub or a folder."""
    path = BUILT_IN.get(name.partition(":")[0])
    if path is None:
        model_type = json.loads((model_folder(name) / "config.json").read_bytes()).get("model_type")
        path = BY_MODEL_TYPE.get(model_type)
        if path is None:
            known = ", ".join(BY_MODEL_TYPE)
            raise CmqrError(f"{name} is a {model_type} model; a backbone must be one of {known}.")
    module, _, kind = path.partition(".")
    encoder: Encoder = getattr(import_module(f"cmqr.features.{module}"), kind)(name, device)
    return encoder
