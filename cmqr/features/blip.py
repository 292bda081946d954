"""BLIP-VQA, the reader: it attends to the patches of a few pictures together, and writes an answer.

Each picture's keys and values are computed once, whatever scenes and questions it is then part of.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from jaxtyping import Bool, Float, Int, UInt8
from torch import Tensor
from torch.nn.functional import pad
from torch.nn.functional import scaled_dot_product_attention as attention
from torch.nn.utils.rnn import pad_sequence

from cmqr.features.blip_layers import Config, Memory, Model, Padding
from cmqr.features.merging import Patches, by_token, through_merging
from cmqr.features.pretrained import Pretrained
from cmqr.features.token_tree import TokenTree, side_by_side
from cmqr.features.towers import join_heads, split_heads

MEAN, STD = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
LIKELY = 0.03
"""The reader writes every answer that it finds at least this likely."""
LONGEST_ANSWER = 8
MASK = "[MASK]"
OUTPUT = "text_decoder.cls.predictions"


@dataclass(frozen=True, eq=False)
class Picture:
    """Ready for any question to look at. The last two are as in `Patches`."""

    memory: Memory
    owners: Int[Tensor, " patch"]
    bias: Float[Tensor, "1 token"]


@dataclass(frozen=True, eq=False)
class Questions:
    """Questions that have looked at their scenes, ready for the decoder."""

    mean: Float[Tensor, "batch width"]
    present: Bool[Tensor, "batch 1 1 piece"]
    memory: Memory


class Blip(Pretrained[Model]):
    differentiated = ("text_encoder", "text_decoder")
    tied = (
        (f"{OUTPUT}.decoder.bias", f"{OUTPUT}.bias"),
        (f"{OUTPUT}.decoder.weight", "text_decoder.bert.embeddings.word_embeddings.weight"),
    )

    def __init__(self, *identity: Any) -> None:
        super().__init__(*identity)
        text = self.model.text
        self.start, self.end = text.bos_token_id, text.sep_token_id
        self.longest = text.max_position_embeddings
        self.encoder, self.decoder = self.model.text_encoder, self.model.text_decoder.bert
        self.predictions: Any = self.model.get_submodule(OUTPUT)

    def build(self, config: bytes) -> Model:
        return Model(Config.model_validate_json(config))

    @property
    def vocabulary_size(self) -> int:
        return self.model.text.vocab_size

    def encode_picture(self, picture: UInt8[Tensor, "height width 3"], size: int) -> Patches:
        """The fast path merges its tokens."""
        vision = self.model.vision_model
        tokens = vision.embeddings(self.pixels(picture[None], MEAN, STD, size).to(self.dtype))
        if self.int8:
            patches = through_merging(vision.encoder.each, tokens[0], self.attend)
        else:
            patches = Patches.apart(vision.encoder(tokens, self.attend)[0])
        return patches.with_tokens(vision.post_layernorm(patches.tokens))

    def remember(self, patches: Patches) -> Picture:
        here = patches.with_tokens(patches.tokens.to(self.device, self.dtype))
        memory = self.encoder.memory(here.tokens, self.attention_dtype)
        return Picture(memory, here.owners, here.bias.to(self.attention_dtype))

    def pieces(self, texts: Sequence[str]) -> list[list[int]]:
        """Each text's word pieces, between the marks for its start and end."""
        ids = [self.tokenizer.encode(text).ids for text in texts]
        self.refuse_overlong(texts, ids, self.longest)
        return ids

    def look(
        self,
        questions: Sequence[Sequence[str]],
        scenes: Bool[Tensor, "batch picture"],
        pictures: Sequence[Picture],
        patch_gates: Float[Tensor, "batch picture patch"] | None = None,
        word_gates: Float[Tensor, "batch word"] | None = None,
    ) -> Questions:
        """Each question, given as its words, attends to its own scene's pictures alone.

        A patch's gate scales the attention to it. A word's gate moves it from a mask to itself.
        """
        split = [self.tokenizer.encode([*words, "?"], is_pretokenized=True) for words in questions]
        pieces = [each.ids for each in split]
        self.refuse_overlong([" ".join(each) for each in questions], pieces, self.longest)
        ids, present = self._padded(pieces)
        places = torch.arange(ids.shape[1], device=self.device)
        rows = [column.nonzero()[:, 0].to(self.device) for column in scenes.T]
        tokens = self.encoder.embeddings(ids, places)
        if word_gates is not None:
            words = [len(questions[0]) if word is None else word for word in split[0].word_ids]
            masks = self.encoder.embeddings(
                ids.new_tensor([[self.tokenizer.token_to_id(MASK)]]), places
            )
            gates = pad(word_gates, (0, 1), value=1.0)[:, words, None]
            tokens = torch.lerp(masks.float(), tokens.float(), gates).to(self.dtype)
        token_gates = [
            None if patch_gates is None else by_token(patch_gates[readers, n].T, each.owners).T
            for n, (each, readers) in enumerate(zip(pictures, rows, strict=True))
        ]
        padding, sees = Padding(present), present[:, None, None]
        tokens = padding.removed(tokens)
        for number, layer in enumerate(self.encoder.layers):
            across = partial(_attend_to_scenes, pictures, number, rows, token_gates)
            tokens, _ = layer(tokens, sees, across, padding=padding)
        mean = padding.added(tokens).float().sum(1) / present.sum(1, keepdim=True)
        return Questions(mean, sees, self.decoder.memory(tokens, self.dtype, padding))

    def write(
        self, questions: Questions
    ) -> tuple[Float[Tensor, "batch state"], list[list[tuple[str, float]]]]:
        """The first states, and each row's likely answers with their log-probabilities.

        A row's likeliest beginning is always finished, so every row has an answer.
        """
        count = len(questions.mean)
        found: list[list[tuple[str, float]]] = [[] for _ in range(count)]
        rows, totals = torch.arange(count, device=self.device), questions.mean.new_zeros(count)
        ids, past = torch.full((count, 1), self.start, device=self.device), None
        greedy = torch.ones(count, dtype=torch.bool, device=self.device)
        for step in range(LONGEST_ANSWER + 1):
            place = torch.full((1, 1), step, device=self.device)
            begun = rows.bincount(minlength=count)[:, None]
            beginnings = Padding(torch.arange(int(begun.max()), device=self.device) < begun)
            states, past = self._decode(ids[:, -1:], place, None, questions, beginnings, past)
            logits = self._logits(states[:, 0])
            scores = logits.log_softmax(-1).add_(totals[:, None])
            if step == 0:
                first = self._states(states[:, 0], logits, questions)
                scores[:, self.end] = -torch.inf
            best = scores.argmax(1) if step < LONGEST_ANSWER else torch.full_like(rows, self.end)
            kept = (scores >= math.log(LIKELY)) & (step < LONGEST_ANSWER)
            kept[greedy, best[greedy]] = True
            parents, piece = kept.nonzero().T
            ended = piece == self.end
            for parent in parents[ended].tolist():
                text = self.tokenizer.decode(ids[parent, 1:].tolist(), False)
                found[int(rows[parent])].append((text, float(scores[parent, self.end])))
            parents, piece = parents[~ended], piece[~ended]
            if not len(parents):
                break
            greedy = greedy[parents] & (piece == best[parents])
            rows, totals = rows[parents], scores[parents, piece]
            ids = torch.cat([ids[parents], piece[:, None]], dim=1)
            past = [(keys[parents], values[parents]) for keys, values in past]
        return first, [sorted(each, key=lambda pair: -pair[1]) for each in found]

    def score(
        self, questions: Questions, answers: Sequence[tuple[str, ...]]
    ) -> tuple[Float[Tensor, "batch state"], Float[Tensor, " answer"], list[int]]:
        """The first states, then the log-probability and length of each row's answers in turn."""
        spelt = {each: [ids[1:] for ids in self.pieces(each)] for each in set(answers)}
        grown = {
            each: TokenTree.of([[self.start, *ids[:-1]] for ids in spelt[each]], self.device)
            for each in spelt
        }
        states, _ = self._decode(*side_by_side([grown[each] for each in answers]), questions)
        logits = self._logits(states)
        first = self._states(states[:, 0], logits[:, 0], questions)
        texts = [
            [(row, token, piece) for token, piece in zip(path, ids, strict=True)]
            for row, each in enumerate(answers)
            for path, ids in zip(grown[each].paths, spelt[each], strict=True)
        ]
        steps = pad_sequence([torch.tensor(each) for each in texts], True, -1).to(self.device)
        totals = torch.where(steps[..., 0] < 0, 0, logits.log_softmax(-1)[steps.unbind(-1)])
        return first, totals.sum(1).cpu(), [len(each) for each in texts]

    def _states(
        self, first: Tensor, logits: Tensor, questions: Questions
    ) -> Float[Tensor, "batch state"]:
        """The decoder's first state, the question's mean state, and the first softmax's log sum."""
        total = logits.logsumexp(-1, keepdim=True)
        return torch.cat([first.float(), questions.mean, total], dim=1).cpu()

    def _logits(self, states: Float[Tensor, "*rows width"]) -> Float[Tensor, "*rows piece"]:
        return self.predictions.decoder(states.to(self.dtype)).float()

    def encode_text(self, texts: Sequence[str]) -> list[Tensor]:
        """The output layer's weights and bias for an answer's first piece, then its length."""
        output, pieces = self.predictions.decoder, self.pieces(texts)
        first = [each[1] for each in pieces]
        lengths = output.bias.new_tensor([[len(each) - 1] for each in pieces])
        return list(
            torch.cat([output.weight[first], output.bias[first, None], lengths], 1)[:, None]
        )

    def _decode(
        self,
        pieces: Int[Tensor, "row token"],
        places: Int[Tensor, "#row token"],
        sees: Bool[Tensor, "row 1 token token"] | None,
        questions: Questions,
        beginnings: Padding | None = None,
        past: Memory | None = None,
    ) -> tuple[Tensor, Memory]:
        """A row for each question or, with `beginnings`, for each answer begun to each in turn."""
        tokens, seen = self.decoder.embeddings(pieces, places), []
        for number, layer in enumerate(self.decoder.layers):
            across = partial(_attend_to_questions, questions, number, beginnings)
            tokens, own = layer(tokens, sees, across, past[number] if past else None)
            seen.append(own)
        return self.predictions.transform(tokens), seen

    def _padded(self, pieces: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        ids = pad_sequence([torch.tensor(each) for each in pieces], batch_first=True)
        present = torch.arange(ids.shape[1]) < torch.tensor([[len(each)] for each in pieces])
        return ids.to(self.device), present.to(self.device)


def _attend_to_questions(
    questions: Questions,
    layer: int,
    beginnings: Padding | None,
    queries: Float[Tensor, "row head token width"],
) -> Float[Tensor, "row head token width"]:
    """Answers begun for one question go side by side, so that its memory is not copied for each."""
    if beginnings is None:
        return attention(queries, *questions.memory[layer], questions.present)
    heads = queries.shape[1]
    beside = split_heads(beginnings.added(queries.flatten(1)), heads)
    found = attention(beside, *questions.memory[layer], questions.present)
    return beginnings.removed(join_heads(found)).view_as(queries)


def _attend_to_scenes(
    pictures: Sequence[Picture],
    layer: int,
    rows: Sequence[Tensor],
    gates: Sequence[Tensor | None],
    queries: Float[Tensor, "batch head piece width"],
) -> Float[Tensor, "batch head piece width"]:
    """One softmax over all of a scene's patches, put together from one over each picture.

    For each picture, `rows` are those that read it, and `gates` are theirs, one for each token.
    """
    if not pictures:
        return torch.zeros_like(queries)
    given = queries.dtype
    queries = (queries * queries.shape[-1] ** -0.5).transpose(0, 1).to(pictures[0].bias.dtype)
    peaks = queries.new_full((len(pictures), *queries.shape[:3], 1), -torch.inf)
    found = []
    for number, (picture, readers, gate) in enumerate(zip(pictures, rows, gates, strict=True)):
        keys, values = picture.memory[layer]
        scores = torch.baddbmm(
            picture.bias, queries.index_select(1, readers).flatten(1, 2), keys.mT
        )
        peak = scores.detach().amax(-1, keepdim=True)
        weights = scores.sub_(peak).exp_()
        total = weights.sum(-1, keepdim=True, dtype=torch.float32)
        if gate is not None:
            weights = weights * gate.repeat_interleave(queries.shape[2], dim=0).to(weights.dtype)
        peaks[number][:, readers] = peak.unflatten(1, (len(readers), -1))
        found.append(torch.cat([weights @ values, total], -1).unflatten(1, (len(readers), -1)))
    sums = queries.new_zeros(*queries.shape[:3], queries.shape[3] + 1, dtype=torch.float32)
    for share, part, readers in zip(peaks.float().softmax(0), found, rows, strict=True):
        sums.index_add_(1, readers, share[:, readers] * part)
    return (sums[..., :-1] / sums[..., -1:]).transpose(0, 1).to(given)
