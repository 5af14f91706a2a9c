"""The output container: a track for each of the input's that it can hold."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
from av.video.reformatter import VideoReformatter

from ...errors import OutputError
from . import matroska
from .encoders import Encoding, add_video
from .frames import SCALING
from .probe import fraction, is_moving, open_video, own_tags

# MP4 and MOV have a field for each of these. Any other tag needs Apple's list of keys.
_PLAIN_TAGS = {
    "title", "artist", "album", "comment", "copyright", "date", "genre", "creation_time",
    "location", "location-eng", "timecode",
}  # fmt: skip


def _muxer_options(reader: Any, suffix: str, shaped: bool) -> dict[str, str]:
    if (
        suffix in (".mp4", ".m4v", ".mov")
        and {key.lower() for key in own_tags(reader)} - _PLAIN_TAGS
    ):
        return {"movflags": "use_metadata_tags"}
    if suffix in (".ts", ".mts", ".m2ts"):
        # Only Blu-ray's and AVCHD's form of the stream can name uncompressed sound, and it can't name AAC.
        contexts = (stream.codec_context for stream in reader.streams.audio)
        codecs = {context.codec.canonical_name for context in contexts if context}
        blu_ray = "pcm_bluray" in codecs or (
            suffix != ".ts" and codecs <= {"ac3", "eac3", "dts", "truehd"}
        )
        return {"mpegts_m2ts_mode": str(int(blu_ray))}
    return {"write_crc32": "0"} if shaped else {}


@contextmanager
def writing_video(
    path: Path, reader: Any, first: Mapping[int, Any], encoding: Encoding
) -> Iterator["Writer"]:
    """`first` has the first frame of each track that is encoded anew."""
    suffix = path.suffix.lower()
    shapes = {index: fraction(reader.streams[index].sample_aspect_ratio) for index in first}
    shapes = {
        i: shape
        for i, shape in shapes.items()
        if shape not in (0, 1) and suffix in (".mkv", ".webm")
    }
    options = _muxer_options(reader, suffix, bool(shapes))
    with open_video(path, "w", container_options=options) as container:
        writer = Writer(container, reader, first, suffix, encoding)
        for index in shapes:
            tags = writer.streams[index].metadata
            tags["title"] = tags.get("title", "") + matroska.ROOM
        tracks = [index for index, stream in writer.streams.items() if stream.type != "attachment"]
        yield writer
        for index in first:
            writer.encode(index, None)
    if shapes:
        matroska.state_pixel_shapes(path, {tracks.index(i): shape for i, shape in shapes.items()})


def _attach_cover(container: Any, reader: Any, stream: Any) -> None:
    """Matroska's cover is an attached file. Copied as a stream, it would become a video track."""
    with open_video(Path(reader.name.removeprefix("file:"))) as again:
        data = bytes(next(again.demux(again.streams[stream.index])))
    kind = "png" if stream.codec_context.name == "png" else "jpeg"
    tags = {"filename": f"cover.{kind}", "mimetype": f"image/{kind}"} | stream.metadata
    container.add_attachment(tags["filename"], tags["mimetype"], data)


class Writer:
    def __init__(
        self, container: Any, reader: Any, first: Mapping[int, Any], suffix: str, encoding: Encoding
    ) -> None:
        self.container, self.streams = container, {}
        self.converters = {index: VideoReformatter() for index in first}
        self.ticks = {index: fraction(reader.streams[index].time_base) for index in first}
        self.latest = dict.fromkeys(first, -(2**62))
        self.durations: dict[tuple[int, int | None], int] = {}
        container.metadata.update(own_tags(reader))
        container.set_chapters(reader.chapters())
        same_kind = Path(reader.name).suffix.lower() == suffix
        for stream in reader.streams:
            if stream.index in first:
                copy = add_video(container, stream, first[stream.index], encoding)
                copy.metadata.update(own_tags(stream))
            elif is_moving(stream) or not (stream.codec_context or stream.type == "attachment"):
                continue  # data, or a codec that FFmpeg does not know
            elif stream.type == "video" and suffix == ".mkv":
                _attach_cover(container, reader, stream)
                continue
            else:
                try:
                    copy = container.add_stream_from_template(stream, opaque=True)
                except ValueError as error:
                    if same_kind:
                        continue
                    raise OutputError(
                        f"{suffix} can't hold this video's {stream.type} track; keep the input's format"
                    ) from error
                copy.metadata.update(stream.metadata)
            copy.disposition = stream.disposition
            self.streams[stream.index] = copy

    def write(self, index: int, item: Any) -> None:
        """A packet to copy, or a frame to encode."""
        if not isinstance(item, av.Packet):
            self.encode(index, item)
        elif index in self.streams:
            item.stream = self.streams[index]
            self.container.mux(item)

    def encode(self, index: int, frame: Any) -> None:
        output = self.streams[index]
        if frame is not None:
            context, ranges = (
                output.codec_context,
                {"dst_color_range": output.codec_context.color_range},
            )
            if not frame.format.is_rgb:
                ranges["src_color_range"] = frame.color_range
            if frame.format.name != context.pix_fmt or frame.color_range != context.color_range:
                if frame.format.is_rgb:
                    frame.colorspace = (
                        context.colorspace
                    )  # the conversion takes its matrix from here
                frame = self.converters[index].reformat(
                    frame, format=context.pix_fmt, interpolation=SCALING, **ranges
                )
            # The old frame type would bind the encoder.
            frame.pict_type = 0
            self._retime(index, frame, context.time_base)
        for packet in output.encode(frame):
            packet.duration = self.durations.pop((index, packet.pts), packet.duration)
            self.container.mux(packet)

    def _retime(self, index: int, frame: Any, time_base: Any) -> None:
        scale = self.ticks[index] / fraction(time_base)
        frame.pts = self.latest[index] = max(round(frame.pts * scale), self.latest[index] + 1)
        frame.time_base = time_base
        self.durations[index, frame.pts] = round(frame.duration * scale)
