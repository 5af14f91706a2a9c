"""Better starts than random weights, for `head_start`."""

from itertools import product

import torch
from torch import Tensor, nn

from ...train.losses import pretrained
from .nets.guided import GuidedNet
from .nets.hierarchical import Hierarchy
from .nets.mobilenet import ScaledConv


def start_as_identity(net: Hierarchy) -> None:
    """Make level 1 pass the photo through, as space-to-depth and back, and quieten the others."""
    for layer in net.modules():
        if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
            nn.init.zeros_(layer.get_parameter("bias"))

    def weight(name: str) -> Tensor:
        return net.get_parameter(f"{name}.weight")

    for name in (
        "encoder_lv3.layer9",
        "encoder_lv2.layer9",
        "decoder_lv3.layer24",
        "decoder_lv2.layer24",
    ):
        weight(name).mul_(0.1)
    for name in ("encoder_lv1.layer1", "decoder_lv1.layer24"):
        weight(name)[:3] = 0
        weight(name)[:3, :3, 1, 1] = torch.eye(3)
    for channels, down, up in ((3, "layer5", "layer20"), (12, "layer9", "layer16")):
        packing, unpacking = weight(f"encoder_lv1.{down}"), weight(f"decoder_lv1.{up}")
        packing[: 4 * channels] = 0
        unpacking[:, :channels] = 0
        for index, (channel, row, col) in enumerate(product(range(channels), (1, 2), (1, 2))):
            packing[index, channel, row, col] = unpacking[index, channel, row, col] = 1


def start_from_imagenet(net: GuidedNet) -> None:
    """Fill the encoder from timm's MobileNetV2, folding in its batch normalisation."""
    layers = list(pretrained("mobilenetv2_100.ra_in1k").modules())
    convs = [layer for layer in layers if isinstance(layer, nn.Conv2d)]
    norms = [layer for layer in layers if isinstance(layer, nn.BatchNorm2d)]
    ours = [layer for layer in net.encoder.modules() if isinstance(layer, ScaledConv)]
    for target, conv, norm in zip(ours, convs, norms, strict=False):  # we stop a stage earlier
        folded = nn.utils.fuse_conv_bn_eval(conv, norm)
        scale = folded.weight.flatten(1).norm(dim=1).clamp(min=0.01)
        target.weight.zero_()[:, : folded.weight.shape[1]] = folded.weight / scale.view(-1, 1, 1, 1)
        target.get_parameter("bias").copy_(folded.get_parameter("bias"))
        target.log_scale.copy_(scale.log())
