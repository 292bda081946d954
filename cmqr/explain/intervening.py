"""Carries out an `Intervention`. The page, Python and every search come through here."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import torch
from jaxtyping import Bool
from torch import Tensor

from cmqr.explain import editing
from cmqr.explain.asked import Asked
from cmqr.explain.intervention import Intervention, VideoLike
from cmqr.features.backbone import Backbone
from cmqr.features.records import Features, Footage
from cmqr.model import Controls
from cmqr.progress import while_wanted
from cmqr.recent import Recent


class Intervener:
    """Keeps the clips that it has painted, since encoding one again is most of the work."""

    def __init__(
        self, backbone: Backbone, views: Sequence[str], footage_of: Callable[[VideoLike], Footage]
    ) -> None:
        self.backbone, self.views, self.footage_of = backbone, views, footage_of
        self._painted = Recent[tuple[Features, bytes]](128)

    def __call__(self, asked: Asked, do: Intervention) -> Asked:
        """The parts are independent: adding a dropped clip or a masked word changes no other."""
        inquiry = asked.inquiry
        do.check(inquiry.clips, len(inquiry.words), asked.grid, self.views)
        words, masked = editing.edited_words(inquiry.words, do)
        inquiry.language.check(" ".join(words))

        def mask(clips: Sequence[int]) -> Tensor:
            return inquiry.masks(torch.tensor([[float(c in clips) for c in range(inquiry.clips)]]))

        controls = Controls(
            selection=None if do.select is None else mask(do.select),
            k=do.k,
            local_branch=do.local_branch,
            global_branch=do.global_branch,
        )
        cells = {
            clip: torch.zeros(asked.grid, asked.grid, dtype=torch.bool) for clip, *_ in do.blank
        }
        for clip, row, column in do.blank:
            cells[clip][row, column] = True
        footage, sources = asked.footage, dict[int, VideoLike]()
        if do.replace_rest is not None or do.replace_scene is not None:
            if controls.selection is None:
                selection = inquiry.network.select(inquiry.features, inquiry.text, controls)
                assert selection is not None
                controls = replace(controls, selection=selection.mask)
            assert controls.selection is not None
            for donor, inside in ((do.replace_rest, 0), (do.replace_scene, 1)):
                if donor is not None:
                    clips = (controls.selection[0] == inside).nonzero()[:, 0].tolist()
                    footage = editing.borrow(footage, self.footage_of(donor), clips)
                    sources |= dict.fromkeys(clips, donor)
        changed = self.painted(asked.showing(footage), cells, sources)
        controls = replace(controls, clips=1 - mask(do.drop_clips))
        return replace(
            changed,
            replaced=frozenset(sources),
            inquiry=replace(changed.inquiry, words=words, masked=masked, controls=controls),
            intervention=do,
            before=asked,
        )

    def painted(
        self,
        asked: Asked,
        cells: dict[int, Bool[Tensor, "row column"]],
        borrowed: dict[int, VideoLike] | None = None,
    ) -> Asked:
        """With those cells of each clip painted grey, on a grid of any size."""
        footage = asked.footage
        for clip, grey in while_wanted(sorted(cells.items())):
            source = editing.as_source((borrowed or {}).get(clip, asked.source))
            features, picture = self._painted.get(
                (source.key, clip, grey.numpy().tobytes()),
                lambda source=source, clip=clip, grey=grey: editing.blanked(  # type: ignore[misc]
                    self.backbone, source, asked.footage.pictures[clip], clip, grey
                ),
            )
            copies = list(range(len(footage.pictures))) if footage.still else [clip]
            features = features[[0] * len(copies)]
            footage = editing.with_clips(footage, copies, features, [picture] * len(copies))
        return asked.showing(footage)
