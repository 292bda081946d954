"""Reads the views out of a forward pass."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from jaxtyping import Float
from torch import Tensor

from cmqr.answers import Answers
from cmqr.explain.explanation import Answer, CoAttention, Entry, Layer, Lgcam, Maps, StreamAttention
from cmqr.explain.inquiry import Inquiry
from cmqr.model import Network

BEST = 5
ENTRIES = 3
STANDS_OUT = 2.0
"""How many times the mean score of the worse half of the clips the best clip's must be."""


def listed(values: Tensor) -> Any:
    return values.detach().cpu().double().round(decimals=6).tolist()


def best_answers(answers: Answers, row: int) -> list[Answer]:
    return [Answer(text=text, probability=round(p, 6)) for text, p in answers.top(row, BEST)]


def stands_out(inquiry: Inquiry) -> bool | None:
    """Whether the scores favour some clips. It is about the scores, whichever clips were picked."""
    if inquiry.trace.selection is None:
        return None
    scores = inquiry.shown(inquiry.trace.selection.scores[0]).cpu()[inquiry.present > 0].sort()[0]
    return len(scores) > 1 and bool(scores[-1] > STANDS_OUT * scores[: len(scores) // 2].mean())


@torch.no_grad()
def entry_names(network: Network, answers: Sequence[str]) -> dict[str, list[str]]:
    """Names each dictionary entry by its two nearest answers, where text shares its space."""
    names = {}
    for stream, dictionary in network.causal.dictionaries.items():
        names[stream] = [f"entry {number}" for number in range(len(dictionary.entries))]
        wordy = [number for number, answer in enumerate(answers) if answer[:1].isalpha()]
        if network.shapes.aligned and len(wordy) > 1:
            vectors = network.head.centre(network.head.answer_vectors)[
                wordy, : dictionary.entries.shape[1]
            ]
            nearest = (
                (dictionary.entries @ torch.nn.functional.normalize(vectors).T).topk(2).indices
            )
            names[stream] = [
                ", ".join(answers[wordy[i]] for i in pair) for pair in nearest.tolist()
            ]
    return names


def lgcam_view(inquiry: Inquiry, names: Mapping[str, Sequence[str]]) -> Lgcam | None:
    streams = {}
    for stream, weights in inquiry.trace.whole.front_door.items():
        drawn = inquiry.shown(weights.entries[0].mean(1), mean=True)
        shares, numbers = drawn.topk(min(ENTRIES, drawn.shape[1]))
        entries = [
            [
                Entry(index=i, name=names[stream][i], weight=w)
                for i, w in zip(each, its, strict=True)
                if w and kept
            ]
            for each, its, kept in zip(
                numbers.tolist(),
                listed(shares),
                inquiry.present * inquiry.controls.global_branch,
                strict=True,
            )
        ]
        local, global_ = (
            listed(inquiry.shown(w[0].sum(1))) for w in (weights.local, weights.global_)
        )
        streams[stream] = StreamAttention(local=local, global_=global_, entries=entries)
    return Lgcam(**streams) if streams else None


def by_word(inquiry: Inquiry, values: Float[Tensor, "kept ..."]) -> Float[Tensor, "word ..."]:
    """Gives each masked word a row of zeros."""
    full = values.new_zeros(len(inquiry.words), *values.shape[1:])
    full[inquiry.kept_words] = values
    return full


def coattention_view(inquiry: Inquiry, grid: int) -> CoAttention | None:
    layers = inquiry.trace.whole.coattention
    if not layers:
        return None
    shape = -1, grid, grid

    def maps(layer: int, heads: slice) -> dict[str, Any]:
        looks, reads = layers[layer].word_to_region, layers[layer].region_to_word
        view: dict[str, Any] = dict.fromkeys(Maps.model_fields)
        if looks is not None:
            looks = by_word(inquiry, looks[0, heads].mean(0))
            view["word_to_region"] = listed(inquiry.shown(looks.unflatten(1, shape), 1))
            view["nowhere"] = listed((1 - looks.sum(1)).clamp(min=0))
        if reads is not None:
            reads = by_word(inquiry, reads[0, heads].mean(0).T).T.unflatten(0, shape)
            view["region_to_word"] = listed(
                inquiry.shown(reads, mean=True).cpu() * inquiry.present[:, None, None, None]
            )
        return view

    heads = range(inquiry.network.config.coattention_heads)
    by_layer = [
        Layer(heads=[Maps.model_construct(**maps(layer, slice(h, h + 1))) for h in heads])
        for layer in range(len(layers))
    ]
    return CoAttention.model_construct(**maps(-1, slice(None)), layers=by_layer)
