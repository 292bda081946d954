"""Reads the views out of a forward pass."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch.nn.functional import normalize

from cmqr.adapters.network.probe import NetworkProbe
from cmqr.explain.datapoint import Datapoint
from cmqr.explain.describing import BEST, best_answers, listed
from cmqr.explain.explanation import (
    Answer,
    CloseReading,
    CoAttentionView,
    Entry,
    Layer,
    LgcamView,
    Maps,
    StreamAttention,
)
from cmqr.features.records import EncodedVideo
from cmqr.model import Network
from cmqr.support.text import normalise_answer

ENTRIES = 3
NAME_FITS = 5
"""In standard deviations of the cosines between all entries and all answers."""


@torch.no_grad()
def entry_names(network: Network, answers: Sequence[str]) -> dict[str, list[str]]:
    """Names a dictionary entry by its nearest answer, where that is far nearer than chance."""
    names = {}
    for stream, dictionary in network.causal.dictionaries.items():
        entries = dictionary.entries
        names[stream] = [f"entry {number}" for number in range(len(entries))]
        wordy = [number for number, answer in enumerate(answers) if answer[:1].isalpha()]
        if network.shapes.aligned and len(wordy) > 1:
            vectors = network.head.centre(network.head.answer_vectors)[wordy, : entries.shape[1]]
            cosines = normalize(entries) @ normalize(vectors).T
            best, nearest = cosines.max(1)
            for number in (best >= NAME_FITS * cosines.std()).nonzero()[:, 0].tolist():
                names[stream][number] = answers[wordy[nearest[number]]]
    return names


def lgcam_view(probe: NetworkProbe, names: Mapping[str, Sequence[str]]) -> LgcamView | None:
    streams = {}
    for stream, weights in probe.trace.whole.front_door.items():
        drawn = probe.shown(weights.entries[0].mean(1), mean=True)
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
                probe.present * probe.overrides.global_branch,
                strict=True,
            )
        ]
        local, global_ = (
            listed(probe.shown(w[0].sum(1))) for w in (weights.local, weights.global_)
        )
        streams[stream] = StreamAttention(local=local, global_=global_, entries=entries)
    return LgcamView(**streams) if streams else None


def coattention_view(probe: NetworkProbe, grid: int) -> CoAttentionView | None:
    layers = probe.trace.whole.coattention
    if not layers:
        return None
    shape = -1, grid, grid

    def maps(layer: int, heads: slice) -> dict[str, Any]:
        looks, reads = layers[layer].word_to_region, layers[layer].region_to_word
        view: dict[str, Any] = dict.fromkeys(Maps.model_fields)
        if looks is not None:
            looks = probe.by_word(looks[0, heads].mean(0))
            view["word_to_region"] = listed(probe.shown(looks.unflatten(1, shape), 1))
            view["nowhere"] = listed((1 - looks.sum(1)).clamp(min=0))
        if reads is not None:
            reads = probe.by_word(reads[0, heads].mean(0).T).T.unflatten(0, shape)
            view["region_to_word"] = listed(
                probe.shown(reads, mean=True).cpu() * probe.present[:, None, None, None]
            )
        return view

    heads = range(probe.network.config.coattention_heads)
    by_layer = [
        Layer(heads=[Maps.model_construct(**maps(layer, slice(h, h + 1))) for h in heads])
        for layer in range(len(layers))
    ]
    return CoAttentionView.model_construct(**maps(-1, slice(None)), layers=by_layer)


def _reading(probe: NetworkProbe) -> CloseReading | None:
    shares = probe.trace.shares
    if probe.reader is None or probe.prompt is None or shares is None:
        return None
    (response,) = probe.read([probe.prompt])
    found = zip(response.answers, listed(response.log_probs.exp()), strict=True)
    return CloseReading(
        answers=[
            Answer(text=text if probe.prompt.options else normalise_answer(text), probability=p)
            for text, p in sorted(found, key=lambda pair: -pair[1])[:BEST]
            if text
        ],
        glance=best_answers(probe.prediction.whole, 0),
        causal_share=listed(shares[0, 1] / shares[0].sum()),
    )


def inner_views(
    point: Datapoint[EncodedVideo, NetworkProbe], names: Mapping[str, Sequence[str]]
) -> dict[str, Any]:
    probe = point.probe
    return {
        "reading": _reading(probe),
        "lgcam": lgcam_view(probe, names),
        "coattention": coattention_view(probe, point.grid),
        "depths": None if probe.trace.depths is None else listed(probe.trace.depths[0]),
    }
