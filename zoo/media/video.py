"""Streaming a video through a function, and carrying everything else in the file across."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.stream import Disposition
from av.video.reformatter import Interpolation, VideoReformatter

from ..errors import InputError, OutputError, first_line
from ..files import atomic
from ..overlap import prefetched
from .pixels import check_size
from .reading import decoding

# Visually lossless, at a speed that leaves cores for the network.
_X26X = {"crf": "18", "preset": "veryfast"}
_ENCODERS = {
    "h264": ("libx264", _X26X),
    "hevc": ("libx265", _X26X | {"x265-params": "log-level=none"}),
    "vp9": ("libvpx-vp9", {"crf": "20", "b": "0", "cpu-used": "5", "row-mt": "1"}),
    "prores": ("prores_ks", {}),
    "ffv1": ("ffv1", {}),
}
_COLOUR_TAGS = ("colorspace", "color_range", "color_primaries", "color_trc")
# FFmpeg's conversions to 8-bit RGB shift brightness by up to a level; this one does not.
_RGB = "rgb48le"
_SCALING = Interpolation.BILINEAR | Interpolation.ACCURATE_RND
Process = Callable[[np.ndarray], np.ndarray]


def transform_video(
    source: Path, target: Path, process: Process, tick: Callable[[int], None]
) -> list[str]:
    """Run upright 16-bit RGB frames through `process`, and return what could not be kept.

    `tick` is called after each frame, with their expected number.
    """
    with decoding(source, "a video"):
        reader = av.open(f"file:{source}", metadata_errors="replace")
    with reader:
        videos = [
            each for each in reader.streams.video if not each.disposition & Disposition.attached_pic
        ]
        if not videos:
            raise InputError(f"{source} has no video track")
        video = videos[0]
        check_size((video.height, video.width), source)
        video.thread_type = "AUTO"

        def restored(item: Any) -> Any:
            if isinstance(item, av.Packet):
                return item
            frame, rgb = item
            turns = round(frame.rotation / 90)
            return frame, np.ascontiguousarray(np.rot90(process(np.rot90(rgb, turns)), -turns))

        try:
            with (
                atomic(target) as partial,
                av.open(f"file:{partial}", "w") as container,
                closing(prefetched(_read(reader, video, source))) as decoded,
                closing(prefetched(map(restored, decoded))) as items,
            ):
                writer = _Writer(container, reader, video, target)
                for item in items:
                    writer.write(item)
                    if not isinstance(item, av.Packet):
                        tick(video.frames)
                writer.finish()
        except av.FFmpegError as error:
            raise OutputError(f"can't encode {target} ({first_line(error)}); try .mkv") from error
    return writer.losses


def _read(reader: Any, video: Any, source: Path) -> Iterator[Any]:
    """Other tracks' packets and `(frame, rgb)` pairs, in the file's order."""
    to_rgb, packets, frames, end = VideoReformatter(), 0, 0, 0.0
    slots: deque[int] = deque()  # AVI stores no display times; frames take their packets' in turn
    with decoding(source, "a video"):
        for packet in reader.demux():
            if packet.is_corrupt:
                raise ValueError("a packet is incomplete")
            if packet.pts is not None:
                end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
            if packet.stream is not video:
                yield from [packet] * bool(packet.size)
                continue
            packets += bool(packet.size)
            if packet.size and reader.format.name == "avi":
                slots.append(packet.dts)
            for frame in packet.decode():
                frames += 1
                if slots:
                    frame.pts = slots.popleft()
                rgb = to_rgb.reformat(
                    frame, format=_RGB, interpolation=_SCALING, src_color_range=frame.color_range
                )
                yield frame, rgb.to_ndarray()
        # A cut file ends early without any error from the demuxer.
        if not frames or (
            packets < video.frames
            if video.frames
            else end < (reader.duration or 0) / av.time_base - 1
        ):
            raise ValueError(f"it ends after {frames} frames")


class _Writer:
    def __init__(self, container: Any, reader: Any, video: Any, target: Path) -> None:
        self.container, self.video, self.losses = container, video, []
        self.to_yuv = VideoReformatter()
        self.waiting: list[Any] | None = []  # the header needs the first frame's rotation
        self.durations: dict[int, int] = {}
        container.metadata.update(reader.metadata)
        container.set_chapters(reader.chapters())
        self.streams = {}
        for stream in reader.streams:
            if stream.type == "data":
                self.losses.append("data tracks, such as timecode, are not copied")
                continue
            try:
                copy = (
                    self._encoder()
                    if stream is video
                    else container.add_stream_from_template(stream, opaque=True)
                )
            except ValueError as error:
                raise OutputError(
                    f"{target.suffix} can't hold this video's {stream.type} track; keep the input's format"
                ) from error
            copy.metadata.update(stream.metadata)
            copy.disposition = stream.disposition
            self.streams[stream.index] = copy
        self.output = self.streams[video.index]

    def _encoder(self) -> Any:
        video, held = self.video, self.container.supported_codecs
        choices = (video.codec_context.codec.canonical_name, "h264", "vp9")
        # MPEG-TS lists no codecs at all.
        codec = next((c for c in choices if c in _ENCODERS and _ENCODERS[c][0] in held), "h264")
        odd = video.width % 2 or video.height % 2
        name, options = _ENCODERS[codec]
        if self.container.format.name == "avi":  # it has no timestamps to reorder frames by
            options = options | {"bf": "0"}
        stream = self.container.add_stream(
            name, rate=video.guessed_rate or video.average_rate, options=options
        )
        stream.width, stream.height = video.width, video.height
        layouts = [layout.name for layout in stream.codec_context.codec.video_formats]
        wanted = video.format.name
        if wanted not in layouts or (odd and name.startswith("libx26")):
            wanted = ("yuv444p" if odd else "yuv420p") + "10le" * (
                video.format.components[0].bits > 8
            )
        if any(part.is_alpha for part in video.format.components):
            self.losses.append("a video's transparency is not kept")
        stream.pix_fmt = wanted
        stream.time_base = stream.codec_context.time_base = video.time_base
        stream.codec_context.thread_type = "AUTO"
        if video.sample_aspect_ratio:
            stream.codec_context.sample_aspect_ratio = video.sample_aspect_ratio
        if codec == "hevc" and video.codec_context.codec_tag == "hvc1":
            stream.codec_context.codec_tag = "hvc1"  # Apple's players refuse the default tag
        return stream

    def write(self, item: Any) -> None:
        if not isinstance(item, av.Packet):
            self._write_frame(*item)
        elif item.stream.index in self.streams:
            item.stream = self.streams[item.stream.index]
            (self.container.mux if self.waiting is None else self.waiting.append)(item)

    def _write_frame(self, source: Any, rgb: np.ndarray) -> None:
        context = self.output.codec_context
        if self.waiting is not None:
            for tag in _COLOUR_TAGS:
                setattr(context, tag, getattr(source, tag))
            if source.format.is_rgb and not self.output.format.is_rgb:
                context.colorspace, context.color_range = 1, 1  # BT.709, limited
            if matrix := source.side_data.get("DISPLAYMATRIX"):
                self.output.set_display_matrix(np.frombuffer(bytes(matrix), np.int32).tolist())
            self.container.mux(self.waiting)
            self.waiting = None
        frame = self.to_yuv.reformat(
            av.VideoFrame.from_ndarray(rgb, _RGB),
            context.width, context.height, self.output.pix_fmt, interpolation=_SCALING,
            dst_colorspace=context.colorspace, dst_color_range=context.color_range,
        )  # fmt: skip
        frame.pts, frame.time_base = source.pts, self.video.time_base
        self.durations[source.pts] = source.duration
        self._mux(self.output.encode(frame))

    def _mux(self, packets: list[Any]) -> None:
        for packet in packets:
            packet.duration = self.durations.pop(packet.pts, packet.duration)
            self.container.mux(packet)

    def finish(self) -> None:
        self._mux(self.output.encode(None))
