"""Visual causality discovery as a plug-in: scene selection, then the front door."""

from collections.abc import Mapping
from dataclasses import dataclass

from jaxtyping import Float
from torch import Tensor, nn

from cmqr.model.config import ModelConfig
from cmqr.model.front_door import Dictionary, FrontDoor
from cmqr.model.records import FrontDoorWeights, Overrides, Selection
from cmqr.model.selector import SceneSelector


@dataclass(frozen=True, eq=False)
class Stream:
    """One kind of visual feature, as the backbone gave it and as the host network projected it."""

    features: Float[Tensor, "#batch clip position feature"]
    tokens: Float[Tensor, "#batch clip position width"]


@dataclass(frozen=True, eq=False)
class Scene:
    """What one branch may see. The host must mask its own attention and pooling by `mask`."""

    mask: Float[Tensor, "#batch clip"]
    tokens: dict[str, Float[Tensor, "#batch clip position width"]]
    weights: dict[str, FrontDoorWeights]


class CausalModule(nn.Module):
    """Gives any network that has per-clip features CMQR's two branches (VCD, CMQR section 3.3).

    The host runs its own layers once for each `Scene`, with shared weights. With selection off
    there is one scene; with the front door off the tokens pass through unchanged.
    """

    def __init__(self, config: ModelConfig, feature_widths: Mapping[str, int]) -> None:
        super().__init__()
        width, attend = config.width, config.dictionary_draw == "attention"
        self.selector = SceneSelector(config) if config.selection and not config.ordered else None
        self.front_doors = nn.ModuleDict(
            {
                name: FrontDoor(Dictionary(config.dictionary_size, each, width, attend), width)
                for name, each in feature_widths.items()
                if config.front_door
            }
        )

    @property
    def dictionaries(self) -> dict[str, Dictionary]:
        doors = self.front_doors.items()
        return {name: door.dictionary for name, door in doors if isinstance(door, FrontDoor)}

    def forward(
        self,
        streams: Mapping[str, Stream],
        question: Float[Tensor, "#batch width"],
        overrides: Overrides = Overrides(),
        prior: Float[Tensor, "#batch clip"] | None = None,
        selection: Selection | None = None,
    ) -> tuple[list[Scene], Selection | None]:
        """The whole video's scene, then the causal scene, given a selector or a `selection`."""
        clips = sum(stream.tokens.mean(2) for stream in streams.values())
        assert isinstance(clips, Tensor)
        present = clips.new_ones(1, clips.shape[1]) if overrides.clips is None else overrides.clips
        masks = [present.float()]
        if self.selector is not None:
            selection = self.selector(clips, question, masks[0], overrides, prior)
        if selection is not None:
            masks.append(selection.mask)

        scenes = [Scene(mask, {n: s.tokens for n, s in streams.items()}, {}) for mask in masks]
        for name, dictionary in self.dictionaries.items():
            stream = streams[name]
            grid = stream.tokens.shape[1:3]
            recalled, entries = dictionary(stream.features.flatten(1, 2))
            for scene in scenes:
                mask = scene.mask.repeat_interleave(grid[1], dim=1)
                outputs = self.front_doors[name](
                    stream.tokens.flatten(1, 2), recalled, mask, overrides
                )
                tokens, *weights = (part.unflatten(1, grid) for part in (*outputs, entries))
                scene.tokens[name] = tokens
                scene.weights[name] = FrontDoorWeights(*weights)
        return scenes, selection
