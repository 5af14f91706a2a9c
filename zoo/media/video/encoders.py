"""Choosing and setting up the encoder that keeps the most of a video track."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import av
import numpy as np

from ...errors import OutputError
from .probe import COLOUR_TAGS, chroma_share, fraction, has_alpha, is_bottom_first

# Visually lossless, at a speed that leaves cores for the network.
_X26X = {"crf": "18", "preset": "veryfast"}
H264 = ("libx264", _X26X)
_ENCODERS = {
    "h264": H264,
    "vp9": ("libvpx-vp9", {"crf": "20", "b": "0", "cpu-used": "5", "row-mt": "1"}),
    "prores": ("prores_ks", {}),
    "ffv1": ("ffv1", {}),
    "hevc": ("libx265", _X26X | {"x265-params": "log-level=none"}),
}
_MPEG2 = ("mpeg2video", {"qmin": "2", "qmax": "2"})
_PROGRESSIVE, _TOP_FIRST, _BOTTOM_FIRST = 1, 2, 3


@dataclass(frozen=True)
class Encoding:
    """What the user chose."""

    codec: str | None = None
    quality: int | None = None  # 1 to 100

    def options(self, usual: dict[str, str]) -> dict[str, str]:
        """The usual settings are quality 90. ProRes and FFV1 have no such dial."""
        steps = 90 - (self.quality or 90)
        if "crf" in usual:
            return usual | {"crf": str(round(int(usual["crf"]) + 0.35 * steps))}
        return usual | {
            key: str(max(1, 2 + steps // 5)) for key in ("qmin", "qmax") if key in usual
        }


def _layouts(encoder: str) -> list[Any]:
    return list(av.Codec(encoder, "w").video_formats or ())


def _asked_encoder(container: Any, codec: str) -> tuple[str, dict[str, str]]:
    kind, choice = container.format.name, _ENCODERS[codec]
    is_held = choice[0] in container.supported_codecs and (kind, codec) != ("mov", "vp9")
    if not (codec in ("h264", "hevc") if kind in ("mpegts", "mpeg") else is_held):
        raise OutputError(
            f"a {kind} file can't hold {codec}; choose another --codec, or write .mkv"
        )
    return choice


def _choose_encoder(container: Any, codec: str, first: Any) -> tuple[str, dict[str, str]]:
    if container.format.name == "mpeg":
        return _MPEG2
    held = container.supported_codecs  # MPEG-TS lists next to none
    order = [codec] if codec in _ENCODERS else []
    choices = [_ENCODERS[name] for name in (*order, *_ENCODERS) if _ENCODERS[name][0] in held]
    if container.format.name == "mpegts":
        choices = [_ENCODERS["hevc" if codec == "hevc" else "h264"]]
    if container.format.name == "mov":  # it lists VP9, and then refuses it
        choices = [choice for choice in choices if choice[0] != "libvpx-vp9"]

    def drawbacks(choice: tuple[str, dict[str, str]]) -> tuple[bool, bool]:
        # x265 lists layouts with alpha that most builds refuse.
        opaque = choice[0] == "libx265" or not any(map(has_alpha, _layouts(choice[0])))
        vp9_outside_matroska = choice[0] == "libvpx-vp9" and container.format.name not in (
            "webm",
            "matroska",
        )
        return (
            has_alpha(first.format) and (opaque or vp9_outside_matroska),
            first.interlaced_frame and choice[0] in ("libx265", "libvpx-vp9"),
        )

    return min(choices or [_ENCODERS["h264"]], key=drawbacks)


def _choose_layout(encoder: str, first: Any) -> Any:
    source, bits = first.format, first.format.components[0].bits
    rows = 2 if first.interlaced_frame else 1

    def fits(layout: Any) -> bool:
        if encoder == "libx265" and has_alpha(layout):
            return False
        if encoder == "libvpx-vp9" and has_alpha(layout):  # the others are experimental
            return layout.name == "yuva420p"
        across, down = 64 // layout.chroma_width(64), 64 // layout.chroma_height(64)
        whole = first.width % across == 0 and first.height % (down * rows if down > 1 else 1) == 0
        return whole or not encoder.startswith("libx26")

    def distance(layout: Any) -> tuple[Any, ...]:
        depth, chroma = (
            layout.components[0].bits - bits,
            chroma_share(layout) - chroma_share(source),
        )
        return (
            layout.name != source.name,
            has_alpha(layout) != has_alpha(source),
            chroma_share(source) > 0 and chroma_share(layout) == 0,
            depth < 0, chroma < 0, abs(depth), abs(chroma),
            layout.is_rgb != (source.is_rgb and encoder == "ffv1"),
        )  # fmt: skip

    return min(filter(fits, _layouts(encoder)), key=distance)


def add_video(container: Any, stream: Any, first: Any, encoding: Encoding) -> Any:
    """A track like `stream`, whose first frame is `first`."""
    source = stream.codec_context
    if encoding.codec:
        name, options = _asked_encoder(container, encoding.codec)
    else:
        name, options = _choose_encoder(container, source.codec.canonical_name, first)
    options = encoding.options(options)
    if container.format.name == "avi":  # it has no timestamps to reorder frames by
        options = options | {"bf": "0"}
    fields = _PROGRESSIVE
    if first.interlaced_frame:
        fields = _BOTTOM_FIRST if is_bottom_first(first) else _TOP_FIRST
        options = options | {"flags": "+ildct+ilme"}
        if name == "libx264" and fields == _BOTTOM_FIRST:
            options["x264-params"] = "bff=1"
    rate = fraction(stream.guessed_rate or stream.average_rate) or 25
    output = container.add_stream(name, rate=rate, options=options)
    context, layout = output.codec_context, _choose_layout(name, first)
    context.width, context.height, context.pix_fmt = first.width, first.height, layout.name
    # MPEG-2 counts time in frames.
    output.time_base = context.time_base = (
        Fraction(1, rate) if name == _MPEG2[0] else stream.time_base
    )
    context.thread_type = "AUTO"
    for tag in COLOUR_TAGS:
        setattr(context, tag, getattr(first, tag))
    if layout.is_rgb:
        context.colorspace, context.color_range = 0, 2
    elif first.format.is_rgb or first.format.has_palette or first.colorspace == 0:
        context.colorspace, context.color_range = 1, 1  # BT.709, limited
    # Where it is stated, it also says how the fields are stored.
    stated = first.interlaced_frame and source.field_order > _PROGRESSIVE
    context.field_order = source.field_order if stated else fields
    if stream.sample_aspect_ratio:
        context.sample_aspect_ratio = stream.sample_aspect_ratio
    if (
        name == "libx265"
        and (source.codec_tag in ("hvc1", "dvh1") or source.codec.canonical_name != "hevc")
        and container.format.name in ("mov", "mp4")
    ):
        context.codec_tag = "hvc1"  # Apple's players refuse the default tag
    if matrix := first.side_data.get("DISPLAYMATRIX"):
        output.set_display_matrix(np.frombuffer(bytes(matrix), np.int32).tolist())
    return output
