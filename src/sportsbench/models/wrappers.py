"""Models that wrap other models."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from sportsbench.models.clips import MeanOverTime, PerFrame, TakesClips
from sportsbench.models.registry import get_normalization
from sportsbench.models.surgery import cut, find_classifier


class Wrapper(nn.Module):
    """Base class that exposes the `pretrained_cfg` and the classifier of the wrapped `network`."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network
        self.pretrained_cfg = getattr(network, "pretrained_cfg", {})

    def get_classifier(self) -> nn.Linear:
        """Return the wrapped network's output layer."""
        return find_classifier(self.network)


class FrameAverage(Wrapper, TakesClips):
    """Averages an image model's logits over the frames of a clip, regardless of their order."""

    def forward(self, clips: Tensor) -> Tensor:
        """Map clips (batch, 3, frames, height, width) to logits (batch, classes)."""
        per_frame = PerFrame(self.network)
        per_frame.training = self.training
        return per_frame(clips).mean(2)

    def cut(self, dropout: float, blocks: int) -> tuple[nn.Module, nn.Module]:
        """Split the wrapped network as `surgery.cut` does, and apply both parts per frame."""
        backbone, head = cut(self.network, dropout, blocks)
        return PerFrame(backbone), nn.Sequential(PerFrame(head), MeanOverTime())


class Mirrored(Wrapper):
    """Test-time augmentation: averages the logits of the input and of its horizontal flip."""

    def forward(self, x: Tensor) -> Tensor:
        """Map images or clips to logits (batch, classes). Training uses no flip."""
        if self.training:
            return self.network(x)
        # The unflipped input runs last, because Grad-CAM reads the most recent feature map.
        return (self.network(x.flip(-1)) + self.network(x)) / 2

    def cut(self, dropout: float, blocks: int) -> tuple[nn.Module, nn.Module]:
        """Split the wrapped network as `surgery.cut` does, with features for both views."""
        backbone, head = cut(self.network, dropout, blocks)
        return MirroredBackbone(backbone), MirroredHead(head)


class MirroredBackbone(Wrapper):
    """Computes the features of the input and of its horizontal flip."""

    def forward(self, x: Tensor) -> Tensor:
        """Return the features of the two views, stacked on axis 2."""
        return torch.stack([self.network(x), self.network(x.flip(-1))], dim=2)


class MirroredHead(Wrapper):
    """Trains on one stored view of each sample, and averages both views in evaluation."""

    def forward(self, views: Tensor) -> Tensor:
        """Map the output of `MirroredBackbone` to logits (batch, classes)."""
        original, mirrored = views.unbind(2)
        if self.training:
            half = len(views) // 2  # batches are shuffled, so this is a random selection
            return self.network(torch.cat([original[:half], mirrored[half:]]))
        return (self.network(original) + self.network(mirrored)) / 2


class Ensemble(nn.Module):
    """Averages the members' probabilities. Inputs are renormalized for each member."""

    scale: Tensor
    shift: Tensor

    def __init__(self, members: Sequence[nn.Module]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)
        mean, std = torch.tensor(get_normalization(self))
        means, stds = torch.tensor([get_normalization(member) for member in members]).unbind(1)
        self.register_buffer("scale", std / stds, persistent=False)
        self.register_buffer("shift", (mean - means) / stds, persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        """Map ImageNet-normalized images or clips to log-probabilities (batch, classes)."""
        shape = (3, *[1] * (x.ndim - 2))
        logits = [
            member(x * scale.view(shape) + shift.view(shape))
            for member, scale, shift in zip(self.members, self.scale, self.shift, strict=True)
        ]
        return torch.stack(logits).log_softmax(-1).logsumexp(0).log_softmax(-1)
