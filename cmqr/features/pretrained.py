"""What the encoders built on transformers share."""

from functools import cached_property
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from cmqr.errors import CmqrError
from cmqr.features.encoder import Encoder
from cmqr.hardware import fast_dtype, reuse_freed_memory
from cmqr.hub import model_folder


class Pretrained(Encoder):
    """A transformers model, frozen, in the fastest precision that the device has."""

    def __init__(self, name: str, device: torch.device) -> None:
        super().__init__(name, device)
        reuse_freed_memory()
        transformers.logging.set_verbosity_error()
        self.folder = model_folder(name)
        self.dtype = fast_dtype(device)
        transformers.logging.disable_progress_bar()
        try:
            model = transformers.AutoModel.from_pretrained(self.folder, dtype=self.dtype)
        except (OSError, SafetensorError) as error:
            raise CmqrError(
                f"The files of {name} are damaged; delete {self.folder} to download them again."
            ) from error
        finally:
            transformers.logging.enable_progress_bar()
        self.model: Any = model.to(device).eval().requires_grad_(False)

    @cached_property
    def tokenizer(self) -> Any:
        return transformers.AutoTokenizer.from_pretrained(self.folder)
