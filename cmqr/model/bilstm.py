"""A small reader of word order."""

import torch
from jaxtyping import Float
from torch import Tensor, nn

from cmqr.model.attention import join


class BiLstm(nn.Module):
    """Reads the words both ways. Padding never reaches a word, and no length goes to the host."""

    def __init__(self, word_width: int, width: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(word_width, width // 2, batch_first=True)
        self.backwards = nn.LSTM(word_width, width // 2, batch_first=True)

    def forward(
        self, words: Float[Tensor, "batch word word_width"], lengths: Tensor
    ) -> tuple[Float[Tensor, "batch word width"], Float[Tensor, "batch width"]]:
        rows = torch.arange(len(words), device=words.device)[:, None]
        steps = torch.arange(words.shape[1], device=words.device)
        mirrored = (lengths[:, None] - 1 - steps) % words.shape[1]
        # cuDNN's LSTM has no backward pass outside training, and attribution needs one.
        with torch.backends.cudnn.flags(enabled=self.training):
            onward = self.forwards(words)[0]
            backward = self.backwards(words[rows, mirrored])[0][rows, mirrored]
        ends = join(onward[rows, mirrored[:, :1]][:, 0], backward[:, 0])
        return join(onward, backward), ends
