"""C3D (Tran et al., 2015), randomly initialized: no weights of known origin are available."""

from torch import Tensor, nn

from sportsbench.models.clips import TakesClips, apply_in_chunks

STAGE_WIDTHS = ((64,), (128,), (256, 256), (512, 512), (512, 512))
HIDDEN_FEATURES = 4096


class C3D(TakesClips):
    """A 3D convolutional network for clips.

    Deviation from the paper: the last feature map is pooled to 1 x 4 x 4, which is its size for
    16 frames of 112 x 112 pixels.
    """

    def __init__(self, num_classes: int, dropout: float = 0.5) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        channels = 3
        for stage_index, widths in enumerate(STAGE_WIDTHS):
            for width in widths:
                self.layers.extend([nn.Conv3d(channels, width, 3, padding=1), nn.ReLU()])
                channels = width
            temporal_stride = 2 if stage_index else 1
            self.layers.append(nn.MaxPool3d((temporal_stride, 2, 2), ceil_mode=True))
        self.layers.extend([nn.AdaptiveAvgPool3d((1, 4, 4)), nn.Flatten()])
        for in_features in (channels * 16, HIDDEN_FEATURES):
            self.layers.extend(
                [nn.Linear(in_features, HIDDEN_FEATURES), nn.ReLU(), nn.Dropout(dropout)]
            )
        for layer in self.layers:
            if isinstance(layer, nn.Conv3d):
                nn.init.kaiming_normal_(layer.weight)
        self.classifier = nn.Linear(HIDDEN_FEATURES, num_classes)

    def forward(self, clips: Tensor) -> Tensor:
        """Map clips (batch, 3, frames, height, width) to logits (batch, classes)."""
        return self.classifier(apply_in_chunks(self.layers, clips, self))


c3d = C3D
