"""The interactive visual-linguistic transformer."""

from jaxtyping import Float
from torch import Tensor, nn

from cmqr.model.attention import Attention
from cmqr.model.config import ModelConfig


class Block(nn.Module):
    """Eq. 8: `U = LN(x) + MMA(x, context)`, then `U + MLP(LN(U))`."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.attention = Attention(width, heads)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )
        self.dropout = nn.Dropout(dropout)

    def forward(
        self,
        tokens: Float[Tensor, "#batch token width"],
        context: Float[Tensor, "#batch position width"],
        mask: Float[Tensor, "#batch position"],
    ) -> Float[Tensor, "#batch token width"]:
        mixed = self.norm(tokens) + self.dropout(self.attention(tokens, context, mask))
        output: Tensor = mixed + self.dropout(self.mlp(mixed))
        return output


class InteractiveTransformer(nn.Module):
    """Two of IVLT's four stacks: words over a visual stream, then it over those words (eq. 8-9)."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        depth = config.depth if config.transformer else 0
        self.over_video, self.over_words = (
            nn.ModuleList(Block(config.width, config.heads, config.dropout) for _ in range(depth))
            for _ in range(2)
        )

    def forward(
        self,
        words: Float[Tensor, "#batch word width"],
        word_mask: Float[Tensor, "#batch word"],
        video: Float[Tensor, "#batch position width"],
        video_mask: Float[Tensor, "#batch position"],
    ) -> tuple[Float[Tensor, "#batch word width"], Float[Tensor, "#batch position width"]]:
        for block in self.over_video:
            words = block(words, video, video_mask)
        for block in self.over_words:
            video = block(video, words, word_mask)
        return words, video
