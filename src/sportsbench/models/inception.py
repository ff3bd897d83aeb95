"""Inception-v4 with configurable stage depths, for the seasons paper's architecture search."""

from typing import Any

from timm.models.inception_v4 import InceptionA, InceptionB, InceptionC
from torch import Tensor, nn

from sportsbench.models.registry import create_model
from sportsbench.utils.errors import UserError


class SizedInception(nn.Module):
    """Inception-v4 truncated to the first `blocks_a`, `blocks_b` and `blocks_c` blocks per stage.

    The blocks of a stage have equal input and output widths, so pretrained weights still apply.
    """

    def __init__(
        self,
        num_classes: int,
        pretrained: bool = True,
        dropout: float = 0.2,
        blocks_a: int = 4,
        blocks_b: int = 7,
        blocks_c: int = 3,
    ) -> None:
        super().__init__()
        full_model: Any = create_model("inception_v4.tf_in1k", num_classes, pretrained)
        layers = list(full_model.features)
        block_counts = {InceptionA: blocks_a, InceptionB: blocks_b, InceptionC: blocks_c}
        for block_type, block_count in block_counts.items():
            stage = [layer for layer in layers if isinstance(layer, block_type)]
            if block_count not in range(len(stage) + 1):
                raise UserError(
                    f"Inception-v4 has 0 to {len(stage)} {block_type.__name__} blocks, "
                    f"not {block_count}"
                )
            layers = [layer for layer in layers if layer not in stage[block_count:]]
        head_start = len(layers) - blocks_c
        self.trunk = nn.Sequential(*layers[:head_start])
        self.head = nn.Sequential(
            *layers[head_start:],
            full_model.global_pool,
            nn.Dropout(dropout),
            full_model.last_linear,
        )
        self.pretrained_cfg = full_model.pretrained_cfg

    def forward(self, x: Tensor) -> Tensor:
        """Map images (batch, 3, height, width) to logits (batch, classes)."""
        return self.head(self.trunk(x))

    def cut(self, dropout: float, blocks: int) -> tuple[nn.Module, nn.Module]:
        """Split before the InceptionC stage. `dropout` and `blocks` are unused."""
        return self.trunk, self.head


inception_v4_sized = SizedInception
