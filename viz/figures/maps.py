"""The map that a look lays over the key frames. The page's views/maps.js makes the same choice."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import UInt8

from cmqr import Explanation
from viz import palette
from viz.figures.look import Look


@dataclass(frozen=True)
class Overlay:
    title: str
    colours: UInt8[np.ndarray, "clip row column 4"]
    clips: list[int]
    """Those that the map is of."""
    stops: list[tuple[int, ...]]
    ends: tuple[str, str]


def overlay_of(why: Explanation, look: Look) -> Overlay | None:
    if look.map == "evidence":
        return evidence_overlay(why)
    return _attribution(why) if look.map == "attribution" else _attention(why, look)


def evidence_overlay(why: Explanation) -> Overlay | None:
    if not (found := why.attribution) or not found.evidence:
        return None
    grids = np.array(found.evidence)
    read = [clip for clip, grid in enumerate(grids) if grid.any()]
    title = f"{'Occlusion map' if found.occlusion else 'Evidence'} for “{found.answer}”"
    return _of_shares(title, grids, read, len(read), palette.HOTTEST_EVIDENCE) if read else None


def _attribution(why: Explanation) -> Overlay | None:
    found = why.attribution
    if not found or not found.integrated_gradients or not found.integrated_gradients.regions:
        return None
    grids = np.array(found.integrated_gradients.regions)
    extent = max(palette.LEAST_EXTENT, np.abs(grids).max())
    return Overlay(
        f"Attribution of “{found.answer}”",
        palette.signed_heat(grids, extent),
        list(range(len(grids))),
        palette.SIGNED_RAMP,
        (f"−{extent:.2f} against", f"+{extent:.2f} for"),
    )


def _attention(why: Explanation, look: Look) -> Overlay | None:
    if not why.coattention or not why.coattention.word_to_region or look.word is None:
        return None
    heads = why.coattention.layers[-1 if look.layer is None else look.layer].heads
    heads = heads if look.head is None else [heads[look.head]]
    maps = [why.coattention] if look.layer is None and look.head is None else heads
    grids = np.mean([each.word_to_region[look.word] for each in maps if each.word_to_region], 0)
    chosen = {"layer": look.layer, "head": look.head}
    parts = [f", {name} {number + 1}" for name, number in chosen.items() if number is not None]
    title = f"Co-attention of “{why.words[look.word]}”{''.join(parts)}"
    sharing = sum(not clip.dropped for clip in why.clips)
    return _of_shares(title, grids, list(range(len(grids))), sharing, palette.HOTTEST)


def _of_shares(title: str, grids: np.ndarray, clips: list[int], sharing: int, top: int) -> Overlay:
    colours = palette.heat(grids, sharing * grids[0].size, top)
    return Overlay(title, colours, clips, [*palette.RAMP], ("even share", f"{top}×"))
