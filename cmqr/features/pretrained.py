"""What the encoders with published weights share."""

from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from torch.overrides import TorchFunctionMode

from cmqr.features import int8
from cmqr.features.encoder import Encoder
from cmqr.features.int8_store import Direction, Int8Store, Matrices
from cmqr.features.kinds import incomplete
from cmqr.features.towers import Attend, in_two_products
from cmqr.support.errors import CmqrError
from cmqr.support.hardware import fast_dtype
from cmqr.support.hub import model_folder, tokenizer_folder, vocabulary_files, weight_files
from cmqr.support.memory import reuse_freed_memory
from cmqr.support.recent import Recent

FEWEST_PIECES = 0.9
"""The share of a model's word pieces that its tokenizer must know. A model may have spare ones."""


class _Unfilled(TorchFunctionMode):
    """Makes layers with no first values. Even on the meta device, drawing them takes a second."""

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        fills = function.__name__.endswith(("uniform_", "normal_", "constant_", "fill_", "zero_"))
        return None if fills else function(*args, **kwargs or {})


class Pretrained[Model: nn.Module](Encoder):
    """A model, frozen, in the fastest precision that the device has.

    With int8, that precision is attention's alone, and the linear layers' float weights are never
    read from their file.
    """

    unused: tuple[str, ...] = ()
    """Parts of the model that are never run, and so may have no weights."""
    tied: tuple[tuple[str, str], ...] = ()
    """Pairs of weights that are equal, of which a file may have just one."""
    differentiated: tuple[str, ...] = ()
    """The parts that gradients pass through."""

    def __init__(self, *identity: Any) -> None:
        super().__init__(*identity)
        reuse_freed_memory()
        self.attention_dtype = fast_dtype(self.device)
        self.dtype = torch.float32 if self.int8 else self.attention_dtype
        unfused = (self.device.type, self.attention_dtype) == ("cpu", torch.bfloat16)
        model = self._load().to(self.device).eval().requires_grad_(False)
        if self.int8:
            stored = partial(Int8Store(self.name, self.revision).matrices, make=self._round)
            transposed = partial(Recent[Matrices](1).get, (), partial(stored, "backward"))
            int8.install(model, stored("forward"), transposed)
        if unfused or self.int8:
            # The exact GELU is six times as fast on a CPU as the tanh form, and within 0.001 of it.
            for activation in (each for each in model.modules() if isinstance(each, nn.GELU)):
                activation.approximate = "none"
        self.model = model
        self.attend: Attend = in_two_products if unfused else scaled_dot_product_attention
        """Among a picture's patches."""

    def build(self, config: bytes) -> Model:
        """The model that a config.json describes, with no weights yet."""
        raise NotImplementedError

    @property
    def vocabulary_size(self) -> int:
        raise NotImplementedError

    @cached_property
    def tokenizer(self) -> Tokenizer:
        file = tokenizer_folder(self.name, self.revision) / "tokenizer.json"
        if not file.exists():
            return self.stock_tokenizer.backend_tokenizer
        try:
            tokenizer = Tokenizer.from_file(str(file))
        except Exception as error:  # The tokenizers library raises the base class itself.
            raise self._incomplete("its tokenizer cannot be read") from error
        self._check_vocabulary(tokenizer.get_vocab_size())
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer

    @cached_property
    def stock_tokenizer(self) -> Any:
        """transformers' own. Without its files, it makes one to which every word is unknown."""
        import transformers

        transformers.logging.set_verbosity_error()
        folder = tokenizer_folder(self.name, self.revision)
        if not vocabulary_files(folder):
            raise self._incomplete("its tokenizer's files are missing")
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        except Exception as error:
            raise self._incomplete("its tokenizer cannot be read") from error
        self._check_vocabulary(len(tokenizer))
        return tokenizer

    def _check_vocabulary(self, known: int) -> None:
        if known < FEWEST_PIECES * (pieces := self.vocabulary_size):
            raise self._incomplete(f"its tokenizer has {known:,} of its {pieces:,} word pieces")

    def _round(self) -> dict[Direction, dict[str, Tensor]]:
        """From a copy of the model, which is then let go with all the pages that it read."""
        weights = {name: each.weight for name, each in int8.linear_layers(self._load()).items()}
        transposed = {n: each.T for n, each in weights.items() if n.startswith(self.differentiated)}
        return {"forward": int8.round_weights(weights), "backward": int8.round_weights(transposed)}

    def _load(self) -> Model:
        folder = model_folder(self.name, self.revision)
        if not (files := weight_files(folder)):
            raise self._incomplete("a file of its weights is missing")
        try:
            model, missing = self._read(folder, files)
        except MemoryError, ImportError:
            raise
        except Exception as error:  # Unpickling a damaged file can raise nearly anything.
            raise self._incomplete(
                "its weights cannot be read as its config describes them"
            ) from error
        if needed := [key for key in missing if not {*key.split(".")} & {*self.unused}]:
            raise self._incomplete(f"it has no weights for {min(needed)}")
        return model

    def _read(self, folder: Path, files: list[Path]) -> tuple[Model, list[str]]:
        """The model, and the weights that its files lack. They are mapped, and read when used."""
        with torch.device("meta"), _Unfilled():
            model = self.build((folder / "config.json").read_bytes())
        found: dict[str, Tensor] = {}
        for file in files:
            pickled = file.suffix != ".safetensors"
            found |= torch.load(file, "cpu", weights_only=True) if pickled else load_file(file)
        for one, other in (*self.tied, *map(reversed, self.tied)):
            if one in found:
                found.setdefault(other, found[one])
        weights = {name: found[name].to(self.dtype) for name in found.keys() & model.state_dict()}
        return model, model.load_state_dict(weights, strict=False, assign=True).missing_keys

    def _incomplete(self, cause: str) -> CmqrError:
        return incomplete(self.name, self.revision, cause)
