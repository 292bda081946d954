"""Finds a model's files in a folder or on the Hugging Face Hub."""

from contextlib import suppress
from pathlib import Path

from cmqr.errors import CmqrError

FILES = ["*.json", "*.txt", "*.model", "README.md", "model.safetensors"]


def model_folder(name: str) -> Path:
    """Downloads `name` the first time, with a progress bar. After that it needs no network."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import snapshot_download

    with suppress(OSError, ValueError):
        folder = Path(snapshot_download(name, allow_patterns=FILES, local_files_only=True))
        if (folder / "model.safetensors").exists() and (folder / "config.json").exists():
            return folder
    try:
        folder = Path(snapshot_download(name, allow_patterns=FILES))
    except Exception as error:  # The Hub client's failures share no base class.
        reason = error.strerror if isinstance(error, OSError) and error.strerror else None
        raise CmqrError(
            f"Could not download {name} from the Hugging Face Hub"
            f" ({reason or type(error).__name__}); check the name and the connection, then retry."
        ) from error
    if not (folder / "model.safetensors").exists():
        raise CmqrError(f"Could not get model.safetensors for {name} from the Hugging Face Hub.")
    return folder
