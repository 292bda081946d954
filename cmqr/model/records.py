"""What goes into a network besides features, and what comes out."""

from dataclasses import dataclass, field

from jaxtyping import Bool, Float
from torch import Tensor

from cmqr.model.config import Task


@dataclass(frozen=True, eq=False)
class Controls:
    """Every way to intervene on a forward pass. In a mask, 1 keeps and 0 removes.

    Features with a batch of one broadcast against a batch of controls, and the work that the
    rows have in common is then done once.
    """

    clips: Float[Tensor, "#batch clip"] | None = None
    """A removed clip is gone from both branches, and keeps its position."""
    words: Float[Tensor, "#batch word"] | None = None
    regions: Float[Tensor, "#batch clip region"] | None = None
    selection: Float[Tensor, "#batch clip"] | None = None
    """Pins the causal scene."""
    k: int | None = None
    noise: Float[Tensor, "#batch clip"] | None = None
    """Added to the clips' scores before picking. Training draws its own Gumbel noise."""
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
class Selection:
    logits: Float[Tensor, "#batch clip"]
    scores: Float[Tensor, "#batch clip"]
    """Eq. 3's probabilities, over the clips that are present."""
    mask: Float[Tensor, "#batch clip"]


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


@dataclass(frozen=True, eq=False)
class Trace:
    """The answer, and every weight that a view shows."""

    log_probs: Float[Tensor, "#batch answer"]
    whole: Branch
    causal: Branch | None
    selection: Selection | None
    depths: Float[Tensor, "#batch depth"] | None = None
    """DCN's weights over the four depths of its ResNet."""
