"""A trained model on disk: fp16 safetensors, a JSON config, the answer list and a model card."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel, ConfigDict
from safetensors import SafetensorError
from safetensors.torch import load, save

from cmqr.data.folder import stem
from cmqr.data.question import Question
from cmqr.features.config import BackboneConfig
from cmqr.features.lineup import pinned
from cmqr.model import ModelConfig, Network, Shapes, build
from cmqr.support.errors import CmqrError
from cmqr.support.files import bundled, digest, replacing
from cmqr.support.hub import hub_id, model_folder
from cmqr.support.tensor_files import DamagedError, check_weights
from cmqr.video import Source

FORMAT = 2
"""Version 2 added settings, revisions and a checksum, so version 1 opens as it is."""
DEFAULT = "default"
FILES = ("model.safetensors", "answers.json", "README.md", "config.json")
"""The config is written last: a folder without one is not yet a checkpoint."""

DISTINCTIVE_NAME = 16


class TrainedOn(BaseModel):
    """The training videos, whole if a range was used: by content, and by any telling name."""

    contents: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()

    @staticmethod
    def _name(question: Question) -> str | None:
        """A benchmark's video keeps its name through re-encoding. Anyone's may be `clip1`."""
        name = stem(question.video)
        if len(name) >= DISTINCTIVE_NAME and sum(map(str.isdigit, name)) >= 6:
            return name
        return (
            f"{question.benchmark.removesuffix('-gqa').removesuffix('-qa')}:{name}"
            if question.benchmark
            else None
        )

    def plus(self, questions: Sequence[Question], sources: Mapping[str, Source]) -> TrainedOn:
        stored = [q for q in questions if sources[q.excerpt].worth_storing]
        return TrainedOn(
            contents=self.contents | {sources[q.excerpt].whole.key for q in questions},
            names=self.names | {name for q in stored if (name := self._name(q))},
        )

    def includes(self, question: Question, source: Source) -> bool:
        return source.key in self.contents or self._name(question) in self.names


class CheckpointConfig(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: int = FORMAT
    backbone: BackboneConfig
    model: ModelConfig
    shapes: Shapes
    views: tuple[str, ...]
    training: dict[str, Any] = {}
    """A record of the settings and the validation figures. Nothing is rebuilt from it."""
    trained_on: TrainedOn = TrainedOn()


def views_of(model: ModelConfig, shapes: Shapes) -> tuple[str, ...]:
    views = {
        "selection": model.selection,
        "lgcam": model.front_door,
        "coattention": model.coattention_layers > 0 and "regions" in shapes.widths,
        "reader": shapes.reads,
        "depths": model.network == "dcn",
    }
    return tuple(name for name, there in views.items() if there)


@dataclass(frozen=True, eq=False)
class Checkpoint:
    config: CheckpointConfig
    network: Network
    answers: tuple[str, ...]
    card: str = ""
    folder: Path | None = None

    @property
    def name(self) -> str:
        return name_of(self.folder) if self.folder else "unsaved"

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever the model's answers could."""
        assert self.folder is not None
        return "".join(digest(self.folder / name)[:8] for name in FILES if name != "README.md")

    def save(self, folder: str | Path) -> None:
        """Always in the newest format, with the revisions of its backbones and a checksum."""
        weights = {
            k: v.detach().cpu().half().contiguous() for k, v in self.network.state_dict().items()
        }
        newest = {"format": FORMAT, "backbone": pinned(self.config.backbone)}
        config = self.config.model_copy(update=newest).model_dump(mode="json")
        config["trained_on"] = {key: sorted(values) for key, values in config["trained_on"].items()}
        packed = save(weights)
        config["checksum"] = _checksum(config, self.answers, packed)
        contents = (
            packed,
            json.dumps(self.answers, ensure_ascii=False).encode(),
            self.card.encode(),
            json.dumps(config, indent=1).encode(),
        )
        for name, content in zip(FILES, contents, strict=True):
            with replacing(Path(folder, name)) as draft:
                draft.write_bytes(content)


def _checksum(config: dict[str, Any], answers: Sequence[str], weights: bytes) -> str:
    """Of values, so that spacing and line ends may change. The model card is there to be edited."""
    settings = {key: value for key, value in config.items() if key != "checksum"}
    content = hashlib.sha256(json.dumps([settings, answers], sort_keys=True).encode())
    content.update(weights)
    return content.hexdigest()


def name_of(folder: Path) -> str:
    return hub_id(folder.absolute()) or folder.absolute().name


def shipped() -> list[str]:
    return sorted(path.parent.name for path in bundled("checkpoints").glob("*/config.json"))


def find_checkpoint(name: str | Path) -> Path:
    """A shipped name, a folder or a Hub id."""
    if isinstance(name, str) and name in shipped():
        return bundled("checkpoints") / name
    if Path(name).is_dir():
        return Path(name)
    if str(name).count("/") == 1 and str(name)[0].isalnum() and not Path(name).parent.is_dir():
        return model_folder(str(name))
    raise CmqrError(
        f"There is no checkpoint “{name}”; give a folder, "
        f"a Hub id or one of {', '.join(shipped())}."
    )


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        lacking = next(
            file for file in reversed(FILES) if file != "README.md" and not (folder / file).exists()
        )
        raise CmqrError(f"{folder} is not a whole checkpoint: it has no {lacking}.") from error
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        raise CmqrError(
            f"The checkpoint {folder} is damaged or cut short; copy it again."
        ) from error


def read_config(folder: Path) -> CheckpointConfig:
    return _read_config(folder)[0]


def _read_config(folder: Path) -> tuple[CheckpointConfig, dict[str, Any]]:
    """Also returns it as it is stored, without the defaults of settings that came later."""
    with _reading(folder):
        stored = json.loads((folder / "config.json").read_bytes())
        if "format" not in stored:
            raise CmqrError(f"{folder} holds some other model, and not a cmqr checkpoint.")
        if stored["format"] > FORMAT:
            raise CmqrError(
                f"The checkpoint {folder} comes from a newer cmqr; upgrade cmqr to open it."
            )
        return CheckpointConfig.model_validate(stored), stored


def load_checkpoint(name: str | Path = DEFAULT, device: torch.device | None = None) -> Checkpoint:
    folder = find_checkpoint(name)
    config, stored = _read_config(folder)
    with _reading(folder):
        answers = tuple(json.loads((folder / "answers.json").read_bytes()))
        if len(answers) != config.shapes.answers:
            raise ValueError("the answer list has the wrong length")
        packed = (folder / "model.safetensors").read_bytes()
        checked = config.format > 1 or "checksum" in stored
        if checked and stored["checksum"] != _checksum(stored, answers, packed):
            raise DamagedError(folder)
        # Building draws initial weights, which must not disturb a caller's random numbers.
        with torch.random.fork_rng(devices=[]):
            network = build(config.model, config.shapes)
        weights = load(packed)
        if not checked:
            check_weights(weights, network.state_dict())
        network.load_state_dict(weights)
        card = (folder / "README.md").read_text("utf-8") if (folder / "README.md").exists() else ""
    return Checkpoint(
        config, network.to(device or "cpu").eval().requires_grad_(False), answers, card, folder
    )
