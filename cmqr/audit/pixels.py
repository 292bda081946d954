"""Tests a map on the pixels themselves: grey what it marks, and ask again."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from jaxtyping import Bool, Float
from torch import Tensor
from torch.nn.functional import interpolate

from cmqr.audit.findings import Finding, compared
from cmqr.evaluation.intervals import ratio
from cmqr.explain.datapoint import Datapoint
from cmqr.explain.explainer import Explainer

SIDE = 56
SHARE = 0.2
CENTRE, MOVED = "the centre", "the same shape, moved"


def hottest(heat: Float[Tensor, "row column"]) -> Bool[Tensor, "side side"]:
    """The fifth of a frame where a map is highest."""
    fine = interpolate(heat[None, None].float(), SIDE, mode="bilinear").flatten()
    rank = fine.argsort(descending=True, stable=True).argsort()
    return (rank < round(SHARE * SIDE**2)).view(SIDE, SIDE)


def centre() -> Bool[Tensor, "side side"]:
    away = (torch.arange(SIDE) - (SIDE - 1) / 2).abs()
    return hottest(-torch.maximum(away[:, None], away))


class Greying:
    """Collects one question after another."""

    def __init__(self, model: Explainer) -> None:
        self.model, self.rng = model, np.random.default_rng(0)
        self.lost: dict[str, list[tuple[float, float, float, int]]] = defaultdict(list)

    def measure(
        self, point: Datapoint, clips: Sequence[int], maps: Mapping[str, Tensor | None], video: int
    ) -> None:
        """`clips` are those to paint, and each of `maps` is [clip, row, column]."""
        answer, before = point.probe.best, float(point.probe.answers.confidence[0])

        def lost(cells: list[Tensor]) -> float:
            after = self.model.painted(point, dict(zip(clips, cells, strict=True))).probe
            return before - float(after.log_prob(answer)[0].exp())

        for name, heat in maps.items():
            if heat is not None:
                marked = [hottest(heat[clip]) for clip in clips]
                shift = self.rng.integers(SIDE // 4, 3 * SIDE // 4, 2).tolist()
                moved = [each.roll(shift, (0, 1)) for each in marked]
                figures = lost(marked), lost([centre()] * len(clips)), lost(moved)
                self.lost[name].append((*figures, video))

    def findings(self) -> Iterator[Finding]:
        for name, rows in self.lost.items():
            marked, middle, moved, videos = np.array(rows).T
            method = (
                "How far the answer's probability falls when the fifth of each of the scene's "
                f"frames that the {name} marks is painted grey."
            )
            yield compared(
                f"greying, {name}",
                method,
                marked,
                {CENTRE: middle, MOVED: moved},
                videos,
                shares=False,
            )
            if middle.sum() > 0:
                method = "That fall, as a multiple of the fall for the centre."
                times = ratio(marked, middle, videos)
                yield Finding(
                    f"greying ratio, {name}", method, len(rows), times, chance=1, form=".2f"
                )
