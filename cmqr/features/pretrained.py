"""What the encoders built on transformers share."""

from functools import cached_property
from typing import Any

import torch
import transformers
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from cmqr.features.encoder import Encoder
from cmqr.features.kinds import incomplete
from cmqr.support.hardware import fast_dtype, reuse_freed_memory
from cmqr.support.hub import model_folder, tokenizer_folder, vocabulary_files, weight_files

FEWEST_PIECES = 0.9
"""The share of a model's word pieces that its tokenizer must know. A model may have spare ones."""


def _two_products(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None) -> Tensor:
    """On a CPU the fused kernel does not use bf16 instructions, and two plain products do."""
    scores = queries * queries.shape[-1] ** -0.5 @ keys.mT
    return (scores if mask is None else scores.masked_fill(~mask, -torch.inf)).softmax(-1) @ values


def _plain_attention(
    module: object, query: Tensor, key: Tensor, value: Tensor, mask: None, **_: object
) -> tuple[Tensor, None]:
    return _two_products(query, key, value, mask).transpose(1, 2), None


transformers.AttentionInterface.register("cmqr-plain", _plain_attention)


def _tune_for_cpu(vision: Any) -> None:
    vision.config._attn_implementation = "cmqr-plain"
    if vision.config.hidden_act == "gelu_pytorch_tanh":
        # The exact GELU is six times as fast here, and the two differ by less than 0.001.
        for layer in vision.encoder.layers:
            layer.mlp.activation_fn = torch.nn.GELU()


class Pretrained(Encoder):
    """A transformers model, frozen, in the fastest precision that the device has."""

    architecture: Any = transformers.AutoModel
    unused: tuple[str, ...] = ()
    """Parts of the architecture that are never run, and so may have no weights."""

    def __init__(self, name: str, device: torch.device, revision: str | None = None) -> None:
        super().__init__(name, device, revision)
        reuse_freed_memory()
        transformers.logging.set_verbosity_error()
        self.dtype = fast_dtype(device)
        model = self._load()
        self.model: Any = model.to(device).eval().requires_grad_(False)
        self.unfused = (device.type, self.dtype) == ("cpu", torch.bfloat16)
        if hasattr(model, "vision_model") and self.unfused:
            _tune_for_cpu(model.vision_model)

    def attend(
        self, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None
    ) -> Tensor:
        attention = _two_products if self.unfused else scaled_dot_product_attention
        return attention(queries, keys, values, mask)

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
        except (MemoryError, ImportError):
            raise
        except Exception as error:  # Unpickling a damaged file can raise nearly anything.
            raise incomplete(self.name, self.revision, "its weights cannot be read") from error
        finally:
            transformers.logging.enable_progress_bar()
        missing = [key for key in report["missing_keys"] if not {*key.split(".")} & {*self.unused}]
        if missing:
            raise incomplete(self.name, self.revision, f"it has no weights for {min(missing)}")
        return model
