"""Causal Intervention Channel Attention, equations 3-10 of the EfficientNet-CICA paper.

Deviation from the paper: equation 6 needs the true label. Without one, the class of the nearest
prototype is used as a pseudo-label.
"""

from functools import partial
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss, normalize

from sportsbench.models.supervised import Supervised
from sportsbench.models.surgery import with_attention

DESCRIPTOR_WEIGHT = 0.7  # weight of a sample's descriptor in its counterfactual
PROTOTYPE_MOMENTUM = 0.9
HIDDEN_FEATURES = 16
CONSISTENCY_WEIGHT = 0.05


class CICA(Supervised):
    """Channel attention computed from the difference between a sample and a class prototype.

    Args:
        channels: Number of input channels.
        num_classes: Number of prototypes.
        strategy: Selects the prototype: the most similar other class ("hardest"), a random other
            class ("random"), the sample's own class ("positive"), or no prototype ("none").
        always_stand_in: Select prototypes by pseudo-label in training too.
    """

    prototypes: Tensor
    seen: Tensor

    def __init__(
        self,
        channels: int,
        num_classes: int,
        strategy: Literal["hardest", "random", "positive", "none"] = "hardest",
        always_stand_in: bool = False,
    ) -> None:
        super().__init__()
        self.strategy = strategy
        self.always_stand_in = always_stand_in
        self.mlp = nn.Sequential(
            nn.Linear(3, HIDDEN_FEATURES), nn.ReLU(), nn.Linear(HIDDEN_FEATURES, 1)
        )
        self.register_buffer("prototypes", torch.zeros(num_classes, channels))
        self.register_buffer("seen", torch.zeros(num_classes, dtype=torch.bool))

    def forward(self, x: Tensor) -> Tensor:
        """Scale the channels of `x` (batch, channels, height, width) by their attention weights."""
        with torch.autocast("cuda" if x.is_cuda else "cpu", enabled=False):
            z = x.mean((2, 3), dtype=self.prototypes.dtype)
            attention = self.attend(z, self.counterfactual(z))
            if self.training and self.labels is not None:
                self.penalty = CONSISTENCY_WEIGHT * mse_loss(attention, self.attend(z, z).detach())
                self.remember(z.detach(), self.labels)
        return x * attention.to(x.dtype)[..., None, None]

    def attend(self, z: Tensor, counterfactual: Tensor) -> Tensor:
        """Return attention weights (batch, channels) for the pooled descriptors `z`."""
        mlp_inputs = torch.stack([z, counterfactual, z - counterfactual], dim=-1)
        return self.mlp(mlp_inputs).squeeze(-1).sigmoid()

    def counterfactual(self, z: Tensor) -> Tensor:
        """Mix each row of `z` with its selected prototype, or keep it if no prototype qualifies."""
        if self.strategy == "none":
            return z
        similarity = normalize(z.detach()) @ normalize(self.prototypes).T
        labels = self.labels
        if labels is None or (self.always_stand_in and self.training):
            labels = similarity.masked_fill(~self.seen, -torch.inf).argmax(1)
        is_own_class = self.one_hot(labels)
        is_candidate = self.seen & (is_own_class if self.strategy == "positive" else ~is_own_class)
        scores = self.random_scores(z) if self.strategy == "random" else similarity
        selected = self.prototypes[scores.masked_fill(~is_candidate, -torch.inf).argmax(1)]
        mixture = DESCRIPTOR_WEIGHT * z + (1 - DESCRIPTOR_WEIGHT) * selected
        return torch.where(is_candidate.any(1, keepdim=True), mixture, z)

    def random_scores(self, z: Tensor) -> Tensor:
        """Return random prototype scores (batch, classes).

        In evaluation they are a hash of the indices of the sample's three largest channels, so the
        output does not depend on the rest of the batch.
        """
        if self.training:
            return torch.rand(len(z), len(self.seen), device=z.device)
        first, second, third = z.topk(3).indices.split(1, dim=1)
        classes = torch.arange(len(self.seen), device=z.device)
        hashes = (first * 7919 + second * 104729 + third * 1299709 + classes * 15485863) % 1000003
        return (hashes * hashes * hashes % 999983).float()

    def remember(self, z: Tensor, labels: Tensor) -> None:
        """Update the prototypes' moving averages, without branches, for CUDA graph capture."""
        membership = self.one_hot(labels).T.to(z.dtype)
        counts = membership.sum(1, keepdim=True)
        step = torch.where(self.seen[:, None], 1 - PROTOTYPE_MOMENTUM, 1.0) * (counts > 0)
        self.prototypes.lerp_(membership @ z / counts.clamp(min=1), step.to(z.dtype))
        self.seen.logical_or_(counts[:, 0] > 0)

    def one_hot(self, labels: Tensor) -> Tensor:
        """Return `labels` as a boolean matrix (batch, classes)."""
        return labels[:, None] == torch.arange(len(self.seen), device=labels.device)


efficientnet_cica = with_attention(CICA)
efficientnet_cica_no_prototype = with_attention(partial(CICA, strategy="none"))
efficientnet_cica_random = with_attention(partial(CICA, strategy="random"))
efficientnet_cica_positive = with_attention(partial(CICA, strategy="positive"))
efficientnet_cica_stand_in = with_attention(partial(CICA, always_stand_in=True))
