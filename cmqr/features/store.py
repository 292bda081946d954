"""Keeps each encoder's output for each video, one whole file at a time."""

import re
from collections.abc import Mapping
from pathlib import Path

from torch import Tensor

from cmqr.features.config import BackboneConfig
from cmqr.support.tensor_files import DamagedError, read_tensors, write_tensors

FORMAT = 2
"""Version 2 added checksums and revisions. `store_v1` reads version 1."""


def slug(name: str) -> str:
    return re.sub(r"[^\w.-]+", "--", name)


class FeatureStore:
    """A folder of safetensors files, by preprocessing, then encoder, then the video's content.

    The settings that shape a feature are in its path, so features that do not match a model are
    never found, and an interrupted extraction resumes at the first file that is missing.
    """

    version = FORMAT

    def __init__(self, root: Path, config: BackboneConfig) -> None:
        sampling = f"{config.reader}-{config.clips}x{config.frames}x{config.size}"
        self.folder = root / f"features-v{self.version}" / sampling

    def path(self, encoder: str, key: str) -> Path:
        return self.folder / slug(encoder) / f"{key}.safetensors"

    def read(self, encoder: str, key: str, decoder: int | None = None) -> dict[str, Tensor] | None:
        """None if the entry is missing, damaged, or not from the `decoder` that is asked for."""
        try:
            tensors, about, checked = read_tensors(self.path(encoder, key))
        except OSError, DamagedError:
            return None
        current = decoder is None or about.get("decoder") == str(decoder)
        return tensors if current and (checked or self.plausible(tensors)) else None

    def write(
        self, encoder: str, key: str, tensors: Mapping[str, Tensor], decoder: int | None = None
    ) -> None:
        about = {} if decoder is None else {"decoder": str(decoder)}
        write_tensors(self.path(encoder, key), tensors, about)

    def plausible(self, tensors: Mapping[str, Tensor]) -> bool:
        """Whether to believe an entry that has no checksum."""
        return False
