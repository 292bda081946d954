"""SigLIP: a closer look at each clip's key frame."""

from collections.abc import Sequence

from jaxtyping import UInt8
from torch import Tensor

from cmqr.features.pretrained import Pretrained

MEAN = STD = (0.5, 0.5, 0.5)


class Siglip(Pretrained):
    def encode_clips(self, frames: UInt8[Tensor, "clip frame height width 3"]) -> dict[str, Tensor]:
        pixels = self.pixels(frames[:, frames.shape[1] // 2], MEAN, STD).to(self.dtype)
        vision = self.model.vision_model
        tokens = vision.encoder(vision.embeddings(pixels).contiguous()).last_hidden_state
        # The head puts tokens first. Unless they lie that way, it copies its weights for each one.
        tokens = vision.post_layernorm(tokens).transpose(0, 1).contiguous().transpose(0, 1)
        return {"key_frame": vision.head(tokens)}

    def encode_text(self, texts: Sequence[str]) -> list[Tensor]:
        length = self.model.config.text_config.max_position_embeddings
        ids = self.tokenizer(list(texts)).input_ids
        self.refuse_overlong(texts, ids, length)
        # SigLIP attends to its padding and reads the last position; less padding ruins the vector.
        padded = self.tokenizer.pad(
            {"input_ids": ids}, padding="max_length", max_length=length, return_tensors="pt"
        ).input_ids
        return list(self.model.text_model(padded.to(self.device)).pooler_output[:, None])
