"""Tests of models assembled for clip input."""

import pytest
import torch
from torch.testing import assert_close

from sportsbench.config.settings import Training
from sportsbench.models.assembly import assemble_model
from sportsbench.models.supervised import forward_with_labels
from sportsbench.models.surgery import cut
from sportsbench.utils.errors import UserError

UNTRAINED = Training(pretrained=False, image_size=32)
TEMPORAL_MODELS = ["vgg16_bilstm_cbam", "vgg16_convlstm", "dual_branch_lstm"]
ABLATIONS = ["vgg16_lstm", "vgg16_bilstm", "vgg16_bilstm_channel", "vgg16_bilstm_spatial"]


@pytest.mark.parametrize(
    "name",
    [
        *TEMPORAL_MODELS,
        "vgg16_frames",
        "resnet18",
        *(pytest.param(n, marks=pytest.mark.slow) for n in ABLATIONS),
    ],
)
def test_clip_model_cut_frame_order_and_gradients(name):
    torch.manual_seed(0)
    model = assemble_model(name, 5, UNTRAINED, clips=True).eval()
    batch = torch.randn(2, 3, 3, 32, 32)
    backbone, head = (part.eval() for part in cut(model, 0.2))
    assert_close(head(backbone(batch)), logits := model(batch))
    assert torch.allclose(model(batch.flip(2)), logits, atol=1e-6) == (
        name not in TEMPORAL_MODELS + ABLATIONS
    )
    logits, penalties = forward_with_labels(model.train(), batch, torch.tensor([0, 1]))
    sum(penalties, logits.sum()).backward()
    assert all(parameter.grad is not None for parameter in model.parameters())


@pytest.mark.parametrize(
    ("name", "has_clips", "message"),
    [("dual_branch_lstm", False, "the data holds images"), ("efficientnet_cica", True, "on clips")],
)
def test_mismatched_input_type_raises(name, has_clips, message):
    with pytest.raises(UserError, match=message):
        assemble_model(name, 2, UNTRAINED, has_clips)
