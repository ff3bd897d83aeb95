"""VGG16-BiLSTM-CBAM of the badminton paper, its ablations, and the ConvLSTM baseline."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from timm.layers.cbam import CbamModule, ChannelAttn, SpatialAttn
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d, mse_loss

from sportsbench.models.clips import ClipNetwork, FinalStates, MeanOverTime
from sportsbench.models.supervised import Supervised
from sportsbench.models.vgg import create_vgg_features

STAGE_CHANNELS = (256, 512, 512)
PROJECTED_CHANNELS = 128
FUSED_CHANNELS = 256
LSTM_HIDDEN_SIZE = 512
CONV_LSTM_CHANNELS = 128
CENTER_LOSS_WEIGHT = 0.5
CENTER_LEARNING_RATE = 0.5


class MultiScaleFeatures(nn.Module):
    """VGG16's last three stages, pooled to the resolution of the last and concatenated."""

    def __init__(self, layers: nn.Sequential) -> None:
        super().__init__()
        self.layers = layers

    def forward(self, x: Tensor) -> Tensor:
        """Map frames (batch, 3, height, width) to `sum(STAGE_CHANNELS)` channels at stride 32."""
        feature_maps = []
        for layer in self.layers:
            x = layer(x)
            if isinstance(layer, nn.MaxPool2d):
                feature_maps.append(x)
        output_size = (x.shape[2], x.shape[3])
        return torch.cat(
            [adaptive_avg_pool2d(stage, output_size) for stage in feature_maps[-3:]], 1
        )


class FeatureFusion(nn.Module):
    """Projects each stage, then fuses them. BatchNorm equalizes the scales of the stages."""

    def __init__(self) -> None:
        super().__init__()
        self.projections = nn.ModuleList(
            _create_pointwise_block(stage, PROJECTED_CHANNELS) for stage in STAGE_CHANNELS
        )
        self.fuse = _create_pointwise_block(
            len(STAGE_CHANNELS) * PROJECTED_CHANNELS, FUSED_CHANNELS
        )

    def forward(self, x: Tensor) -> Tensor:
        """Map `sum(STAGE_CHANNELS)` channels to `FUSED_CHANNELS` at the same resolution."""
        stages = zip(self.projections, x.split(list(STAGE_CHANNELS), 1), strict=True)
        return self.fuse(torch.cat([project(stage) for project, stage in stages], 1))


def _create_pointwise_block(in_channels: int, out_channels: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(in_channels, out_channels, 1, bias=False), nn.BatchNorm2d(out_channels), nn.ReLU()
    )


class ConvLSTM(nn.Module):
    """The convolutional LSTM of Shi et al., 2015, without peephole connections."""

    def __init__(self) -> None:
        super().__init__()
        self.gates = nn.Conv2d(
            FUSED_CHANNELS + CONV_LSTM_CHANNELS, 4 * CONV_LSTM_CHANNELS, 3, padding=1
        )

    def forward(self, feature_maps: Tensor) -> Tensor:
        """Map (batch, channels, frames, height, width) to the last hidden state's spatial mean."""
        hidden = cell = torch.zeros_like(feature_maps[:, :CONV_LSTM_CHANNELS, 0])
        for frame in feature_maps.unbind(2):
            gates = self.gates(torch.cat([frame, hidden], 1))
            input_gate, forget_gate, output_gate, candidate = gates.chunk(4, 1)
            cell = forget_gate.sigmoid() * cell + input_gate.sigmoid() * candidate.tanh()
            hidden = output_gate.sigmoid() * cell.tanh()
        return hidden.mean((2, 3))


class CenterLoss(Supervised):
    """Penalizes the distance to the class center. Centers are updated outside the optimizer."""

    steered = False
    centres: Tensor

    def __init__(self, feature_count: int, num_classes: int) -> None:
        super().__init__()
        self.register_buffer("centres", torch.zeros(num_classes, feature_count))

    def forward(self, x: Tensor) -> Tensor:
        """Return `x` (batch, features). In training, set `penalty` and update the centers."""
        if self.training and self.labels is not None:
            centers = self.centres[self.labels]
            features = x.float()
            self.penalty = CENTER_LOSS_WEIGHT * mse_loss(features, centers)
            # Wen et al., 2016, equation 4.
            class_counts = (self.labels[:, None] == self.labels).sum(1, keepdim=True)
            update = (features.detach() - centers) / (1 + class_counts)
            self.centres.index_add_(0, self.labels, update, alpha=CENTER_LEARNING_RATE)
        return x


def _create_builder(
    attention: Callable[[], nn.Module], temporal: Callable[[], nn.Module], feature_count: int
) -> Callable[..., nn.Module]:
    def build(num_classes: int, pretrained: bool = True, dropout: float = 0.5) -> nn.Module:
        layers, pretrained_cfg = create_vgg_features(16, pretrained)
        pool = [] if temporal is ConvLSTM else [nn.AdaptiveAvgPool2d(1), nn.Flatten()]
        model: Any = ClipNetwork(
            MultiScaleFeatures(layers),
            nn.Sequential(FeatureFusion(), attention(), *pool),
            nn.Sequential(temporal(), CenterLoss(feature_count, num_classes), nn.Dropout(dropout)),
            nn.Linear(feature_count, num_classes),
        )
        model.pretrained_cfg = pretrained_cfg
        return model

    return build


_create_lstm = partial(FinalStates, FUSED_CHANNELS, LSTM_HIDDEN_SIZE)
_create_bilstm = partial(_create_lstm, both_ways=True)

vgg16_frames = _create_builder(nn.Identity, MeanOverTime, FUSED_CHANNELS)
vgg16_lstm = _create_builder(nn.Identity, _create_lstm, LSTM_HIDDEN_SIZE)
vgg16_bilstm = _create_builder(nn.Identity, _create_bilstm, 2 * LSTM_HIDDEN_SIZE)
vgg16_bilstm_channel = _create_builder(
    partial(ChannelAttn, FUSED_CHANNELS), _create_bilstm, 2 * LSTM_HIDDEN_SIZE
)
vgg16_bilstm_spatial = _create_builder(SpatialAttn, _create_bilstm, 2 * LSTM_HIDDEN_SIZE)
vgg16_bilstm_cbam = _create_builder(
    partial(CbamModule, FUSED_CHANNELS), _create_bilstm, 2 * LSTM_HIDDEN_SIZE
)
vgg16_convlstm = _create_builder(nn.Identity, ConvLSTM, CONV_LSTM_CHANNELS)
