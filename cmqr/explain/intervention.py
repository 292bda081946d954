"""What a user does to a model's input or its inner workings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from cmqr.support.errors import CmqrError
from cmqr.support.text import counted
from cmqr.video import Source

VideoLike = str | Path | Source


@dataclass(frozen=True)
class Intervention:
    """Clips, words, rows and columns count from 0. The parts combine; the default does nothing."""

    drop_clips: Sequence[int] = ()
    """Removed from both branches. Selection reruns on the rest."""
    select: Sequence[int] | None = None
    """The causal scene, chosen by hand. If all of it is dropped, the selector chooses again."""
    k: int | None = None
    """The scene's size, whatever the scores."""
    replace_rest: VideoLike | None = None
    """Keeps the causal scene, pinned, and takes every other clip from this video.

    Unless `select` names it, the scene is the one that is selected before any clip, pixel or word
    is changed.
    """
    replace_scene: VideoLike | None = None
    """Takes the causal scene's clips from this video, and keeps the rest."""
    blank: Sequence[tuple[int, int, int]] = ()
    """(clip, row, column): painted grey in all of that clip's frames, which are encoded again."""
    mask_words: Sequence[int] = ()
    edit_words: Mapping[int, str] = field(default_factory=dict)
    global_branch: bool = True
    local_branch: bool = True

    @property
    def empty(self) -> bool:
        chosen = self.select, self.k, self.replace_rest, self.replace_scene
        edits = self.drop_clips, self.blank, self.mask_words, self.edit_words
        branches = self.global_branch and self.local_branch
        return all(part is None for part in chosen) and not any(map(len, edits)) and branches

    def copied(self) -> Self:
        """With lists of its own, so that it can be kept while the caller's change."""
        return replace(
            self,
            drop_clips=list(self.drop_clips),
            select=None if self.select is None else list(self.select),
            blank=list(self.blank),
            mask_words=list(self.mask_words),
            edit_words=dict(self.edit_words),
        )

    def check(self, clips: int, words: int, grid: int, views: Sequence[str]) -> None:
        for what, numbers, count in (
            (
                "clip",
                [*self.drop_clips, *(self.select or ()), *(cell[0] for cell in self.blank)],
                clips,
            ),
            ("word", [*self.mask_words, *self.edit_words], words),
            ("row or column", [number for cell in self.blank for number in cell[1:]], grid),
        ):
            for number in numbers:
                if number not in range(count):
                    there = f"they run from 0 to {count - 1}" if count > 1 else "there is only 0"
                    raise CmqrError(f"There is no {what} {number!r}; {there}.")
        if clips == 1 and (self.replace_rest is not None or self.replace_scene is not None):
            raise CmqrError("One picture has no scene and rest to swap; ask about the other video.")
        scene_parts = self.select, self.k, self.replace_rest, self.replace_scene
        if "selection" not in views and self.k is not None:
            raise CmqrError("This model selects no causal scene, so it has no k.")
        if (
            "selection" not in views
            and self.select is None
            and any(p is not None for p in scene_parts)
        ):
            raise CmqrError("This model selects no causal scene; choose the clips to keep by hand.")
        if "lgcam" not in views and not (self.global_branch and self.local_branch):
            raise CmqrError("This model has no front door, so it has no branch to switch off.")
        if self.k is not None and self.k not in range(1, clips + 1):
            raise CmqrError(f"k must be from 1 to {clips}.")
        if self.select is not None and not len(self.select):
            raise CmqrError("The causal scene needs at least one clip.")

    def notation(self, words: Sequence[str]) -> str:
        """The do(…) that this stands for. Like the page, it numbers the clips from 1."""

        def clips(numbers: Sequence[int]) -> str:
            return "{" + ", ".join(str(number + 1) for number in sorted(set(numbers))) + "}"

        blanked = len({tuple(cell) for cell in self.blank})
        parts = [
            self.select is not None and f"C = {clips(self.select)}",
            self.k is not None and self.select is None and f"k = {self.k}",
            len(self.drop_clips) > 0 and f"V{clips(self.drop_clips)} = ∅",
            self.replace_rest is not None and "N = another video",
            self.replace_scene is not None and "V[C] = another video",
            blanked > 0
            and f"{counted(blanked, 'region')} of V{clips([c[0] for c in self.blank])} = grey",
            *(f"“{words[i]}” = ∅" for i in sorted(set(self.mask_words))),
            *(f"“{words[i]}” = “{new}”" for i, new in sorted(self.edit_words.items())),
            not self.global_branch and "F_LG = 0",
            not self.local_branch and "F_LL = 0",
        ]
        return f"do({'; '.join(part for part in parts if part)})"
