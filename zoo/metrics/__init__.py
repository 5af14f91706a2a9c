"""Scoring a result against its truth."""

from .fidelity import psnr, pu21, pu_psnr

__all__ = ["psnr", "pu21", "pu_psnr"]
