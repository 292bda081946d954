"""Reads a causal scene closely: a question and a few key frames in, a state and answers out."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

import torch
from jaxtyping import Bool, Float
from torch import Tensor

from cmqr.features.lineup import Lineup
from cmqr.features.merging import Patches
from cmqr.features.store import FeatureStore
from cmqr.features.text_store import TextStore
from cmqr.support.progress import Progress, silent, stop_if_abandoned, while_wanted
from cmqr.support.recent import Recent
from cmqr.support.text import normalise_answer, split_words
from cmqr.video.picture import from_jpeg

if TYPE_CHECKING:
    from cmqr.features.blip import Blip, Picture, Questions

WRITTEN = 6
"""The most answers of its own that the reader gives."""
ROWS_AT_ONCE, PICTURES_AT_ONCE = 48, 16


@dataclass(frozen=True)
class Prompt:
    """All that the reader is shown."""

    words: tuple[str, ...]
    pictures: tuple[bytes, ...]
    """The scene's key frames as JPEGs: the very pictures that a person sees."""
    options: tuple[str, ...] = ()

    @cached_property
    def key(self) -> str:
        parts = self.words, sorted(map(picture_key, set(self.pictures))), self.options
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


@dataclass(frozen=True, eq=False)
class Response:
    """What the reader made of one prompt. With options, `answers` are those, in their order."""

    state: Float[Tensor, " state"]
    """The decoder's first state, the question's mean state, and the first softmax's log sum."""
    answers: tuple[str, ...]
    log_probs: Float[Tensor, " answer"]
    lengths: Float[Tensor, " answer"]
    """In word pieces, with the end mark."""

    @property
    def best(self) -> str:
        return self.answers[int(self.log_probs.argmax())]


def picture_key(picture: bytes) -> str:
    return hashlib.sha256(picture).hexdigest()[:32]


