"""What goes into a network besides features, and what comes out."""

from collections.abc import Callable
from dataclasses import dataclass, field

from jaxtyping import Bool, Float, Int
from torch import Tensor, device

from cmqr.features.records import Features, Text
from cmqr.model.config import Task


@dataclass(frozen=True, eq=False)
class Overrides:
    """Every way to intervene on a forward pass. In a mask, 1 keeps and 0 removes.

    Features with a batch of one broadcast against a batch of overrides, and the work that the
    rows have in common is then done once.
    """

    clips: Float[Tensor, "#batch clip"] | None = None
    """A removed clip is gone from both branches, and keeps its position."""
    selection: Float[Tensor, "#batch clip"] | None = None
    """Pins the causal scene."""
    k: int | None = None
    """Fixes the scene's size."""
    local_branch: bool = True
    global_branch: bool = True


@dataclass(frozen=True, eq=False)
class Candidates:
    """What the answer is chosen from: one list for the batch, or a list for each row."""

    task: Task
    keys: Float[Tensor, "*batch answer width"] | None = None
    bias: Float[Tensor, "*batch answer"] | None = None
    vectors: Float[Tensor, "*batch answer sentence_width"] | None = None
    present: Bool[Tensor, "batch answer"] | None = None


@dataclass(frozen=True, eq=False)
class Glance:
    """The backbones' centred vectors and, where text shares the pictures' space, their cosines."""

    features: Features
    text: Text
    clip_cosines: Float[Tensor, "#batch clip view"] | None
    word_clips: Float[Tensor, "#batch word clip 2"] | None
    word_regions: Float[Tensor, "#batch word clip_region"] | None


@dataclass(frozen=True, eq=False)
class Reading:
    """What the reader made of each row's scene. Its columns are the candidates, then, for an open
    question, slots for the answers that it wrote and that the list lacks."""

    state: Float[Tensor, "#batch state"]
    seen: Float[Tensor, " #batch"]
    """0 where there was no scene to read."""
    likelihood: Float[Tensor, "#batch column"]
    """The reader's probability of each answer that it wrote or was offered, and 0 for the rest."""
    by_piece: Float[Tensor, "#batch column"]
    """Its geometric mean over the answer's word pieces, which does not punish length."""
    families: Int[Tensor, "#batch column"]
    """The forms of one answer share a number."""
    present: Bool[Tensor, "#batch column"]
    unlisted: tuple[tuple[str, ...], ...]
    """Each row's answers in the slots."""

    def to(self, place: device) -> "Reading":
        tensors = self.state, self.seen, self.likelihood, self.by_piece, self.families, self.present
        return Reading(*(each.to(place) for each in tensors), self.unlisted)  # type: ignore[call-arg, arg-type]


Read = Callable[[Float[Tensor, "#batch clip"]], Reading]
"""Reads the scene that a network has selected. It is the only way that a reader sees a video."""


@dataclass(frozen=True, eq=False)
class Selection:
    logits: Float[Tensor, "#batch clip"]
    scores: Float[Tensor, "#batch clip"]
    """Eq. 3's probabilities, over the clips that are present."""
    mask: Float[Tensor, "#batch clip"]
    relevance: Float[Tensor, "#batch clip"]
    """The part of a clip's logit that no other clip affects, which the causal branch may use."""


@dataclass(frozen=True, eq=False)
class FrontDoorWeights:
    """LGCAM's weights. `local` and `global_` each sum to 1 over the positions that are kept."""

    local: Float[Tensor, "#batch clip position"]
    global_: Float[Tensor, "#batch clip position"]
    entries: Float[Tensor, "#batch clip position entry"]


@dataclass(frozen=True, eq=False)
class CoAttentionMaps:
    """One layer's maps. What a row lacks of 1 went to the "nowhere" slots."""

    word_to_region: Float[Tensor, "#batch head word clip_region"] | None
    region_to_word: Float[Tensor, "#batch head clip_region word"] | None


@dataclass(frozen=True, eq=False)
class Branch:
    """One pass of the shared weights, over the whole video or over the causal scene."""

    logits: Float[Tensor, "#batch answer"]
    log_probs: Float[Tensor, "#batch answer"]
    count: Float[Tensor, " #batch"] | None
    front_door: dict[str, FrontDoorWeights] = field(default_factory=dict)
    coattention: tuple[CoAttentionMaps, ...] = ()
    state: Float[Tensor, "#batch width"] | None = None


@dataclass(frozen=True, eq=False)
class Trace:
    """The answer, and every weight that a view shows."""

    log_probs: Float[Tensor, "#batch answer"]
    whole: Branch
    causal: Branch | None
    selection: Selection | None
    depths: Float[Tensor, "#batch depth"] | None = None
    """DCN's weights over the four depths of its ResNet."""
    reading: Reading | None = None
    shares: Float[Tensor, "#batch 2"] | None = None
    """The weights of the whole video's and the causal branch's log-probabilities, if learned."""
    absent: Float[Tensor, "#batch word"] | None = None
    """Each word's log-odds of naming something that the question presumes and the video lacks."""
