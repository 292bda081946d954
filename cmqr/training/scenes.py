"""Each training question's causal scene and its one close reading, once the selector is fixed."""

from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Bool, Float
from torch import Tensor

from cmqr.data.bank import CHUNK
from cmqr.data.examples import Examples
from cmqr.features.scene_reader import Response
from cmqr.inference.predictor import clips_of
from cmqr.model import Network
from cmqr.support.progress import Progress

BATCH = 256


@dataclass(frozen=True, eq=False)
class Scenes:
    masks: Bool[np.ndarray, "question clip"]
    responses: list[Response]

    def states(self, index: np.ndarray) -> Float[Tensor, "batch state"]:
        return torch.stack([self.responses[i].state[:-1] for i in index]).float()


@torch.no_grad()
def select_scenes(network: Network, examples: Examples) -> Bool[np.ndarray, "question clip"]:
    masks = []
    for index in np.array_split(np.arange(len(examples)), -(-len(examples) // BATCH)):
        features = examples.clips.take(examples.rows(index), regions=False)
        selection = network.select(features, examples.texts.take(index))
        assert selection is not None
        masks.append(selection.mask.cpu().numpy() > 0)
    return np.concatenate(masks)


def read_scenes(
    examples: Examples, masks: np.ndarray, progress: Progress, share: slice = slice(None)
) -> list[Response]:
    """The response to each question; or, to fill the store, to a `share` of the videos'."""
    rows = examples.rows(np.arange(len(examples)))
    owners = examples.clips.owners[np.where(masks, rows, rows.max()).min(1)]
    order = np.argsort(owners, kind="stable")
    order = order[np.isin(owners[order], np.unique(owners)[share])]
    found: dict[int, Response] = {}
    for start in range(0, len(order), CHUNK):
        index = order[start : start + CHUNK]

        def report(stage: str, done: int, _: int, start: int = start) -> None:
            progress(stage, start + done, len(order))

        scenes = clips_of(torch.from_numpy(masks[index]))
        responses = examples.respond(index, rows[index], scenes, report)
        found |= {i: each for i, each in zip(index.tolist(), responses, strict=True) if each}
    progress("Reading scenes", len(order), len(order))
    return [found[i] for i in sorted(found)]
