"""Baseline attention modules, inserted into EfficientNet-B0 at the same position as CICA."""

from timm.layers import EcaModule, SEModule
from timm.layers.cbam import CbamModule
from timm.layers.coord_attn import CoordAttn

from sportsbench.models.surgery import with_attention

efficientnet_se = with_attention(lambda channels, _: SEModule(channels))
efficientnet_eca = with_attention(lambda channels, _: EcaModule(channels))
efficientnet_ca = with_attention(lambda channels, _: CoordAttn(channels))
efficientnet_cbam = with_attention(lambda channels, _: CbamModule(channels))
