"""Models that run as transformers has them."""

from pathlib import Path
from typing import Any

import transformers

from cmqr.features.pretrained import Pretrained


class Stock(Pretrained[Any]):
    architecture: Any = transformers.AutoModel

    @property
    def vocabulary_size(self) -> int:
        return self.model.config.get_text_config().vocab_size

    def _read(self, folder: Path, files: list[Path]) -> tuple[Any, list[str]]:
        """Where weights are missing, transformers draws random ones."""
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            model, report = self.architecture.from_pretrained(
                folder,
                dtype=self.dtype,
                use_safetensors=files[0].suffix == ".safetensors",
                weights_only=True,
                output_loading_info=True,
            )
        finally:
            transformers.logging.enable_progress_bar()
        return model, list(report["missing_keys"])
