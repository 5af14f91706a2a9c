"""Files for accelerators, each proven in its vendor's own compiler or emulator."""

from .pipeline import TargetReport, export_for
from .table import TARGETS

__all__ = ["TARGETS", "TargetReport", "export_for"]
