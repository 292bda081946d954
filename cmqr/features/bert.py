"""BERT: each word in the context of its question (CMQR section 3.2)."""

from collections.abc import Sequence

import torch
from torch import Tensor

from cmqr.features.stock import Stock


class Bert(Stock):
    unused = ("pooler",)

    def encode_text(self, texts: Sequence[str]) -> list[Tensor]:
        sentences = [text.split() for text in texts]
        batch = self.stock_tokenizer(sentences, is_split_into_words=True, padding=True)
        self.refuse_overlong(texts, batch.input_ids, self.model.config.max_position_embeddings)
        inputs = {name: torch.tensor(value, device=self.device) for name, value in batch.items()}
        pieces = self.model(**inputs).last_hidden_state.float().cpu()
        encoded = []
        for row, words in enumerate(sentences):
            owner = torch.tensor([-1 if word is None else word for word in batch.word_ids(row)])
            share = (owner == torch.arange(len(words))[:, None]).float()
            merged = share / share.sum(1, keepdim=True).clamp(min=1) @ pieces[row]
            encoded.append(torch.cat([merged.mean(0, keepdim=True), merged]))
        return encoded
