"""A scene selector that also reads order: "first", "at the end", "after the dog"."""

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import normalize

from cmqr.model.attention import join, masked_softmax, mix
from cmqr.model.bilstm import BiLstm
from cmqr.model.config import ModelConfig, Shapes
from cmqr.model.records import Glance, Overrides, Selection
from cmqr.model.selector import pick_scene

WIDTH = 64
PATTERNS = 16
SHOT_STEPS = (-2.0, -1.0, 0.0, 1.0, 2.0)


def patterns(inputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, WIDTH), nn.GELU(), nn.Linear(WIDTH, PATTERNS))


def silent(inputs: int, outputs: int, start: float = 0.0) -> nn.Linear:
    """A layer that ignores its input until it is trained."""
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight)
    nn.init.constant_(layer.bias, start)
    return layer


class Matcher(nn.Module):
    """How well each clip fits the question, or the words of it that this attends to (eq. 3)."""

    def __init__(self, views: int) -> None:
        super().__init__()
        self.question = silent(WIDTH, WIDTH)
        self.attend = nn.Linear(WIDTH, 1)
        self.gates = silent(WIDTH, views + 2, start=0.5)

    def forward(
        self,
        glance: Glance,
        clips: Float[Tensor, "#batch clip width"],
        words: Float[Tensor, "#batch word width"],
        question: Float[Tensor, "#batch width"],
    ) -> Float[Tensor, "#batch clip"]:
        learned = (clips * self.question(question)[:, None]).sum(-1) / WIDTH**0.5
        if glance.clip_cosines is None or glance.word_clips is None:
            return learned
        weights = masked_softmax(self.attend(words)[..., 0], glance.text.present.float())
        by_word = (weights[:, :, None, None] * glance.word_clips).sum(1)
        cosines = join(glance.clip_cosines, by_word)
        return learned + 10 * (cosines * self.gates(question)[:, None]).sum(-1)


class OrderedSelector(nn.Module):
    """A clip's logit is its match, plus its place in the video, plus its place beside an anchor.

    The anchor is whatever the question measures from, such as the dog in "after the dog". Which
    words ask for which places is all learned. It shares no weights with the rest of the network,
    so that it can be taught first, and each training question then needs one close reading.
    """

    def __init__(self, config: ModelConfig, shapes: Shapes, views: int) -> None:
        super().__init__()
        self.config = config
        widths = shapes.widths
        self.words = nn.Sequential(nn.Dropout(config.dropout), nn.Linear(widths["words"], WIDTH))
        self.read = BiLstm(WIDTH, WIDTH)
        self.clips = nn.Sequential(
            nn.Dropout(config.feature_dropout),
            nn.Linear(widths["appearance"] + widths.get("key_frame", 0), WIDTH),
        )
        self.match, self.anchor = Matcher(views), Matcher(views)
        self.cut = nn.Parameter(torch.tensor([0.4, 1.0]))
        self.places, self.relations = patterns(7), patterns(len(SHOT_STEPS) + 3)
        self.wanted = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.GELU(), silent(WIDTH, 2 * PATTERNS))

    def forward(
        self, glance: Glance, present: Float[Tensor, "#batch clip"], overrides: Overrides
    ) -> Selection:
        with torch.autocast(present.device.type, enabled=False):
            match, logits = self.logits(glance, present)
        scores = masked_softmax(logits, present)
        scene = pick_scene(logits, scores, present, self.config, overrides)
        return Selection(logits, scores, scene, match)

    def logits(self, glance: Glance, present: Tensor) -> tuple[Tensor, Tensor]:
        """Each clip's match, and its whole logit."""
        features, text = glance.features, glance.text
        words, _ = self.read(self.words(text.words.float()), text.present.sum(1))
        question = mix(text.present / text.present.sum(1, keepdim=True), words)
        views = [features.appearance.mean(2), features.key_frame]
        raw = torch.cat([view.float() for view in views if view is not None], dim=-1)
        clips = self.clips(raw)
        match = self.match(glance, clips, words, question)
        anchor = masked_softmax(self.anchor(glance, clips, words, question), present)

        places, relations = self.layout(normalize(raw, dim=-1, eps=1.0), present)
        place, relation = self.wanted(question).chunk(2, -1)
        placed = (self.places(places) * place[:, None]).sum(-1)
        related = (self.relations(relations) * relation[:, None, None]).sum(-1)
        related = torch.where(present[:, :, None] > 0, related, 0)
        beside = ((anchor + 1e-9).log()[:, :, None] + related).logsumexp(1)
        return match, match + placed + beside

    def layout(
        self, clips: Float[Tensor, "#batch clip feature"], present: Float[Tensor, "#batch clip"]
    ) -> tuple[Float[Tensor, "batch clip 7"], Float[Tensor, "batch anchor clip relation"]]:
        """Where each clip lies, in clips and in shots. Only the clips that are present count."""
        alike = (clips @ clips.mT) * present[:, None] * present[:, :, None]
        before = (present.cumsum(1) - present).expand(len(alike), -1)
        after = present.sum(1, keepdim=True) - 1 - before
        steps = before[:, None] - before[:, :, None]
        to_previous = (alike * (steps == 1)).sum(1)
        cuts = torch.sigmoid(10 * self.cut[1] * (self.cut[0] - to_previous))
        shots = (cuts * present * (before > 0)).cumsum(1)
        shots_after = shots[:, -1:] - shots
        fraction = before / (before + after).clamp(min=1)
        near = [(-each.clamp(min=0)).exp() for each in (before, after, shots, shots_after)]
        places = [*near, fraction, *((-2 * (shots - n).square()).exp() for n in (1, 2))]
        apart = shots[:, None] - shots[:, :, None]
        bumps = [(-2 * (apart - step).square()).exp() for step in SHOT_STEPS]
        relations = [*bumps, steps.sign(), steps / 4, alike]
        return torch.stack(places, dim=-1), torch.stack(relations, dim=-1)
