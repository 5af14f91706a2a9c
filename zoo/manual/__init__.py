"""The manual's generated parts."""

from .pages import pages

__all__ = ["pages"]
