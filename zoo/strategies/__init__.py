"""How a model meets a picture of any size: its core's shape, its host ends and its tiling."""

from .base import SAMPLED_SIDE, Inputs, Levels, Strategy

__all__ = ["SAMPLED_SIDE", "Inputs", "Levels", "Strategy"]
