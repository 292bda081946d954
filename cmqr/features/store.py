"""Keeps each encoder's output for each video, one whole file at a time."""

import re
from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from cmqr.features.config import BackboneConfig
from cmqr.files import replacing

FORMAT = 1


def slug(name: str) -> str:
    return re.sub(r"[^\w.-]+", "--", name)


class FeatureStore:
    """A folder of safetensors files, by preprocessing, then encoder, then the video's content.

    Everything that shapes a feature is in its path, so features that do not match a model are
    never found, and an interrupted extraction resumes at the first file that is missing.
    """

    def __init__(self, root: Path, config: BackboneConfig) -> None:
        sampling = f"{config.reader}-{config.clips}x{config.frames}x{config.size}"
        self.folder = root / f"features-v{FORMAT}" / sampling

    def path(self, encoder: str, key: str) -> Path:
        return self.folder / slug(encoder) / f"{key}.safetensors"

    def read(self, encoder: str, key: str) -> dict[str, Tensor] | None:
        """None if the entry is missing or damaged; either way it is computed again."""
        try:
            return load_file(self.path(encoder, key))
        except (OSError, SafetensorError):
            return None

    def write(self, encoder: str, key: str, tensors: Mapping[str, Tensor]) -> None:
        with replacing(self.path(encoder, key)) as draft:
            draft.write_bytes(save({name: part.contiguous() for name, part in tensors.items()}))
