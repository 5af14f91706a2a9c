"""What a newcomer types first, and the options for files."""

from fractions import Fraction

import av
import pytest
from helpers import hazy_bytes, save

import zoo
from zoo.media.video.slides import write_video


def test_version_and_help(cli):
    assert cli("--version").out == f"zoo {zoo.__version__}\n"
    assert "dehaze" in cli("-h").out
    said = cli("hdr", "-h").out
    assert "svc_nano" in said and "dmshn" not in said
    assert "real time" in cli("list").out


def test_the_default_output_is_beside_the_input(tmp_path, cli):
    source = save(tmp_path / "trip.2026" / "a.jpg", hazy_bytes())
    cli("dehaze", source.parent)
    cli("dehaze", source)
    assert (tmp_path / "trip-2026-clear" / "a.jpg").exists()
    assert (source.parent / "a-clear.jpg").exists()
    assert "exists" in cli("dehaze", source, code=1).errors[0]


def test_quality_and_strength_for_photos(tmp_path, cli):
    source = save(tmp_path / "a.png", hazy_bytes())
    for quality in (30, 95):
        cli(
            "dehaze",
            source,
            "-o",
            tmp_path / f"{quality}.jpg",
            "--quality",
            quality,
            "--strength",
            2,
        )
    assert (tmp_path / "30.jpg").stat().st_size * 2 < (tmp_path / "95.jpg").stat().st_size


@pytest.fixture
def clip(tmp_path):
    write_video(tmp_path / "a.mp4", [hazy_bytes((96, 128))] * 4, Fraction(25))
    return tmp_path / "a.mp4"


@pytest.mark.parametrize(("codec", "suffix"), [("hevc", "mp4"), ("vp9", "webm"), ("prores", "mov"), ("ffv1", "mkv")])  # fmt: skip
def test_codecs(codec, suffix, clip, cli):
    cli("dehaze", clip, "-o", out := clip.with_name(f"b.{suffix}"), "--codec", codec)
    with av.open(str(out)) as video:
        assert video.streams.video[0].codec_context.codec.canonical_name == codec
        assert (
            next(video.decode(video=0)).to_ndarray(format="rgb24").mean() < hazy_bytes().mean() - 20
        )


def test_a_videos_quality_and_comparison(clip, cli):
    low, usual = clip.with_name("low.mp4"), clip.with_name("usual.mp4")
    cli("dehaze", clip, "-o", low, "--quality", 30)
    cli("dehaze", clip, "-o", usual, "--compare")
    assert low.stat().st_size < usual.stat().st_size * 0.7
    with av.open(f"{usual}.compare.mp4") as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    assert len(frames) == 4 and frames[0][:, :128].mean() > frames[0][:, 128:].mean() + 20
    assert (
        "can't hold"
        in cli("dehaze", clip, "-o", clip.with_name("c.webm"), "--codec", "h264", code=1).err
    )
