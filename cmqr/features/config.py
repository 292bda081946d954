"""Which frozen encoders a model stands on."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from cmqr.video.video import Sampling

XCLIP = "microsoft/xclip-base-patch32"
SIGLIP = "google/siglip-base-patch16-224"
SIGLIP2 = "google/siglip2-base-patch16-224"
BLIP = "Salesforce/blip-vqa-base"


class BackboneConfig(BaseModel):
    """Encoders by Hub name, folder or built-in name, and the frames that they are given."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    video: str = XCLIP
    key_frame: str | None = SIGLIP
    """A second encoder, which sees one frame of each clip."""
    key_frame_size: PositiveInt | None = None
    """The size at which it sees that frame, if not `size`."""
    key_regions: bool = False
    """Whether it also gives regions, whose match with a word sharpens the co-attention."""
    scene_reader: str | None = None
    """A question answering model that reads the causal scene's key frames closely."""
    scene_reader_size: PositiveInt = 288
    text: str | None = None
    """The question's encoder. None uses the visual encoders' own text towers."""
    clips: PositiveInt = 8
    frames: PositiveInt = 4
    size: PositiveInt = 224
    reader: Literal["av", "decord"] = "av"
    fast_path: bool = False
    """Whether a CPU may run the encoders in 8-bit integers, and encode clips that look alike once.
    Both move the features a little."""
    revisions: dict[str, Annotated[str, Field(pattern="^[0-9a-f]{32,40}$")]] = {}
    """By encoder: its commit on the Hub, or a digest of its local files. Training fills it in."""

    @property
    def encoders(self) -> tuple[str, ...]:
        named = self.video, self.key_frame, self.text, self.scene_reader
        return tuple(dict.fromkeys(filter(None, named)))

    @property
    def aligned(self) -> bool:
        """Whether text and pictures share a space, so that their cosine means something."""
        return self.text is None

    @property
    def visual(self) -> tuple[str, ...]:
        return (self.video, self.key_frame) if self.key_frame else (self.video,)

    def entry(self, encoder: str) -> str:
        """What the feature store files an encoder's output under."""
        if encoder != self.key_frame:
            return encoder
        return (
            encoder
            + f"-at-{self.key_frame_size}" * bool(self.key_frame_size)
            + "-regions" * self.key_regions
        )

    @property
    def textual(self) -> tuple[str, ...]:
        return (self.text,) if self.text else self.visual

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.clips, self.frames, self.size, self.reader)
