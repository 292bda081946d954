"""A network's settings."""

from collections.abc import Collection, Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

Task = Literal["open", "choice", "count"]


def route(words: Sequence[str], options: Sequence[str], tasks: Collection[Task]) -> Task:
    """Which of a model's heads takes a question, in training and in use alike."""
    if options:
        return "choice"
    counts = "count" in tasks and ("open" not in tasks or tuple(words[:2]) == ("how", "many"))
    return "count" if counts else "open"


class ModelConfig(BaseModel):
    """What a person chooses. The ablations of CMQR's Table 5 are the three switches."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    network: Literal["cmqr", "dcn"] = "cmqr"
    width: int = Field(default=128, ge=2)
    depth: int = Field(default=1, ge=1)
    """R, the number of blocks in each transformer stack."""
    heads: int = Field(default=8, ge=1)
    dropout: float = Field(default=0.2, ge=0, lt=1)
    feature_dropout: float = Field(default=0.5, ge=0, lt=1)

    selection: bool = True
    front_door: bool = True
    transformer: bool = True
    cosines: bool = True
    """Whether the backbones' own cosines reach the scores and the answer, past those three."""

    k: int = Field(default=3, ge=1)
    """Clips in the causal scene. With 1, selection is eq. 4's hard Gumbel-softmax."""
    scene_share: float = Field(default=0.0, ge=0, lt=1)
    """A clip joins the scene only with this share of the best clip's score, so k is a limit."""
    selector: Literal["joint", "ordered"] = "joint"
    """Joint learns with the answer, as in the paper. Ordered reads order, and is taught first."""
    selection_gradient: float = 0.3
    dictionary_size: int = Field(default=512, ge=1)
    dictionary_draw: Literal["attention", "random"] = "attention"

    coattention_layers: int = Field(default=1, ge=0)
    coattention_heads: int = Field(default=4, ge=1)
    slots: int = Field(default=3, ge=0)
    direction: Literal["both", "word_to_region", "region_to_word"] = "both"
    key_share: float = Field(default=0.67, ge=0, le=1)
    """The key frame encoder's share in a word's match with a region, where it has regions."""
    contrast: float = Field(default=0.0, ge=0, le=1)
    """That match loses this share of a typical thing's: some regions look a bit like anything."""
    neighbours: float = Field(default=0.5, ge=0, le=1)
    """The share of that match that is the mean around it, so that a speck cannot win a map."""
    dcn_head: Literal["inner", "sum", "concat"] = "sum"
    """DCN's eq. 16, 17 or 18."""

    absence: bool = False
    """Whether it learns to tell when a question is about something that is not there."""
    merge_forms: bool = False
    """Whether the forms of one answer, such as "eat" and "eating", count as one."""

    @property
    def ordered(self) -> bool:
        return self.selection and self.selector == "ordered"

    @model_validator(mode="after")
    def _fits(self) -> "ModelConfig":
        if self.width % self.heads or self.width % self.coattention_heads or self.width % 2:
            raise ValueError("the width must be even, and divide by both numbers of heads")
        if self.network == "dcn" and not self.coattention_layers:
            raise ValueError("DCN needs at least one co-attention layer")
        if self.network == "dcn" and (self.selector == "ordered" or self.absence):
            raise ValueError("DCN has neither the ordered selector nor the absence detector")
        return self


class Shapes(BaseModel):
    """What the backbone and the training data decide."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    clips: int
    frames: int
    widths: dict[str, int]
    """Of each field of `Features` and `Text` that is there, and of the reader's state."""
    aligned: bool
    """Words share the video encoder's space, and a sentence is one vector per visual encoder."""
    answers: int
    tasks: tuple[Task, ...] = ("open",)
    largest_count: int = 10

    @property
    def reads(self) -> bool:
        """Whether a reader looks closely at the causal scene."""
        return "reading" in self.widths
