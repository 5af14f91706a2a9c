"""Streaming a video through a function, and carrying everything else in the file across."""

from .encoders import Encoding
from .frames import Process
from .side_by_side import write_side_by_side
from .transform import transform_video

__all__ = ["Encoding", "Process", "transform_video", "write_side_by_side"]
