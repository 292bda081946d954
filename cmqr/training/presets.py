"""Named recipes: a backbone, a network and a way to train it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from cmqr.data.table import read_json
from cmqr.features.config import BLIP, SIGLIP2, BackboneConfig
from cmqr.model.config import ModelConfig
from cmqr.support.errors import CmqrError


def share(default: float) -> Any:
    return Field(default, ge=0, le=1)


class TrainingConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    seed: int = Field(default=0, ge=0)
    epochs: PositiveInt = 6
    batch: PositiveInt = 128
    """Over all processes together. A small data set gets smaller batches, and so enough steps."""
    learning_rate: PositiveFloat = 1e-3
    weight_decay: float = Field(default=0.05, ge=0)
    schedule: Literal["one-cycle", "plateau"] = "one-cycle"
    average: bool = True
    """Keep a moving average of the weights, over about the last epoch."""
    answers: PositiveInt = 2000
    """The most answers in the list. Those that are equally rare go or stay together."""

    smoothing: float = share(0.1)
    causal_weight: float = 1.0
    kl_weight: float = 0.1
    selector_weight: float = 0.5
    grounding_weight: float = 0.2
    spread_weight: float = 0.0
    """Pulls LGCAM's weights towards even, so that they leave it only where the answer gains."""
    branch_dropout: float = share(0.0)
    """The share of steps that go without one of LGCAM's branches."""
    reward: float = 0.0
    """Teaches the selector by how well its picks answered, with no need for splicing."""
    exploration: float = 2.0
    """With `reward`, how freely it picks at first. It has settled by `settled`."""
    settled: float = Field(default=0.55, gt=0, le=1)
    """The share of training after which the selector is trusted. Swaps wait until then."""

    no_video: float = share(0.1)
    splice: float = share(0.3)
    freeze: float = share(0.1)
    """The share of videos shown as one still clip, so that moving says nothing about the answer."""
    swap: Literal["none", "random", "rejected"] = "none"
    """The clips that are swapped for another video's: the rejected, or as many at random."""
    swap_share: float = share(0.5)
    everyday: bool = False
    """Add everyday questions derived from the training set, and everyday things as answers."""

    part_epochs: int = Field(default=6, ge=0)
    """For the ordered selector, the absence detector and the readout. With 0 they stay put."""
    order: float = Field(default=0.17, ge=0)
    """Order questions to derive, as a share of the training questions."""
    presence: float = Field(default=0.15, ge=0)
    """The same for questions about absent things."""


