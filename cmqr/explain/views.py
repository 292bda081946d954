"""Reads the views out of a forward pass."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from jaxtyping import Float
from torch import Tensor

from cmqr.explain.explanation import Answer, CoAttention, Entry, Layer, Lgcam, Maps, StreamAttention
from cmqr.explain.inquiry import Inquiry
from cmqr.model import Network
from cmqr.model.records import Selection

BEST = 5
ENTRIES = 3
STANDS_OUT = 2.0
"""How many times the other clips' mean score the picked clips' must be."""


def listed(values: Tensor) -> Any:
    return values.detach().cpu().double().round(decimals=6).tolist()


def ranked(log_probs: Float[Tensor, " answer"], labels: Sequence[str]) -> list[int]:
    """The best few candidates, without the empty options."""
    order = log_probs.argsort(descending=True, stable=True)[:BEST].tolist()
    return [number for number in order if labels[number]]


def best_answers(log_probs: Float[Tensor, " answer"], labels: Sequence[str]) -> list[Answer]:
    return [
        Answer(text=labels[i], probability=listed(log_probs[i].exp()))
        for i in ranked(log_probs, labels)
    ]


def stands_out(selection: Selection | None, present: Float[Tensor, " clip"]) -> bool | None:
    if selection is None:
        return None
    scores, picked = selection.scores[0][present > 0], selection.mask[0][present > 0] > 0
    # With nothing picked, or everything, one mean is NaN and the comparison is false.
    return bool(scores[picked].mean() > STANDS_OUT * scores[~picked].mean())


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
        drawn = weights.entries[0].mean(1)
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
                inquiry.present[0] * inquiry.controls.global_branch,
                strict=True,
            )
        ]
        local, global_ = listed(weights.local[0].sum(1)), listed(weights.global_[0].sum(1))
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
    shape = inquiry.clips, grid, grid

    def maps(layer: int, heads: slice) -> dict[str, Any]:
        looks, reads = layers[layer].word_to_region, layers[layer].region_to_word
        view: dict[str, Any] = dict.fromkeys(Maps.model_fields)
        if looks is not None:
            looks = by_word(inquiry, looks[0, heads].mean(0))
            view["word_to_region"] = listed(looks.unflatten(1, shape))
            view["nowhere"] = listed((1 - looks.sum(1)).clamp(min=0))
        if reads is not None:
            reads = by_word(inquiry, reads[0, heads].mean(0).T).T.unflatten(0, shape)
            view["region_to_word"] = listed(reads * inquiry.present[0, :, None, None, None])
        return view

    heads = range(inquiry.network.config.coattention_heads)
    by_layer = [
        Layer(heads=[Maps.model_construct(**maps(layer, slice(h, h + 1))) for h in heads])
        for layer in range(len(layers))
    ]
    return CoAttention.model_construct(**maps(-1, slice(None)), layers=by_layer)
