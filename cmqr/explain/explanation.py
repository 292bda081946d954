"""An answer with everything that the views show. Its arrays are plain lists, axes as named."""

import hashlib
import json
import math
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from cmqr.data.table import read_text
from cmqr.explain.wording import describe_search
from cmqr.support.display import notebook_html
from cmqr.support.errors import CmqrError
from cmqr.support.exporting import save_export

FORMAT = 2
"""Version 2 added fields and verdict levels, so version 1 opens as it is."""

Grid = list[list[float]]
Level = Literal[
    "holds", "any-moment", "partly", "fails", "untested", "no-effect", "against", "unlikely"
]


class Record(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        populate_by_name=True,
        serialize_by_alias=True,
        allow_inf_nan=False,
        ser_json_bytes="base64",
        val_json_bytes="base64",
    )


class Versioned(Record):
    format: int
    checksum: str | None = None


class Answer(Record):
    text: str
    probability: float


class Compared(Record):
    """A best answer's probability from the causal scene alone, and with no video."""

    text: str
    causal: float | None
    no_video: float


class Caution(Record):
    kind: str
    sentence: str


class CloseReading(Record):
    """The reader's own answers from the scene, and the glance's from the whole video."""

    answers: list[Answer]
    glance: list[Answer]
    causal_share: float
    """The causal branch's share of the weight with which the two branches are mixed."""


class Clip(Record):
    start: float
    end: float
    key_time: float
    score: float | None
    selected: bool
    dropped: bool = False
    replaced: bool = False


class Entry(Record):
    index: int
    name: str
    weight: float


class StreamAttention(Record):
    """LGCAM's weight for each clip, and the dictionary entries that each clip draws on most."""

    local: list[float]
    global_: list[float] = Field(validation_alias="global", serialization_alias="global")
    entries: list[list[Entry]]


class LgcamView(Record):
    appearance: StreamAttention
    motion: StreamAttention | None = None


class Maps(Record):
    word_to_region: list[list[Grid]] | None
    """[word][clip][row][column]. With its `nowhere` share, a word's map sums to 1."""
    region_to_word: list[list[Grid]] | None
    """[clip][row][column][word]."""
    nowhere: list[float] | None


class Layer(Record):
    heads: list[Maps]


class CoAttentionView(Maps):
    """The mean of the last layer's heads, which is the map that the layer itself uses."""

    layers: list[Layer]


class Change(Record):
    """What an intervention did to the answer."""

    do: str
    before: list[Answer]
    sentence: str
    masked_words: list[int]
    scene_pinned: bool


class IntegratedGradients(Record):
    """Shares of log p(answer) - log p(answer at the baseline)."""

    baseline: str
    words: list[float]
    whole_question: float
    clips: list[float]
    regions: list[Grid] | None
    """[clip][row][column]. They are part of their clips' values."""
    score_difference: float
    convergence_error: float
    steps: int


class Occlusion(Record):
    """For a model that has no gradients: what hiding a word or a region costs the answer."""

    scene: list[int]
    """The best scene: the fewest clips, by Shapley value, that keep most of what the video adds."""
    mapped: list[int]
    """Those of them whose regions were greyed within the budget. The map is in `evidence`."""
    words: list[float] | None
    """The fall in log p(answer) when each is left out."""
    budget: int | None
    """The most calls that the whole attribution could make."""


class Trust(Record):
    """The answer's probability under each test. `agreement` holds rank correlations."""

    probability: float
    no_video: float
    scene_removed: float | None
    scene_only: float | None
    random_removed: float | None
    random_only: float | None = None
    scenes: int | None = None
    """How many scenes of its size were tested. The random figures are their means."""
    rank: int | None = None
    """The causal scene's place among them, by how much its removal costs. Near ties share one."""
    agreement: dict[str, float | None]
    level: Level
    verdict: str


class Attribution(Record):
    answer: str
    integrated_gradients: IntegratedGradients | None
    occlusion: Occlusion | None = None
    shapley: list[float]
    """For each clip. They sum to log p(all clips) - log p(no video)."""
    shapley_error: list[float] | None = None
    """Their standard errors, where there are too many clips for them to be exact."""
    evidence: list[Grid] | None = None
    """[clip][row][column]: where this answer came from. It sums to 1."""
    trust: Trust


