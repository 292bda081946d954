"""The visual front door: local-global causal attention over a dictionary of other videos."""

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import gelu, normalize, one_hot

from cmqr.model.attention import join, masked_softmax
from cmqr.model.records import Overrides


class Lgcam(nn.Module):
    """Eq. 7: `H = [W_V V, W_Q Q * W_K K]`, `alpha = softmax(W' GELU(W_H H))`, `alpha * V`."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, width, bias=False)
        self.key = nn.Linear(width, width, bias=False)
        self.value = nn.Linear(width, width, bias=False)
        self.hidden = nn.Linear(2 * width, width)
        self.score = nn.Linear(width, 1)

    def forward(
        self,
        queries: Float[Tensor, "#batch position width"],
        values: Float[Tensor, "#batch position width"],
        mask: Float[Tensor, "#batch position"],
    ) -> tuple[Float[Tensor, "#batch position width"], Float[Tensor, "#batch position"]]:
        hidden = join(self.value(values), self.query(queries) * self.key(values))
        alpha = masked_softmax(self.score(gelu(self.hidden(hidden)))[..., 0], mask)
        # As printed, alpha shrinks each position by their number, and the video's signal drowns.
        kept = mask.sum(-1, keepdim=True)
        return (alpha * kept)[..., None] * values, alpha


class Dictionary(nn.Module):
    """Typical features of the training videos. They stay in the backbone's space, to be named."""

    def __init__(self, size: int, feature_width: int, width: int, by_attention: bool) -> None:
        super().__init__()
        self.by_attention = by_attention
        self.entries = nn.Parameter(torch.randn(size, feature_width))
        self.log_sharpness = nn.Parameter(torch.tensor(15.0).log())
        self.project = nn.Sequential(nn.Linear(feature_width, width), nn.LayerNorm(width))

    @torch.no_grad()
    def start_from(self, features: Float[Tensor, "sample feature"]) -> None:
        """Sets the entries to the k-means centres of `features`."""
        from sklearn.cluster import MiniBatchKMeans

        distinct = features.unique(dim=0).cpu().numpy()
        clusters = min(len(self.entries), len(distinct))
        found = MiniBatchKMeans(clusters, n_init=1, max_iter=20, random_state=0).fit(distinct)
        centres = torch.from_numpy(found.cluster_centers_)
        self.entries.copy_(centres[torch.arange(len(self.entries)) % clusters])

    def forward(
        self, features: Float[Tensor, "batch position feature"]
    ) -> tuple[Float[Tensor, "batch position width"], Float[Tensor, "batch position entry"]]:
        if self.by_attention:
            match = features @ normalize(self.entries, dim=-1).T / features.shape[-1] ** 0.5
            weights = (self.log_sharpness.exp() * match).softmax(-1)
        else:
            weights = one_hot(self._draw(*features.shape[:2]), len(self.entries)).to(features.dtype)
        return self.project(weights @ self.entries), weights

    def _draw(self, batch: int, positions: int) -> Tensor:
        """The paper's random draw. Outside training it is seeded, so that answers repeat."""
        size, device = len(self.entries), self.entries.device
        if self.training:
            return torch.randint(size, (batch, positions), device=device)
        fixed = torch.randint(size, (positions,), generator=torch.Generator().manual_seed(0))
        return fixed.to(device).expand(batch, -1)


class FrontDoor(nn.Module):
    """Joins local-local and local-global attention (VFCI, CMQR eq. 5-7)."""

    def __init__(self, dictionary: Dictionary, width: int) -> None:
        super().__init__()
        self.dictionary = dictionary
        self.local = Lgcam(width)
        self.global_ = Lgcam(width)
        self.merge = nn.Linear(2 * width, width)

    def forward(
        self,
        tokens: Float[Tensor, "#batch position width"],
        recalled: Float[Tensor, "#batch position width"],
        mask: Float[Tensor, "#batch position"],
        overrides: Overrides = Overrides(),
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The new tokens, the local weights and the global weights."""
        own, local = self.local(tokens, tokens, mask * overrides.local_branch)
        others, global_ = self.global_(tokens, recalled, mask * overrides.global_branch)
        return self.merge(join(others, own)), local, global_
