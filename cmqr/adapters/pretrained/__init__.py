"""Vision-language models of the transformers library, by Hub id or folder."""

import torch
from transformers.models.auto.modeling_auto import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES

from cmqr.adapters.black_box import BlackBox
from cmqr.adapters.calls import Writer
from cmqr.data.table import read_json
from cmqr.support.errors import CmqrError
from cmqr.support.files import digest
from cmqr.support.hub import model_folder, weight_files
from cmqr.video import Sampling

CLIPS = 4
"""One frame from each, so that exact Shapley values take 16 calls."""
FRAME_SIZE = 512
BUDGET = 80


def open_model(name: str, device: torch.device) -> BlackBox:
    """The weights load at the first question."""
    folder = model_folder(name)
    kind = read_json(folder / "config.json").get("model_type")
    model: Writer
    if kind == "blip":
        from cmqr.adapters.pretrained.blip import BlipVqa

        model = BlipVqa(name, device)
    else:
        from cmqr.adapters.pretrained.chat import ChatModel, SmolVlm

        if kind not in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES:
            raise CmqrError(
                f"{name} is not a vision-language model that transformers can run; "
                "cmqr.wrap takes any model."
            )
        model = (SmolVlm if kind in ("smolvlm", "idefics3") else ChatModel)(name, device)
    weights = [(each.stat().st_size, each.stat().st_mtime_ns) for each in weight_files(folder)]
    fingerprint = f"{folder.resolve()} {digest(folder / 'config.json')} {weights}"
    shown = folder.resolve().name if name == str(folder) and folder.is_absolute() else name
    sampling = Sampling(CLIPS, 1, FRAME_SIZE, square=False)
    return BlackBox(model, f"hf:{shown}", sampling, BUDGET, fingerprint=fingerprint)
