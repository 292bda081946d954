"""An explanation as it is being looked at, which is what every export shows."""

from collections.abc import Sized
from typing import Any, Literal, Self

from cmqr import Explanation
from cmqr.explain.adjustment import Adjustment
from cmqr.explain.explanation import Answer, Record
from viz.figures.words import focus_word


class Look(Record):
    """None leaves the choice to the explanation: its main word, its own map, its hottest clip."""

    map: Literal["attention", "evidence", "attribution"] = "attention"
    word: int | None = None
    layer: int | None = None
    head: int | None = None
    clip: int | None = None
    stream: Literal["appearance", "motion"] = "appearance"
    stage: Literal["input", "selection", "door", "reading", "branches", "answer", "average"] = (
        "answer"
    )

    def within(self, why: Explanation) -> Look:
        """Leaves out whatever this explanation does not have."""

        def among(number: int | None, those: Sized) -> int | None:
            return number if number in range(len(those)) else None

        found, layers = why.attribution, why.coattention.layers if why.coattention else []
        there = {
            "evidence": found and found.evidence,
            "attribution": found
            and found.integrated_gradients
            and found.integrated_gradients.regions,
        }
        word = among(self.word, why.words)
        shown = self.map if there.get(self.map) else "attention"
        only_map = (found and found.occlusion) or (there["evidence"] and not why.coattention)
        return Look(
            map="evidence" if only_map else shown,
            word=focus_word(why) if word is None else word,
            layer=among(self.layer, layers),
            head=among(self.head, layers[0].heads if layers else []),
            clip=among(self.clip, why.clips),
            stream=self.stream if getattr(why.lgcam, self.stream, None) else "appearance",
            stage=self.stage,
        )


class Viewed(Explanation):
    """Saved as JSON it is an explanation with three more keys, which `Explanation` passes over."""

    look: Look = Look()
    without_global: list[Answer] | None = None
    """The best answers with LGCAM's global branch switched off."""
    adjustment: Adjustment | None = None

    @classmethod
    def of(cls, why: Explanation, word: str | int | None = None, **more: Any) -> Self:
        """`word` is one of the question's, or its number."""
        viewed = cls.model_construct(**dict(why) | more)
        look = viewed.look
        if word is not None:
            look = look.model_copy(update={"word": focus_word(why, word)})
        return viewed.model_copy(update={"look": look.within(why)})
