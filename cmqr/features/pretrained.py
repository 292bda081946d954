"""What the encoders built on transformers share."""

from functools import cached_property, partial
from typing import Any

import torch
import transformers
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from cmqr.features import int8
from cmqr.features.encoder import Encoder
from cmqr.features.int8_store import Direction, Int8Store, Matrices
from cmqr.features.kinds import incomplete
from cmqr.features.towers import Attend, in_two_products, use_fast_activation
from cmqr.support.hardware import fast_dtype
from cmqr.support.hub import model_folder, tokenizer_folder, vocabulary_files, weight_files
from cmqr.support.memory import reuse_freed_memory
from cmqr.support.recent import Recent

FEWEST_PIECES = 0.9
"""The share of a model's word pieces that its tokenizer must know. A model may have spare ones."""


class Pretrained(Encoder):
    """A transformers model, frozen, in the fastest precision that the device has.

    With int8, that precision is attention's alone, and the linear layers' float weights are never
    read from their file.
    """

    architecture: Any = transformers.AutoModel
    unused: tuple[str, ...] = ()
    """Parts of the architecture that are never run, and so may have no weights."""
    differentiated: tuple[str, ...] = ()
    """The parts that gradients pass through."""

    def __init__(self, *identity: Any) -> None:
        super().__init__(*identity)
        reuse_freed_memory()
        transformers.logging.set_verbosity_error()
        self.attention_dtype = fast_dtype(self.device)
        self.dtype = torch.float32 if self.int8 else self.attention_dtype
        unfused = (self.device.type, self.attention_dtype) == ("cpu", torch.bfloat16)
        model = self._load().to(self.device).eval().requires_grad_(False)
        if self.int8:
            stored = partial(Int8Store(self.name, self.revision).matrices, make=self._round)
            transposed = partial(Recent[Matrices](1).get, (), partial(stored, "backward"))
            int8.install(model, stored("forward"), transposed)
        if unfused or self.int8:
            for tower in {"vision_model", "text_model"} & dict(model.named_children()).keys():
                use_fast_activation(getattr(model, tower))
        self.model: Any = model
        self.attend: Attend = in_two_products if unfused else scaled_dot_product_attention
        """Among a picture's patches."""

    @cached_property
    def tokenizer(self) -> Any:
        """Without its files, transformers makes a tokenizer to which every word is unknown."""
        folder = tokenizer_folder(self.name, self.revision)
        if not vocabulary_files(folder):
            raise incomplete(self.name, self.revision, "its tokenizer's files are missing")
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        except Exception as error:  # The tokenizers library raises the base class itself.
            raise incomplete(self.name, self.revision, "its tokenizer cannot be read") from error
        pieces = getattr(self.model.config, "text_config", self.model.config).vocab_size
        if len(tokenizer) < FEWEST_PIECES * pieces:
            cause = f"its tokenizer has {len(tokenizer):,} of its {pieces:,} word pieces"
            raise incomplete(self.name, self.revision, cause)
        return tokenizer

    def _round(self) -> dict[Direction, dict[str, Tensor]]:
        """From a copy of the model, which is then let go with all the pages that it read."""
        layers = self._load().named_modules()
        weights = {name: each.weight for name, each in layers if type(each) is torch.nn.Linear}
        transposed = {n: each.T for n, each in weights.items() if n.startswith(self.differentiated)}
        return {"forward": int8.round_weights(weights), "backward": int8.round_weights(transposed)}

    def _load(self) -> Any:
        """Where weights are missing, transformers draws random ones."""
        folder = model_folder(self.name, self.revision)
        if not (files := weight_files(folder)):
            raise incomplete(self.name, self.revision, "a file of its weights is missing")
        transformers.logging.disable_progress_bar()
        try:
            model, report = self.architecture.from_pretrained(
                folder,
                dtype=self.dtype,
                use_safetensors=files[0].suffix == ".safetensors",
                weights_only=True,
                output_loading_info=True,
            )
        except MemoryError, ImportError:
            raise
        except Exception as error:  # Unpickling a damaged file can raise nearly anything.
            raise incomplete(self.name, self.revision, "its weights cannot be read") from error
        finally:
            transformers.logging.enable_progress_bar()
        missing = [key for key in report["missing_keys"] if not {*key.split(".")} & {*self.unused}]
        if missing:
            raise incomplete(self.name, self.revision, f"it has no weights for {min(missing)}")
        return model
