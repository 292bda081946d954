"""Reads a feature store of format 1. It has no checksums, so its content is checked for sense."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property

import torch
from torch import Tensor

from cmqr.features.store import FeatureStore
from cmqr.features.text_store import TextStore, as_vectors
from cmqr.support.tensor_files import has_hole
from cmqr.video.picture import from_jpeg

ALIKE = 3
"""Two spellings can have the same word pieces. This many mean that a tokenizer had no words."""


class FeatureStoreV1(FeatureStore):
    version = 1

    def plausible(self, tensors: Mapping[str, Tensor]) -> bool:
        if "jpeg" not in tensors:
            return all(map(_is_unit, tensors.values()))
        try:
            for jpeg in tensors["jpeg"].split(tensors["jpeg_sizes"].tolist()):
                from_jpeg(jpeg.numpy().tobytes())
        except OSError, ValueError, KeyError, RuntimeError:
            return False
        return not has_hole(tensors["jpeg"])


class TextStoreV1(TextStore):
    version = 1

    def read_vectors(self, texts: Sequence[str]) -> dict[str, Tensor]:
        found = super().read_vectors(texts)
        return {} if found and self._garbled else found

    def _whole(self, text: str, rows: int, data: bytes, checksum: int | None = None) -> bool:
        try:
            return _is_unit(as_vectors(rows, data))
        except TypeError, ValueError, RuntimeError:
            return False

    @cached_property
    def _garbled(self) -> bool:
        """Whether it was ever written through a tokenizer that lacked its files.

        Not every such vector has a twin, so none of the file is then believed.
        """
        with self._repairing(), self._connect() as database:
            counts = Counter(map(hash, database.execute("SELECT data FROM vectors")))
            return max(counts.values()) >= ALIKE
        return True


def _is_unit(vectors: Tensor) -> bool:
    """Whether each has a root mean square of 1, but for its type's rounding."""
    if not vectors.is_floating_point():
        return False
    error = vectors.float().square().mean(-1).sqrt() - 1
    return bool((error.abs() <= torch.finfo(vectors.dtype).eps * 0.6).all())
