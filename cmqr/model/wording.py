"""Tells a benchmark's generated questions from those that people write, to calibrate each."""

import torch
from jaxtyping import Float
from torch import Tensor, nn


class WordingTemperature(nn.Module):
    """A factor on the temperature, which is 1 for a question that sounds like a person's.

    A benchmark made from captions accepts one of many true answers, so at one temperature a model
    is too sure there, or too shy of what people ask. It is fitted on the validation data.
    """

    weights: Tensor
    bias: Tensor
    log_factor: Tensor

    def __init__(self, sentence: int) -> None:
        super().__init__()
        self.register_buffer("weights", torch.zeros(sentence))
        self.register_buffer("bias", torch.zeros(()))
        self.register_buffer("log_factor", torch.zeros(()))

    def forward(self, sentences: Float[Tensor, "batch sentence"]) -> Float[Tensor, "batch 1"]:
        generated = ((sentences * self.weights).sum(-1, keepdim=True) + self.bias).sigmoid()
        return (self.log_factor * generated).exp()
