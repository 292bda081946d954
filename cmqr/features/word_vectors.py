"""Text encoders that look each word up, and need no download."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from cmqr.features.encoder import Encoder
from cmqr.support.errors import CmqrError


class HashedWords(Encoder):
    """Gives each word a fixed random vector. The network learns what they mean."""

    width = 128

    def vector(self, word: str) -> Tensor:
        noise = hashlib.shake_128(word.encode()).digest(self.width)
        return torch.tensor(list(noise)) - 127.5

    def encode_text(self, texts: Sequence[str]) -> list[Tensor]:
        sentences = [torch.stack([self.vector(word) for word in text.split()]) for text in texts]
        return [torch.cat([words.mean(0, keepdim=True), words]) for words in sentences]


class Glove(HashedWords):
    """Vectors from a GloVe text file, named as `glove:FILE`. Unknown words get hashed ones."""

    def __init__(self, *identity: Any) -> None:
        super().__init__(*identity)
        self.path = Path(self.name.removeprefix("glove:"))
        self.offsets: dict[bytes, int] = {}
        try:
            with self.path.open("rb") as file:
                self.width = len(file.readline().split()) - 1
                offset = file.seek(0)
                for line in file:
                    self.offsets.setdefault(line.partition(b" ")[0], offset)
                    offset += len(line)
        except OSError as error:
            raise CmqrError(
                f"Could not open the GloVe file {self.path}: {error.strerror}."
            ) from error
        if self.width < 2:
            raise CmqrError(
                f"{self.path} is not a GloVe file, with a word and its numbers on each line."
            )

    def vector(self, word: str) -> Tensor:
        offset = self.offsets.get(word.encode())
        if offset is None:
            return super().vector(word) / 200
        with self.path.open("rb") as file:
            file.seek(offset)
            return torch.tensor([float(x) for x in file.readline().split()[-self.width :]])