class SceneReader:
    """Safe to share by threads. A picture is encoded when a scene first holds it."""

    def __init__(self, lineup: Lineup, root: Path) -> None:
        config = lineup.config
        assert config.scene_reader is not None
        self.name, self.size = config.scene_reader, config.scene_reader_size
        self._lineup, self._root, self._store = lineup, root, FeatureStore(root, config)
        self._patches = Recent[Patches](128)
        self._memories = Recent["Picture"](8)
        self._recent = Recent[list[Response]](64)

    @property
    def model(self) -> Blip:
        return cast("Blip", self._lineup.encoder(self.name))

    @property
    def _entry(self) -> str:
        merged = "-merged" * self._lineup.int8
        return self._lineup.filed(self.name, f"{self.name}-at-{self.size}{merged}")

    @property
    def _responses(self) -> TextStore:
        return TextStore(self._root, self._entry, cached=True)

    def beginnings(self, answers: Sequence[str]) -> Float[Tensor, "answer beginning"]:
        """What scores each answer's first word piece against a state, and then its length."""
        return torch.cat(self.model.encode_text(answers)).float()

    @torch.no_grad()
    def read_ahead(self, pictures: Sequence[bytes]) -> None:
        """Encodes pictures that no scene has held yet, so that none has to wait for them."""
        for picture in while_wanted(pictures):
            self._memory(picture, keep=False)

    def read(self, prompts: Sequence[Prompt]) -> list[Response]:
        """Remembered by the whole batch, since a response's last bits depend on its company."""
        keys = tuple(prompt.key for prompt in prompts)
        return self._recent.get(
            keys,
            lambda: [
                each for run in while_wanted(_runs(prompts)) for each in self._read(run, keep=False)
            ],
        )

    def read_and_keep(
        self, prompts: Sequence[Prompt], progress: Progress = silent
    ) -> list[Response]:
        """For data sets: patches and responses are stored. Keep a video's prompts together."""
        distinct = {prompt.key: prompt for prompt in prompts}
        found = {k: _unpacked(v) for k, v in self._responses.read(list(distinct)).items()}
        for run in _runs([prompt for key, prompt in distinct.items() if key not in found]):
            fresh = {
                prompt.key: _packed(response)
                for prompt, response in zip(run, self._read(run, keep=True), strict=True)
            }
            self._responses.write(fresh)
            found |= {key: _unpacked(each) for key, each in fresh.items()}
            progress("Reading scenes", len(found), len(distinct))
        return [found[prompt.key] for prompt in prompts]

    def gated(
        self,
        prompt: Prompt,
        patches: Float[Tensor, "batch picture patch"],
        words: Float[Tensor, "batch word"] | None = None,
    ) -> list[Response]:
        """The prompt's own answers, scored again under each row of gates, for gradients."""
        memories, rows = [self._memory(each, keep=False) for each in prompt.pictures], len(patches)
        scenes = torch.ones(rows, len(memories), dtype=torch.bool)
        questions = self.model.look([prompt.words] * rows, scenes, memories, patches, words)
        return self._scored(
            questions, [self.read([prompt])[0].answers] * rows, bool(prompt.options)
        )

    @property
    def grid(self) -> int:
        """Patches along a picture's side."""
        return self.size // self.model.model.vision.patch_size

    @torch.no_grad()
    def _read(self, prompts: Sequence[Prompt], keep: bool) -> list[Response]:
        pictures = sorted({each for prompt in prompts for each in prompt.pictures})
        scenes = torch.tensor([[each in p.pictures for each in pictures] for p in prompts])
        memories = [self._memory(picture, keep) for picture in pictures]
        return self._respond(prompts, scenes, memories)

    @torch.inference_mode()
    def _respond(
        self,
        prompts: Sequence[Prompt],
        scenes: Bool[Tensor, "prompt picture"],
        memories: Sequence[Picture],
    ) -> list[Response]:
        """The memories are made outside inference mode, as gradients pass through them later."""
        questions = self.model.look([prompt.words for prompt in prompts], scenes, memories)
        if prompts[0].options:
            return self._scored(questions, [prompt.options for prompt in prompts], True)
        responses = []
        for state, found in zip(*self.model.write(questions), strict=True):
            answers, log_probs = zip(*found[:WRITTEN], strict=True)
            lengths = [len(each) - 1.0 for each in self.model.pieces(answers)]
            responses.append(Response(state, answers, *map(torch.tensor, (log_probs, lengths))))
        return responses

    def _scored(
        self, questions: Questions, answers: Sequence[tuple[str, ...]], typed: bool
    ) -> list[Response]:
        sizes = [len(each) for each in answers]
        texts = [tuple(map(phrase, each)) for each in answers] if typed else answers
        states, log_probs, lengths = self.model.score(questions, texts)
        parts = states, answers, log_probs.split(sizes), torch.tensor(lengths).float().split(sizes)
        return [Response(*row) for row in zip(*parts, strict=True)]

    def _memory(self, picture: bytes, keep: bool) -> Picture:
        return self._memories.get(
            picture, lambda: self.model.remember(self._encoded(picture, keep))
        )

    def _encoded(self, picture: bytes, keep: bool) -> Patches:
        return self._patches.get(picture, partial(self._encode, picture, keep))

    def _encode(self, picture: bytes, keep: bool) -> Patches:
        """One picture at a time, so that its patches do not depend on the rest of its scene."""
        if stored := self._store.read(self._entry, picture_key(picture)):
            return replace(Patches.apart(stored.pop("patches")), **stored)
        stop_if_abandoned()
        pixels = torch.from_numpy(from_jpeg(picture))
        patches = self.model.encode_picture(pixels, self.size)
        patches = patches.with_tokens(patches.tokens.half().cpu())
        if keep:
            entry = {"patches": patches.tokens, "owners": patches.owners}
            self._store.write(self._entry, picture_key(picture), entry)
        return patches


def phrase(answer: str) -> str:
    """As the reader would write it: numbers in digits, and no article in front."""
    words = split_words(normalise_answer(answer))
    return " ".join(words[1:] if words[1:] and words[0] in ("a", "an", "the") else words) or "none"


def _runs(prompts: Sequence[Prompt]) -> Iterator[list[Prompt]]:
    """Cuts the prompts into batches that are of one kind, and whose memories fit together."""
    run: list[Prompt] = []
    for prompt in prompts:
        pictures = {each for member in (*run, prompt) for each in member.pictures}
        full = len(run) == ROWS_AT_ONCE or len(pictures) > PICTURES_AT_ONCE
        if run and (full or bool(prompt.options) != bool(run[0].options)):
            yield run
            run = []
        run.append(prompt)
    if run:
        yield run


def _packed(response: Response) -> bytes:
    about = response.answers, response.log_probs.tolist(), response.lengths.tolist()
    return json.dumps(about).encode() + b"\n" + response.state.half().numpy().tobytes()


def _unpacked(stored: bytes) -> Response:
    about, _, state = stored.partition(b"\n")
    answers, log_probs, lengths = json.loads(about)
    return Response(
        torch.frombuffer(bytearray(state), dtype=torch.float16),
        tuple(answers),
        torch.tensor(log_probs),
        torch.tensor(lengths),
    )