class Preset(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    backbone: BackboneConfig = BackboneConfig()
    model: ModelConfig = ModelConfig()
    training: TrainingConfig = TrainingConfig()

    @model_validator(mode="after")
    def _fits(self) -> Preset:
        if self.backbone.scene_reader and not self.model.ordered:
            raise ValueError("a scene reader needs model.selection, with model.selector=ordered")
        if self.backbone.scene_reader and self.training.swap != "none":
            raise ValueError("a scene reader reads each scene once, so its clips cannot be swapped")
        return self

    def for_fine_tuning(self, backbone: BackboneConfig, model: ModelConfig) -> Preset:
        """At the full rate, a few examples undo what the model knew."""
        gentler = {"learning_rate": self.training.learning_rate / 5, "part_epochs": 0}
        return Preset(
            backbone=backbone, model=model, training=self.training.model_copy(update=gentler)
        )

    def changed(self, settings: Sequence[str]) -> Preset:
        """A copy with settings such as `model.width=256`."""
        tree = self.model_dump()
        for setting in settings:
            name, equals, text = setting.partition("=")
            section, _, field = name.strip().partition(".")
            if not equals or field not in tree.get(section, {}):
                raise CmqrError(f"“{setting}” is not a setting; one looks like training.epochs=5.")
            try:
                tree[section][field] = json.loads(text)
            except json.JSONDecodeError:
                tree[section][field] = text
        return _validated(tree)


UNAUGMENTED = {"smoothing": 0.0, "no_video": 0.0, "splice": 0.0, "freeze": 0.0, "average": False}


def _reading(**training: Any) -> dict[str, Any]:
    """Glance at every clip, select the causal scene, and read only that scene closely."""
    return {
        "backbone": {
            "frames": 2,
            "key_frame": SIGLIP2,
            "key_frame_size": 160,
            "key_regions": True,
            "scene_reader": BLIP,
            "fast_path": True,
        },
        "model": {
            "selector": "ordered",
            "scene_share": 0.2,
            "absence": True,
            "merge_forms": True,
            "key_share": 0.8,
            "contrast": 0.5,
            "neighbours": 0.8,
        },
        "training": {
            "epochs": 5,
            "answers": 1800,
            "kl_weight": 0.0,
            "spread_weight": 0.03,
            "branch_dropout": 0.1,
            "splice": 0.2,
            "freeze": 0.05,
            **training,
        },
    }


def _paper(depth: int) -> dict[str, Any]:
    """Section 4.2 of the CMQR paper."""
    return {
        "backbone": {
            "video": "microsoft/xclip-large-patch14-kinetics-600",
            "key_frame": None,
            "text": "google-bert/bert-base-uncased",
            "frames": 8,
        },
        "model": {
            "width": 512,
            "depth": depth,
            "dropout": 0.1,
            "feature_dropout": 0.0,
            "k": 1,
            "selection_gradient": 1.0,
            "dictionary_draw": "random",
            "coattention_layers": 0,
        },
        "training": UNAUGMENTED
        | {
            "epochs": 50,
            "batch": 64,
            "learning_rate": 2e-4,
            "weight_decay": 0.0,
            "schedule": "plateau",
            "answers": 4000,
            "causal_weight": 0.1,
        },
    }


def _dcn(causal: bool) -> dict[str, Any]:
    return {
        "backbone": {
            "video": "microsoft/resnet-50",
            "key_frame": None,
            "text": "hashed-words",
            "frames": 1,
        },
        "model": {
            "network": "dcn",
            "width": 256,
            "coattention_layers": 3,
            "feature_dropout": 0.3,
            "selection": causal,
            "front_door": causal,
        },
        "training": UNAUGMENTED | {"epochs": 8, "no_video": 0.1, "answers": 3200},
    }


def _crossroads(causal: bool) -> dict[str, Any]:
    return {
        "backbone": {
            "video": "pixels",
            "key_frame": None,
            "text": "hashed-words",
            "frames": 2,
            "size": 48,
        },
        "model": {
            "width": 32,
            "heads": 2,
            "dropout": 0.0,
            "feature_dropout": 0.1,
            "k": 1,
            "selection_gradient": 0.0,
            "dictionary_size": 32,
            "coattention_layers": 0,
            "selection": causal,
            "front_door": causal,
        },
        "training": {
            "epochs": 20,
            "batch": 64,
            "smoothing": 0.0,
            "reward": 1.0,
            "learning_rate": 3e-3,
            "splice": 0.0,
            "freeze": 0.0,
        },
    }


PRESETS: dict[str, dict[str, Any]] = {
    "default": _reading(),
    "shipped": _reading(everyday=True),
    "light": {},
    "paper-sutd": _paper(3),
    "paper-tgif": _paper(8),
    "paper-msvd": _paper(5),
    "paper-msrvtt": _paper(6),
    "dcn": _dcn(causal=False),
    "dcn-causal": _dcn(causal=True),
    "crossroads-plain": _crossroads(causal=False),
    "crossroads-causal": _crossroads(causal=True),
}


def load_preset(name: str) -> Preset:
    """A preset by name, or from a JSON file with the same three sections."""
    if name in PRESETS:
        return _validated(PRESETS[name])
    if Path(name).is_file():
        return _validated(read_json(Path(name)))
    raise CmqrError(
        f"There is no preset “{name}”; give a JSON file or one of {', '.join(PRESETS)}."
    )


def _validated(tree: object) -> Preset:
    try:
        return Preset.model_validate(tree)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        which = f"The setting {where} is" if where else "These settings are"
        cause = first["msg"].removeprefix("Value error, ")
        raise CmqrError(f"{which} not valid: {cause[0].lower()}{cause[1:]}.") from error
