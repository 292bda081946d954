"""Vision-language models that answer in a chat. The frames come first, and then the question."""

from collections.abc import Sequence
from copy import deepcopy
from functools import cached_property, partial
from inspect import signature
from string import ascii_uppercase
from typing import Any

import numpy as np
import torch
import transformers
from jaxtyping import Float
from PIL import Image
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from cmqr.adapters.calls import Frames, frames_key
from cmqr.data.table import read_json
from cmqr.features.stock import Stock
from cmqr.support.errors import CmqrError
from cmqr.support.hub import model_folder
from cmqr.support.recent import Recent

BRIEFLY = "Answer with one word or a short phrase."
BY_LETTER = "Answer with the letter."
LONGEST_ANSWER = 32
"""In tokens."""

State = tuple[Any, Float[Tensor, " token"], str]
"""After a prompt: the keys and values, the next token's log-probabilities, and its text."""


class Weights(Stock):
    architecture = transformers.AutoModelForImageTextToText


class ChatModel:
    """Any model with a chat template, through its own processor, which encodes at every call."""

    def __init__(self, name: str, device: torch.device) -> None:
        self.name, self.device = name, device
        self._states = Recent[State](1)

    @cached_property
    def weights(self) -> Weights:
        return Weights(self.name, self.device)

    def load(self) -> None:
        self.weights.stock_tokenizer("warm up")

    @torch.no_grad()
    def write(self, frames: Frames, question: str) -> list[str]:
        """Its greedy answer."""
        cache, scores, _ = self._state(frames, f"{question}\n{BRIEFLY}")
        cache, written = deepcopy(cache), list[int]()
        while len(written) < LONGEST_ANSWER and (token := int(scores.argmax())) not in self._ends:
            written.append(token)
            scores = self._continue(cache, torch.tensor([[token]]))[0, -1]
        text = self.weights.stock_tokenizer.decode(written, skip_special_tokens=True)
        return [" ".join(text.split()).removesuffix(".")]

    @torch.no_grad()
    def score(self, frames: Frames, question: str, answer: str) -> float:
        return self._log_prob(self._state(frames, f"{question}\n{BRIEFLY}"), answer)

    @torch.no_grad()
    def choose(self, frames: Frames, question: str, answers: Sequence[str]) -> np.ndarray:
        """The options are lettered, as these models are trained, and the letters are scored."""
        letters = ascii_uppercase[: len(answers)]
        options = "".join(f"\n{a}. {b}" for a, b in zip(letters, answers, strict=True))
        cache, _, prompt = self._state(frames, f"{question}\nChoices:{options}\n{BY_LETTER}")
        replies = self._tokens_after(prompt, [f"Answer: {letter}" for letter in letters])
        scores = self._continue(deepcopy(cache), torch.tensor([replies[0][:-1]]))[0, -1]
        return scores[[reply[-1] for reply in replies]].cpu().numpy()

    def _tokens_after(self, prompt: str, replies: Sequence[str]) -> list[tuple[int, ...]]:
        """A reply's first token depends on what stands before it."""
        tail = prompt[-40:]
        texts = [tail, *(tail + " " * (not tail[-1].isspace()) + reply for reply in replies)]
        before, *whole = self.weights.stock_tokenizer(texts, add_special_tokens=False).input_ids
        return [tuple(each[len(before) :]) for each in whole]

    def _log_prob(self, state: State, answer: str) -> float:
        """Of writing it and stopping, with or without a capital and a full stop."""
        cache, first, prompt = state
        bare = answer.removesuffix(".")
        cases = {bare, bare[:1].upper() + bare[1:], bare[:1].lower() + bare[1:]}
        replies = [each + stop for each in cases for stop in ("", ".")]
        spellings = sorted(set(self._tokens_after(prompt, replies)) - {()})
        ids = pad_sequence([torch.tensor(each) for each in spellings], batch_first=True)
        cache = deepcopy(cache)
        cache.batch_repeat_interleave(len(ids))
        scores = torch.cat([first.expand(len(ids), 1, -1), self._continue(cache, ids)], 1).cpu()
        totals = [
            row[range(len(each)), each].sum() + row[len(each), self._ends].logsumexp(0)
            for row, each in zip(scores, spellings, strict=True)
        ]
        return float(torch.stack(totals).logsumexp(0))

    def _continue(self, cache: Any, ids: Tensor) -> Float[Tensor, "batch place token"]:
        return self._forward(cache, input_ids=ids.to(self.device)).logits.float().log_softmax(-1)

    def _forward(self, cache: Any, **inputs: Any) -> Any:
        model = self.weights.model
        # The argument's name depends on the version of transformers.
        name = "cache" if "cache" in signature(model.forward).parameters else "past_key_values"
        return model(**inputs, **{name: cache}, use_cache=True)

    @cached_property
    def _ends(self) -> list[int]:
        ends = self.weights.model.generation_config.eos_token_id
        return np.ravel(
            self.weights.stock_tokenizer.eos_token_id if ends is None else ends
        ).tolist()

    def _state(self, frames: Frames, text: str) -> State:
        content = [*[{"type": "image"}] * len(frames), {"type": "text", "text": text}]
        chat = [{"role": "user", "content": content}]
        return self._states.get((frames_key(frames), text), lambda: self._read(frames, chat))

    @cached_property
    def _processor(self) -> Any:
        try:
            processor = transformers.AutoProcessor.from_pretrained(model_folder(self.name))
        except (ImportError, OSError, ValueError) as error:
            cause = " ".join(str(error).split()).split(". ")[0].rstrip(".")
            raise CmqrError(f"The processor of {self.name} does not load ({cause}).") from error
        if not getattr(processor, "chat_template", None):
            raise CmqrError(f"{self.name} has no chat template; cmqr.wrap takes any model.")
        return processor

    def _read(self, frames: Frames, chat: list[dict[str, Any]]) -> State:
        prompt = self._processor.apply_chat_template(chat, add_generation_prompt=True)
        start = self.weights.stock_tokenizer.bos_token
        inputs = self._processor(
            text=prompt,
            images=[Image.fromarray(frame) for frame in frames] or None,
            add_special_tokens=not (start and prompt.startswith(start)),
            return_tensors="pt",
        ).to(self.device, self.weights.dtype)
        output = self._forward(None, **inputs)
        return output.past_key_values, output.logits[0, -1].float().log_softmax(-1), prompt


