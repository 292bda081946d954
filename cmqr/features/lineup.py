"""Which revision of each encoder a model uses, and whether each can play its part."""

import torch

from cmqr.features.config import BackboneConfig
from cmqr.features.encoder import Encoder, is_open, shared_encoder
from cmqr.features.int8_store import Int8Store
from cmqr.features.kinds import (
    BUILT_IN,
    BY_MODEL_TYPE,
    Kind,
    Output,
    fetch_revision,
    kind_of,
    revision_here,
)
from cmqr.support.errors import CmqrError
from cmqr.support.hardware import runs_int8
from cmqr.support.memory import keep_few_kernels


class Lineup:
    """An encoder that the config does not pin is taken as this machine has it."""

    def __init__(self, config: BackboneConfig, device: torch.device) -> None:
        if config.video == config.key_frame:
            raise CmqrError(f"{config.video} cannot be both backbone.video and backbone.key_frame.")
        keep_few_kernels()
        self.config, self.device = config, device
        self.int8 = runs_int8(device, config.fast_path)
        self._revisions: dict[str, str | None] = dict(config.revisions)
        self._ready: set[str] = set()

    def ready(self, name: str) -> str | None:
        """The revision to load. Downloads it if need be, and refuses it if it does not fit."""
        if name not in self._ready:
            revision = fetch_revision(name, self._revisions.get(name))
            _check(self.config, name, kind_of(name, revision))
            self._revisions[name] = revision
            self._ready.add(name)
        return self._revisions[name]

    def encoder(self, name: str) -> Encoder:
        if self.int8 and not self._ready:
            for each, revision in self.config.revisions.items():
                if not is_open(each, self.device, revision, self.int8):
                    Int8Store(each, revision).begin_reading()
        return shared_encoder(name, self.device, self.ready(name), self.int8)

    def filed(self, name: str | None, entry: str, int8: bool | None = None) -> str:
        """Where the cache keeps an `entry`, of this encoder or of none. Nothing is downloaded."""
        if name and name not in self._revisions:
            self._revisions.setdefault(name, revision_here(name))
        if name and (revision := self._revisions[name]):
            entry = f"{entry}-{revision[:12]}"
        return f"{entry}-int8" if (self.int8 if int8 is None else int8) else entry


def pinned(config: BackboneConfig) -> BackboneConfig:
    """The config with every encoder's revision. Those that had none are fetched and checked."""
    lineup = Lineup(config, torch.device("cpu"))
    found = {name: config.revisions.get(name) or lineup.ready(name) for name in config.encoders}
    return config.model_copy(update={"revisions": {n: each for n, each in found.items() if each}})


def _check(config: BackboneConfig, name: str, kind: Kind) -> None:
    parts: dict[str, Output] = {
        "video": "clips",
        "key_frame": "key frames",
        "text": "words",
        "scene_reader": "answers",
    }
    for setting, output in parts.items():
        if getattr(config, setting) == name and output not in kind.outputs:
            kinds = *BY_MODEL_TYPE.values(), *BUILT_IN.values()
            able = " or ".join(each.title for each in kinds if output in each.outputs)
            raise CmqrError(f"{name} cannot be backbone.{setting}, which must be {able}.")
    if config.aligned and name in config.visual and "captions" not in kind.outputs:
        raise CmqrError(f"{name} reads no text, so backbone.text must name an encoder that does.")

    # With a size of their own, these two interpolate their positions.
    setting = {config.key_frame: "key_frame_size", config.scene_reader: "scene_reader_size"}.get(
        name, ""
    )
    if size := getattr(config, setting, None):
        if size < kind.patch:
            raise CmqrError(f"backbone.{setting} is {size}, and {name} needs {kind.patch} or more.")
    elif kind.size not in (None, config.size):
        remedy = f"backbone.{setting or 'size'}={kind.size}"
        raise CmqrError(
            f"{name} reads frames of {kind.size} pixels, and backbone.size is {config.size}; "
            f"set {remedy}."
        )
