"""Hundreds of interventions on one question, in one forward pass and with each scene read once."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from typing import Any, cast

import torch
from torch import Tensor

from cmqr.adapters.network.explainer import NetworkExplainer
from cmqr.adapters.network.probe import NetworkProbe
from cmqr.answers.distribution import Answers
from cmqr.explain.datapoint import Datapoint
from cmqr.explain.intervention import Intervention
from cmqr.features.scene_reader import Prompt, Response
from cmqr.inference.predictor import Prediction
from cmqr.model.records import Selection


@dataclass(frozen=True, eq=False)
class SweptProbe(NetworkProbe):
    """It shares the reader's responses with every probe that is made from it."""

    responses: dict[Prompt, Response] = field(default_factory=dict)
    exact: bool = False
    swept: Prediction | None = None
    """Its rows of a pass that has already been made."""

    @cached_property
    def prediction(self) -> Prediction:
        return self.swept or super().prediction

    @cached_property
    def selection(self) -> Selection | None:
        return self.trace.selection if self.swept else super().selection

    def read(self, prompts: Sequence[Prompt]) -> list[Response]:
        new = [each for each in prompts if each not in self.responses]
        for batch in ([each] for each in new) if self.exact else filter(None, [new]):
            self.responses.update(zip(batch, super().read(batch), strict=True))
        return [self.responses[each] for each in prompts]


class Sweep:
    """With `exact`, each scene is read alone, as it is for one intervention.

    Together is several times as quick, and a response's last bits then depend on its company.
    """

    def __init__(self, model: NetworkExplainer, point: Datapoint, exact: bool) -> None:
        parts = {each.name: getattr(point.probe, each.name) for each in fields(NetworkProbe)}
        self.model, self.point = model, replace(point, probe=SweptProbe(**parts, exact=exact))
        if own := self.point.probe.prompt:
            # Alone in any case, so that every intervention starts from the answer that was shown.
            self.point.probe.read([own])

    def one(self, do: Intervention) -> Datapoint:
        return self.model.intervene(self.point, do)

    def many(self, interventions: Sequence[Intervention]) -> list[Datapoint]:
        """They may differ only in the clips that they drop, or in the scenes that they pin."""
        points = [self.one(do) for do in interventions]
        probes = [cast(SweptProbe, each.probe) for each in points]
        masks: dict[str, Any] = {}
        for name in ("clips", "selection"):
            rows = [getattr(each.overrides, name) for each in probes]
            if rows[0] is not None:
                masks[name] = torch.cat([*rows, 0 * rows[0]])
        found, blind = probes[0].run(**masks), len(points)
        return [
            replace(point, probe=replace(probe, swept=_rows_of(found, [row, blind])))
            for row, (point, probe) in enumerate(zip(points, probes, strict=True))
        ]


def _rows_of(found: Prediction, rows: list[int]) -> Prediction:
    trace, unlisted = _taken(found.trace, rows), [found.answers.unlisted[row] for row in rows]
    if trace.reading:
        trace = replace(trace, reading=replace(trace.reading, unlisted=tuple(unlisted)))
    return Prediction(trace, Answers.of(trace.log_probs, found.answers.lists[:1], unlisted))


def _taken(part: Any, rows: list[int]) -> Any:
    """Those rows of every tensor in a record. One that all the rows share is left as it is."""
    if isinstance(part, Tensor):
        return part[rows] if len(part) > 1 else part
    if is_dataclass(part) and not isinstance(part, type):
        return replace(part, **{name: _taken(each, rows) for name, each in vars(part).items()})
    if isinstance(part, dict):
        return {name: _taken(each, rows) for name, each in part.items()}
    if isinstance(part, tuple) and all(map(is_dataclass, part)):
        return tuple(_taken(each, rows) for each in part)
    return part