class Stretch(Record):
    start: float
    end: float
    fit: float = Field(ge=0, le=1)
    """How well it fits the question, on a fixed scale. It is no probability."""

    @property
    def span(self) -> tuple[float, float]:
        return self.start, self.end


class Search(Record):
    """Where in a long video the question was looked for, and where it was found."""

    parts: list[Stretch] = Field(min_length=1)
    """End to end, over all that was searched."""
    peaks: list[Stretch] = Field(min_length=1)
    """The stretches worth explaining, best first."""
    stands_out: bool
    shown: int | None = None
    """The peak that is explained, or None for any other range."""
    sentence: str = ""

    def showing(self, span: tuple[float, float] | None) -> Self:
        """Beside an explanation of `span`."""
        near = (n for n, peak in enumerate(self.peaks) if span and math.dist(peak.span, span) < 0.1)
        shown = next(near, None)
        sentence = describe_search(
            self.peaks[0].span, None if shown == 0 else span, self.stands_out
        )
        return self.model_copy(update={"shown": shown, "sentence": sentence})


class Explanation(Record):
    """A view that the model lacks is None."""

    format: int = FORMAT
    checkpoint: str
    video: str
    duration: float
    question: str
    options: list[str]
    words: list[str]
    answer: str
    answers: list[Answer] = Field(min_length=1)
    no_video: list[Answer]
    causal: list[Answer] | None
    compared: list[Compared]
    summary: str
    cautions: list[Caution] = []
    """Empty when the model stands by its answer."""
    clips: list[Clip] = Field(min_length=1)
    scene_stands_out: bool | None
    reading: CloseReading | None = None
    lgcam: LgcamView | None
    coattention: CoAttentionView | None
    depths: list[float] | None
    grid: int = Field(ge=1, le=64)
    change: Change | None = None
    attribution: Attribution | None = None
    search: Search | None = None
    pictures: list[bytes] = Field(default=[], repr=False)
    """Each clip's key frame as the model saw it, as a JPEG."""

    @model_validator(mode="after")
    def _axes_agree(self) -> Self:
        maps = self.coattention.word_to_region if self.coattention else None
        if maps and (len(maps), len(maps[0])) != (len(self.words), len(self.clips)):
            raise ValueError("the maps do not match the words and clips")
        evidence = self.attribution.evidence if self.attribution else None
        if evidence and len(evidence) != len(self.clips):
            raise ValueError("the evidence does not match the clips")
        if len(self.pictures) not in (0, len(self.clips)) or len(self.compared) != len(
            self.answers
        ):
            raise ValueError("the lists do not match")
        return self

    def __repr__(self) -> str:
        said = " ".join([self.summary, *(each.sentence for each in self.cautions)])
        return f"<Explanation of {self.question!r}: {said}>"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return notebook_html(self)

    def with_search(self, search: Search | None) -> Self:
        """With the search of the video that this explains a range of."""
        span = self.clips[0].start, self.clips[-1].end
        return self.model_copy(update={"search": search and search.showing(span)})

    def to_dict(self) -> dict[str, Any]:
        """Everything but the pictures."""
        return self.model_dump(exclude={"pictures"})

    def model_dump_json(self, **options: Any) -> str:
        """The whole of it, which is what gets saved, ends with a checksum. Version 1 had none."""
        text = super().model_dump_json(**options)
        if options or self.format == 1:
            return text
        return f'{text[:-1]},"checksum":"{_checksum(text)}"}}'

    def save(self, path: str | Path, force: bool = False) -> None:
        """Replaces only an earlier explanation, unless `force` is given."""
        save_export(Path(path), self.model_dump_json().encode(), force, form="json")

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return cls.parse(read_text(Path(path)), Path(path).name)

    @classmethod
    def parse(cls, text: str, name: str) -> Self:
        try:
            saved = Versioned.model_validate_json(text)
            if saved.format > FORMAT:
                raise CmqrError(f"{name} comes from a newer cmqr; upgrade cmqr to open it.")
            if saved.checksum is not None and saved.checksum != _checksum(text):
                raise CmqrError(f"{name} was damaged or edited after it was saved; copy it again.")
            return cls.model_validate_json(text)
        except ValueError as error:
            raise CmqrError(f"{name} is not an explanation that cmqr saved.") from error


def _checksum(text: str) -> str:
    """Of the values, so that a tool may indent the file, sort its keys or write 1.0 as 1."""
    content = json.loads(text, parse_int=float)
    content.pop("checksum", None)
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:32]
