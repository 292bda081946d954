"""BLIP-VQA on its own: it reads all the kept frames together, at the size it was trained on."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch

from cmqr.adapters.calls import Frames, frames_key
from cmqr.features.blip import Blip, Picture, Questions
from cmqr.features.encoder import shared_encoder
from cmqr.features.merging import Patches
from cmqr.features.scene_reader import WRITTEN, phrase
from cmqr.support.recent import Recent
from cmqr.support.text import normalise_answer, split_words


class BlipVqa:
    """Each frame is encoded once. With no frames, its cross-attention has nothing to add."""

    def __init__(self, name: str, device: torch.device) -> None:
        self.name, self.device = name, device
        self._patches, self._memories = Recent[Patches](256), Recent[Picture](8)
        self._looks = Recent[Questions](4)

    @cached_property
    def model(self) -> Blip:
        model = shared_encoder(self.name, self.device)
        assert isinstance(model, Blip)
        return model

    def load(self) -> None:
        self.model.pieces(["warm up"])

    @torch.no_grad()
    def write(self, frames: Frames, question: str) -> list[str]:
        _, (found,) = self.model.write(self._look(frames, question))
        likeliest = {normalise_answer(text): text for text, _ in reversed(found[:WRITTEN])}
        return list(likeliest.values())

    @torch.no_grad()
    def score(self, frames: Frames, question: str, answer: str) -> float:
        """As it is spelt, or as BLIP would spell it."""
        forms = {tuple(self.model.pieces([each])[0]): each for each in (answer, phrase(answer))}
        return float(self._log_probs(frames, question, list(forms.values())).logsumexp(0))

    @torch.no_grad()
    def choose(self, frames: Frames, question: str, answers: Sequence[str]) -> np.ndarray:
        return self._log_probs(frames, question, [phrase(each) for each in answers]).cpu().numpy()

    def _log_probs(self, frames: Frames, question: str, answers: list[str]) -> torch.Tensor:
        return self.model.score(self._look(frames, question), [tuple(answers)])[1]

    def _look(self, frames: Frames, question: str) -> Questions:
        def look() -> Questions:
            memories = [self._memory(frame) for frame in frames]
            scene = torch.ones(1, len(frames), dtype=torch.bool)
            return self.model.look([split_words(question)], scene, memories)

        return self._looks.get((frames_key(frames), question), look)

    def _memory(self, frame: np.ndarray) -> Picture:
        key, size = frames_key(frame), self.model.model.vision.image_size

        def encode() -> Patches:
            return self.model.encode_picture(torch.from_numpy(frame), size)

        return self._memories.get(key, lambda: self.model.remember(self._patches.get(key, encode)))
