"""What the encoders built on transformers share."""

from functools import cached_property
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from cmqr.errors import CmqrError
from cmqr.features.encoder import Encoder
from cmqr.hardware import fast_dtype, reuse_freed_memory
from cmqr.hub import model_folder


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

    def __init__(self, name: str, device: torch.device) -> None:
        super().__init__(name, device)
        reuse_freed_memory()
        transformers.logging.set_verbosity_error()
        self.folder = model_folder(name)
        self.dtype = fast_dtype(device)
        transformers.logging.disable_progress_bar()
        try:
            model = self.architecture.from_pretrained(self.folder, dtype=self.dtype)
        except (OSError, SafetensorError) as error:
            raise CmqrError(
                f"The files of {name} are damaged; delete {self.folder} to download them again."
            ) from error
        finally:
            transformers.logging.enable_progress_bar()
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
        return transformers.AutoTokenizer.from_pretrained(self.folder)
