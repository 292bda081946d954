"""What the selector would pick under noise, and what would then be answered."""

from collections import Counter

import torch
from jaxtyping import Float
from torch import Tensor

from cmqr.explain.describing import listed
from cmqr.explain.explanation import Answer, Record
from cmqr.explain.probe import Probe
from cmqr.model.selector import gumbel_noise, top_k
from cmqr.support.errors import CmqrError

DRAWS = 200


class Draws(Record):
    """`picks` is how often each clip was picked, and `answers` how often each answer followed."""

    count: int
    picks: list[float]
    answers: list[Answer]


def drawn_masks(probe: Probe, noise: float, seed: int, count: int) -> Float[Tensor, "draw clip"]:
    """Gumbel top-k, as in training, with the noise scaled: at 1 it samples from the scores."""
    if (scene := probe.scene) is None:
        raise CmqrError("This model selects no causal scene, so there is nothing to draw.")
    jitter = noise * gumbel_noise((count, probe.clips), torch.Generator().manual_seed(seed))
    return top_k(probe.logits + jitter, probe.present, int(scene.sum()))


def another_scene(probe: Probe, noise: float, seed: int) -> list[int]:
    """The first draw that differs from the model's own scene, or that scene if none does."""
    masks, own = drawn_masks(probe, noise, seed, DRAWS), probe.scene
    assert own is not None
    return masks[(masks != own).any(1).int().argmax()].nonzero()[:, 0].tolist()


def draw_scenes(probe: Probe, noise: float, seed: int, count: int = DRAWS) -> Draws:
    masks = drawn_masks(probe, noise, seed, count)
    distinct, which = masks.unique(dim=0, return_inverse=True)
    key, followed = probe.answer_list.family_key, probe.answers_from(distinct).best
    names = {key(each): each for each in (*followed, probe.best)}
    best = [names[key(followed[row])] for row in which.tolist()]
    return Draws(
        count=count,
        picks=listed(masks.mean(0)),
        answers=[
            Answer(text=text, probability=n / count) for text, n in Counter(best).most_common(5)
        ],
    )
