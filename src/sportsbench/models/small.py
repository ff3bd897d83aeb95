"""Two baselines of the seasons paper that timm does not have."""

from torch import Tensor, nn
from torch.nn.functional import interpolate

from sportsbench.models.vgg import create_vgg_features

SHOT_NET_IMAGE_SIZE = 100


class ShotNet(nn.Module):
    """Three blocks of convolution, pooling and dropout on a 100 x 100 grayscale image."""

    def __init__(self, num_classes: int) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for in_channels, out_channels in ((1, 32), (32, 64), (64, 128)):
            self.layers.extend(
                [
                    nn.Conv2d(in_channels, out_channels, 3),
                    nn.ReLU(),
                    nn.MaxPool2d(2),
                    nn.Dropout(0.2),
                ]
            )
        self.layers.extend([nn.Flatten(), nn.Linear(128 * 10**2, 128), nn.ReLU()])
        self.classifier = nn.Linear(128, num_classes)

    def forward(self, x: Tensor) -> Tensor:
        """Map images (batch, 3, height, width) to logits (batch, classes)."""
        grayscale = interpolate(
            x.mean(1, keepdim=True), (SHOT_NET_IMAGE_SIZE, SHOT_NET_IMAGE_SIZE), mode="bilinear"
        )
        return self.classifier(self.layers(grayscale))


class TransferVgg(nn.Module):
    """The network of CNN-TL-DE: VGG's convolutional layers and a new two-layer head.

    Args:
        num_classes: Number of output logits.
        pretrained: Whether to load ImageNet weights into the convolutional layers.
        dropout: Dropout probability before the classifier.
        first_dropout: Dropout probability before the hidden layer.
        width: Size of the hidden layer.
        depth: The VGG variant: 11, 13, 16 or 19.
    """

    def __init__(
        self,
        num_classes: int,
        pretrained: bool = True,
        dropout: float = 0.2,
        first_dropout: float = 0.2,
        width: int = 256,
        depth: int = 19,
    ) -> None:
        super().__init__()
        layers, self.pretrained_cfg = create_vgg_features(depth, pretrained)
        self.trunk = nn.Sequential(layers, nn.AdaptiveAvgPool2d(1), nn.Flatten())
        self.head = nn.Sequential(
            nn.Dropout(first_dropout),
            nn.Linear(512, width),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(width, num_classes),
        )

    def forward(self, x: Tensor) -> Tensor:
        """Map images (batch, 3, height, width) to logits (batch, classes)."""
        return self.head(self.trunk(x))

    def cut(self, dropout: float, blocks: int) -> tuple[nn.Module, nn.Module]:
        """Return the backbone and the head. `dropout` and `blocks` are unused."""
        return self.trunk, self.head


shot_net = ShotNet
cnn_tl = TransferVgg
