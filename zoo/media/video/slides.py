"""A new video from 8-bit sRGB pictures."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from ...files import atomic
from .encoders import H264
from .probe import open_video

_BT709, _SRGB, _LIMITED = 1, 13, 1


def write_video(
    path: Path, pictures: Iterable[np.ndarray], rate: Fraction, comment: str = ""
) -> None:
    """H.264 in 4:2:0, which any player takes. An odd side is lengthened by its last line."""
    with atomic(path) as partial, open_video(partial, "w") as container:
        stream = container.add_stream(H264[0], rate=rate, options=H264[1])
        if comment:
            container.metadata["comment"] = comment
        context = stream.codec_context
        context.colorspace = context.color_primaries = _BT709
        context.color_trc, context.color_range, context.pix_fmt = _SRGB, _LIMITED, "yuv420p"
        for index, picture in enumerate(pictures):
            even = np.pad(
                picture, [(0, len(picture) % 2), (0, picture.shape[1] % 2), (0, 0)], "edge"
            )
            if not index:
                context.height, context.width = even.shape[:2]
            # FFmpeg's conversions from 8-bit RGB shift brightness by up to a level.
            frame = av.VideoFrame.from_ndarray(even * np.uint16(257), "rgb48le").reformat(
                format="yuv420p", dst_colorspace="ITU709", dst_color_range=_LIMITED
            )
            frame.pts, frame.time_base = index, 1 / rate
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
