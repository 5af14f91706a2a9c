"""The papers' losses, and the terms that our own weights use."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..errors import TrainingError, require
from ..metrics.fidelity import DISPLAY_PEAK, PU_BRIGHTEST, PU_DARKEST, PU_PEAK, pu21
from .settings import Loss

Term = Callable[[Tensor, Tensor], Tensor]


def rmse(result: Tensor, truth: Tensor) -> Tensor:
    """Per sample, so that like a mean of PSNRs it is not ruled by the hardest pictures."""
    return ((result - truth).square().mean((1, 2, 3)) + 1e-7).sqrt().mean()


def cosine(result: Tensor, truth: Tensor) -> Tensor:
    return 1 - F.cosine_similarity(result, truth, dim=1, eps=1e-6).mean()


def ssim(result: Tensor, truth: Tensor) -> Tensor:
    """1 − SSIM on 8×8 blocks. Random crops move the blocks, so they need not overlap."""
    x, y = F.avg_pool2d(result, 8), F.avg_pool2d(truth, 8)
    variances = F.avg_pool2d(result**2 + truth**2, 8) - x**2 - y**2
    covariance = F.avg_pool2d(result * truth, 8) - x * y
    brightness = (2 * x * y + 1e-4) / (x**2 + y**2 + 1e-4)
    return 1 - (brightness * (2 * covariance + 9e-4) / (variances + 9e-4)).mean()


def total_variation(result: Tensor, truth: Tensor) -> Tensor:
    """‖∇x‖₂ + ‖∇y‖₂ of each result."""
    return sum(result.diff(dim=dim).flatten(1).norm(dim=1) for dim in (2, 3)).mean()  # type: ignore[union-attr]


class Perceptual(nn.Module):
    """Mean squared distance between VGG16's conv4_3 features."""

    LAYERS = 23  # up to conv4_3's ReLU
    mean: Tensor
    deviation: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.features = pretrained("vgg16.tv_in1k").get_submodule("features")[: self.LAYERS]  # type: ignore[index]
        self.features.requires_grad_(False)
        self.register_buffer("mean", torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1))
        self.register_buffer("deviation", torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1))

    def forward(self, result: Tensor, truth: Tensor) -> Tensor:
        ours, theirs = (self.features((x - self.mean) / self.deviation) for x in (result, truth))
        return F.mse_loss(ours, theirs)


def pretrained(name: str) -> nn.Module:
    """An ImageNet network from timm."""
    try:
        return require("timm", "train").create_model(name, pretrained=True).eval()
    except OSError as error:
        raise TrainingError(
            f"can't download timm/{name} from the Hugging Face Hub: {error}"
        ) from error


def _perceptually_uniform(radiance: Tensor) -> Tensor:
    luminance = radiance * DISPLAY_PEAK
    # Values past PU21's range are held at its edge but keep a gradient, so they can come back.
    held = luminance.clamp(PU_DARKEST * 1.01, PU_BRIGHTEST * 0.99)
    return pu21(luminance + (held - luminance).detach()) / PU_PEAK


class Objective(nn.Module):
    """The weighted sum of a recipe's terms."""

    def __init__(self, loss: Loss) -> None:
        super().__init__()
        self.weights, self.pu21, self.clipped = loss.terms(), loss.pu21, loss.clipped
        self.terms: dict[str, Term] = {
            "l1": F.l1_loss, "mse": F.mse_loss, "rmse": rmse,
            "cosine": cosine, "ssim": ssim, "tv": total_variation,
        }  # fmt: skip
        if loss.perceptual:
            self.terms["perceptual"] = self.perceptual = Perceptual()

    def forward(self, result: Tensor, truth: Tensor) -> Tensor:
        if self.clipped:  # overshooting black or white is no error once the result is clipped
            past = ((truth <= 0) & (result < 0)) | ((truth >= 1) & (result > 1))
            result = torch.where(past, truth, result)
        if self.pu21:
            result, truth = _perceptually_uniform(result), _perceptually_uniform(truth)
        parts = [weight * self.terms[name](result, truth) for name, weight in self.weights.items()]
        return torch.stack(parts).sum()
