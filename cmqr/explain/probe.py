"""What explaining needs of a model, for one question about one video."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

import torch
from jaxtyping import Float
from torch import Tensor

from cmqr.answers.cautions import Doubts
from cmqr.answers.distribution import AnswerList, Answers
from cmqr.explain.budget import Budget
from cmqr.explain.explanation import IntegratedGradients
from cmqr.support.errors import CmqrError

NO_SCENE = "This model selects no causal scene."


class Probe(ABC):
    """Asks one question again, with only some of the clips or words.

    Any intervention is already applied. A photo is one clip.
    """

    words: tuple[str, ...]
    masked: frozenset[int]
    answer_list: AnswerList
    still: bool

    @property
    @abstractmethod
    def clips(self) -> int: ...

    @property
    @abstractmethod
    def present(self) -> Float[Tensor, " clip"]:
        """1 for each clip that was not dropped."""

    @property
    @abstractmethod
    def answers(self) -> Answers:
        """Row 0 is the answer, and row 1 the answer with no video."""

    @abstractmethod
    def answers_with(self, kept: Float[Tensor, "row clip"]) -> Answers:
        """With only these clips left, exactly as if the others had been dropped."""

    @abstractmethod
    def answers_to(self, kept: Sequence[Sequence[int]]) -> Answers:
        """With only these words of the question, for each row."""

    @property
    def budget(self) -> Budget:
        return Budget()

    @property
    def kept_words(self) -> list[int]:
        return [number for number in range(len(self.words)) if number not in self.masked]

    @property
    def best(self) -> str:
        return self.answers.best[0]

    @property
    def subsets(self) -> Float[Tensor, "subset clip"]:
        """Every subset of the clips, from none to all. For a few clips only."""
        return ((torch.arange(2**self.clips)[:, None] >> torch.arange(self.clips)) & 1).float()

    @property
    def doubts(self) -> Doubts:
        probability, no_video = self.log_prob(self.best).exp().tolist()
        return Doubts(probability, no_video, self.answers.gives(self.best)[1], None, None)

    def candidate(self, answer: str | None) -> str:
        """An answer in the form that the model would show; the best, if none is named."""
        if answer is None:
            return self.best
        if (shown := self.offered(answer)) is None:
            raise CmqrError(f"“{answer}” is not one of this model's answers; give it as an option.")
        return shown

    # A model that writes its answers replaces these: it can score one without listing any.

    def offered(self, answer: str) -> str | None:
        """An answer as the model would show it, or None if the model cannot give it."""
        return self.answers.shown_as(answer)

    def log_prob(self, answer: str) -> Float[Tensor, " 2"]:
        """With the video, and with none."""
        return self.answers.log_prob(answer).cpu()

    def log_prob_with(self, kept: Float[Tensor, "row clip"], answer: str) -> Float[Tensor, " row"]:
        return self.answers_with(kept).log_prob(answer).cpu()

    def log_prob_to(self, kept: Sequence[Sequence[int]], answer: str) -> Float[Tensor, " row"]:
        return self.answers_to(kept).log_prob(answer).cpu()

    def log_prob_by_subset(self, answer: str) -> Float[Tensor, " subset"]:
        return self._by_subset.log_prob(answer).cpu()

    def log_prob_among_subsets(
        self, kept: Float[Tensor, "row clip"], answer: str
    ) -> Float[Tensor, " row"]:
        """`log_prob_with`, for a caller that takes Shapley values too, and can share their rows."""
        if self.clips > self.budget.exact_clips:
            return self.log_prob_with(kept, answer)
        return self.log_prob_by_subset(answer)[(kept @ 2.0 ** torch.arange(self.clips)).long()]

    @cached_property
    def _by_subset(self) -> Answers:
        return self.answers_with(self.subsets)

    # The rest are abilities that a model may lack.

    @property
    def scene(self) -> Float[Tensor, " clip"] | None:
        """The causal scene that the model selects."""
        return None

    @property
    def scene_sizes(self) -> range:
        """The sizes of scene that are worth trying."""
        return range(1, min(3, self.clips) + 1)

    @property
    def scene_pinned(self) -> bool:
        return False

    @property
    def scores(self) -> Float[Tensor, " clip"] | None:
        """The selector's, which sum to 1."""
        return None

    @property
    def logits(self) -> Float[Tensor, " clip"]:
        """The selector's, before its softmax."""
        raise CmqrError(NO_SCENE)

    def answers_from(self, scenes: Float[Tensor, "row clip"]) -> Answers:
        """With each of these pinned as the causal scene."""
        raise CmqrError(NO_SCENE)

    @property
    def causal(self) -> Answers | None:
        """From the causal scene alone."""
        return None

    def attention(self) -> dict[str, Tensor]:
        """The model's own weight for each clip, region and unmasked word, where it has one."""
        return {}

    has_gradients: ClassVar[bool] = False

    def gradients(self, answer: str) -> IntegratedGradients:
        raise NotImplementedError

    def evidence(self, answer: str) -> Float[Tensor, "clip row column"] | None:
        return None