class SmolVlm(ChatModel):
    """SmolVLM and Idefics3, without their processor, which needs torchvision.

    A frame is resized whole to one tile. It is encoded once, and the language model reads each
    choice of frames once, whatever is then asked.
    """

    def __init__(self, name: str, device: torch.device) -> None:
        super().__init__(name, device)
        self._frames, self._openings = Recent[Tensor](256), Recent[Any](16)

    @cached_property
    def _template(self) -> str | None:
        apart = model_folder(self.name) / "chat_template.json"
        return read_json(apart)["chat_template"] if apart.exists() else None

    def _read(self, frames: Frames, chat: list[dict[str, Any]]) -> State:
        prompt = self.weights.stock_tokenizer.apply_chat_template(
            chat, chat_template=self._template, add_generation_prompt=True, tokenize=False
        )
        opening, *_, rest = prompt.split("<image>", len(frames)) if len(frames) else ("", prompt)
        cache = None
        if len(frames):
            key = frames_key(frames)
            cache = deepcopy(self._openings.get(key, lambda: self._open(opening, frames)))
        output = self._forward(cache, input_ids=self._ids(rest), logits_to_keep=1)
        return output.past_key_values, output.logits[0, -1].float().log_softmax(-1), prompt

    def _open(self, opening: str, frames: Frames) -> Any:
        text_model = self.weights.model.model.text_model
        embed, fence, parts = text_model.get_input_embeddings(), "<fake_token_around_image>", []
        for frame in frames:
            encoded = self._frames.get(frames_key(frame), partial(self._encode, frame))
            parts += [embed(self._ids(f"{fence}<global-img>")), encoded, embed(self._ids(fence))]
        tokens = torch.cat([embed(self._ids(opening)), *parts], 1)
        return text_model(inputs_embeds=tokens, use_cache=True).past_key_values

    def _encode(self, frame: np.ndarray) -> Float[Tensor, "1 token width"]:
        model, half = self.weights.model.model, (0.5, 0.5, 0.5)
        size = model.config.vision_config.image_size
        pixels = self.weights.pixels(torch.from_numpy(frame)[None], half, half, size)
        patches = model.vision_model(pixel_values=pixels.to(self.weights.dtype))
        return model.connector(patches.last_hidden_state)

    def _ids(self, text: str) -> Tensor:
        ids = self.weights.stock_tokenizer(text, add_special_tokens=False).input_ids
        return torch.tensor([ids], device=self.device)
