"""Finds a model's files in a folder or on the Hugging Face Hub."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from cmqr.support.errors import CmqrError

SMALL_FILES = ["*.json", "*.txt", "*.model", "*.jinja", "README.md"]
WEIGHTS = {
    "model.safetensors": "model-*-of-*.safetensors",
    "pytorch_model.bin": "pytorch_model-*-of-*.bin",
}
"""Each form of weights with its shards, the preferred first. Only one form is downloaded."""
VOCABULARIES = (["tokenizer.json"], ["vocab.txt"], ["vocab.json", "merges.txt"], ["*.model"])
TOKENIZER_SETTINGS = "tokenizer_config.json"
LONGEST_WAIT = 24 * 3600
"""Seconds. The Hub's client overflows on a timeout of over 24 days, which some set for "never"."""


def weight_files(folder: Path) -> list[Path]:
    """One file, or every shard. Empty if any is missing."""
    for name in WEIGHTS:
        if (folder / name).is_file():
            return [folder / name]
        with suppress(OSError, ValueError, KeyError):
            index = json.loads((folder / f"{name}.index.json").read_bytes())
            shards = sorted({folder / shard for shard in index["weight_map"].values()})
            if all(shard.is_file() for shard in shards):
                return shards
    return []


def vocabulary_files(folder: Path) -> list[Path]:
    """The files that a tokenizer takes its word pieces from. Empty if any is missing."""
    for patterns in VOCABULARIES:
        found = [sorted(folder.glob(pattern)) for pattern in patterns]
        if all(found):
            return [path for paths in found for path in paths]
    return []


def model_folder(name: str, revision: str | None = None) -> Path:
    """Downloads `name` the first time, with a progress bar. After that it needs no network."""
    return _folder(name, revision, _has_model)


def tokenizer_folder(name: str, revision: str | None = None) -> Path:
    """The same, and it completes a download that has the weights and no tokenizer."""
    return _folder(
        name,
        revision,
        lambda folder: bool(vocabulary_files(folder)) and (folder / TOKENIZER_SETTINGS).exists(),
    )


def downloaded_revision(name: str) -> str | None:
    """The commit of `name`'s main branch that this machine has, if any."""
    folder = _downloaded(name, None, ["config.json"])
    return folder.name if folder else None


def hub_id(folder: Path) -> str | None:
    """What `folder` was downloaded as, if it is in Hugging Face's cache."""
    kind, _, name = folder.parent.parent.name.partition("--")
    return (
        name.replace("--", "/") if (kind, folder.parent.name) == ("models", "snapshots") else None
    )


def _has_model(folder: Path) -> bool:
    return bool(weight_files(folder)) and (folder / "config.json").exists()


def _downloaded(name: str, revision: str | None, files: list[str]) -> Path | None:
    """A commit's folder is found without the Hub's client, which takes 0.4 s to import."""
    from huggingface_hub import constants

    snapshots = Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}", "snapshots")
    if revision and (snapshots / revision).is_dir():
        return snapshots / revision
    from huggingface_hub import snapshot_download

    with suppress(OSError, ValueError):
        return Path(
            snapshot_download(name, revision=revision, allow_patterns=files, local_files_only=True)
        )
    return None


def _folder(name: str, revision: str | None, whole: Callable[[Path], bool]) -> Path:
    if Path(name).is_dir():
        return Path(name)
    folder = _downloaded(name, revision, SMALL_FILES)
    if folder and whole(folder):
        return folder
    from huggingface_hub import constants, snapshot_download

    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT)
    for weights in WEIGHTS.items():
        files = [*SMALL_FILES, *weights]
        try:
            folder = Path(snapshot_download(name, revision=revision, allow_patterns=files))
        except Exception as error:  # The Hub client's failures share no base class.
            reason = error.strerror if isinstance(error, OSError) and error.strerror else None
            raise CmqrError(
                f"Could not download {name} from the Hugging Face Hub ("
                f"{reason or type(error).__name__}); check the name and the connection, then retry."
            ) from error
        if _has_model(folder):
            return folder
    raise CmqrError(f"Could not get the weights and config of {name} from the Hugging Face Hub.")
