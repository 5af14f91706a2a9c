from fractions import Fraction

import av
import numpy as np
import pytest
from av.video.reformatter import ColorRange
from helpers import hazy

import zoo
from zoo.media.pixels import from_unit
from zoo.restore.steady import Steady

TIMES = [0, 1001, 2002, 4004, 4504, 8008, 9009, 10010]  # uneven, in 1/24000 s


def write_video(path, layout="yuv420p", full_range=False, size=(64, 96)):
    (path.parent / "s.srt").write_text("1\n00:00:00,100 --> 00:00:00,300\nHello\n")
    with (
        av.open(
            path, "w", options={"movflags": "faststart"} if path.suffix == ".mp4" else {}
        ) as out,
        av.open(path.parent / "s.srt") as text,
    ):
        video = out.add_stream("libx264", Fraction(24000, 1001), {"crf": "10"})
        video.height, video.width, video.pix_fmt = *size, layout
        context = video.codec_context
        context.time_base = Fraction(1, 24000)
        context.colorspace, context.color_primaries, context.color_trc = 9, 9, 18
        context.color_range = 2 if full_range else 1
        video.set_display_rotation(90)
        tracks = [out.add_stream("aac", 48000, layout="mono") for _ in range(2)]
        tracks[1].metadata["language"] = "fra"
        subtitles = out.add_stream_from_template(text.streams[0]) if path.suffix == ".mkv" else None
        for time in TIMES:
            frame = av.VideoFrame.from_ndarray(from_unit(hazy(size), np.uint16), "rgb48le")
            frame = frame.reformat(
                format=layout, dst_colorspace=9, dst_color_range=ColorRange(context.color_range)
            )
            frame.pts, frame.time_base = time, context.time_base
            out.mux(video.encode(frame))
        for track in tracks:
            sound = av.AudioFrame.from_ndarray(
                np.sin(np.arange(20000, dtype=np.float32) / track.index)[None], "fltp", "mono"
            )
            sound.sample_rate, sound.pts = 48000, 0
            out.mux(track.encode(sound) + track.encode())
        out.mux(video.encode())
        for packet in text.demux() if subtitles else ():
            if packet.size:
                packet.stream = subtitles
                out.mux(packet)
    return path


def contents(path):
    with av.open(path) as file:
        frames = list(file.decode(video=0))
    with av.open(path) as file:
        tracks = [(stream.type, stream.language or "und", []) for stream in file.streams]
        for packet in file.demux():
            if packet.size and packet.stream.type != "video":
                tracks[packet.stream.index][2].append(
                    (packet.pts * packet.time_base, bytes(packet))
                )
    tags = [
        (
            f.pts * f.time_base,
            f.width,
            f.format.name,
            f.rotation,
            f.colorspace,
            f.color_range,
            f.color_primaries,
            f.color_trc,
        )
        for f in frames
    ]
    return tags, tracks, np.stack([frame.to_ndarray(format="rgb48le") for frame in frames]) / 65535


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.mkv", {}),
        ("a.mp4", {"layout": "yuv420p10le"}),
        ("a.mov", {"full_range": True}),
        ("a.mp4", {"layout": "yuv444p", "size": (63, 95)}),
    ],
)
def test_everything_but_the_haze_is_kept(name, settings, tmp_path, cli):
    source = write_video(tmp_path / name, **settings)
    cli("dehaze", source, "-o", tmp_path / "same", "--strength", 0)
    cli("dehaze", source, "-o", tmp_path / "clear")
    before, same, clear = (
        contents(folder / name) for folder in (tmp_path, tmp_path / "same", tmp_path / "clear")
    )
    assert len(before[0]) == len(TIMES)
    assert clear[:2] == before[:2]
    assert np.abs((same[2] - before[2]).mean((0, 1, 2))).max() < 1 / 255
    assert np.abs(same[2] - before[2]).mean() < 0.015
    assert clear[2].std() > 1.2 * before[2].std()


@pytest.mark.parametrize(
    ("name", "codec", "layout"),
    [
        ("a.webm", "libvpx-vp9", "yuv420p"),
        ("a.avi", "mpeg4", "yuv420p"),
        ("a.avi", "mjpeg", "yuvj420p"),
        ("a.avi", "libx264", "yuv420p"),
        ("a.ts", "libx264", "yuv420p"),
        ("a.mov", "prores_ks", "yuv422p10le"),
        ("a.mp4", "libx265", "yuv420p10le"),
        ("a.mp4", "libx264", "gray"),
        ("a.mkv", "ffv1", "gbrp16le"),
        ("a.mkv", "ffv1", "bgr0"),
    ],
)
def test_other_codecs_and_containers(name, codec, layout, tmp_path, cli):
    with av.open(tmp_path / name, "w") as out:
        video = out.add_stream(codec, 25)
        video.width, video.height, video.pix_fmt = 128, 96, layout
        for index in range(6):
            picture = np.full((96, 128, 3), (100 + 9 * index, 120, 200), np.uint8)
            out.mux(video.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        out.mux(video.encode())
    cli("dehaze", tmp_path / name, "-o", tmp_path / "out", "--strength", 0)
    before, after = contents(tmp_path / name), contents(tmp_path / "out" / name)
    assert [tags[1:3] for tags in after[0]] == [tags[1:3] for tags in before[0]]
    assert np.diff([tags[0] for tags in after[0]]).tolist() == [Fraction(1, 25)] * 5
    assert np.abs(after[2] - before[2]).mean() < 2 / 255


def test_real_videos(data, tmp_path, cli):
    source = data / "formats" / "video" / "phone_rotated.mov"
    cli("dehaze", source, "-o", tmp_path)
    assert contents(tmp_path / source.name)[:2] == contents(source)[:2]


def test_a_cut_video_is_refused(tmp_path, cli):
    source = write_video(tmp_path / "a.mp4")
    source.write_bytes(source.read_bytes()[:-3000])
    assert "cut short" in cli("dehaze", source, "-o", tmp_path / "out", code=1).errors[0]
    assert not list((tmp_path / "out").glob("*"))


def test_a_track_that_does_not_fit_is_an_error(tmp_path, cli):
    assert (
        "subtitle"
        in cli("dehaze", write_video(tmp_path / "a.mkv"), "-o", tmp_path / "a.mp4", code=1).errors[
            0
        ]
    )


@pytest.mark.parametrize("thickness", [0, 0.7])
def test_no_flicker_and_no_trail(thickness):
    dehaze, noise = zoo.load("dehaze_lite"), np.random.default_rng(0)
    steady, means = Steady(dehaze), []
    still = hazy((240, 320)) * (1 - thickness) + 0.7 * thickness
    for index in range(12):
        frame = from_unit(still + noise.normal(0, 3 / 255, still.shape), np.uint16)
        frame[10:26, 10:26] = 65535 * (index % 2)
        means.append(steady(frame)[60:].mean() / 257)
    assert np.abs(np.diff(means)).max() < 0.5
    other = from_unit(hazy((240, 320), 0), np.uint16)
    assert np.array_equal(steady(other), dehaze(other))
