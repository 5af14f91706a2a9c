"""Videos as cameras, phones and editors write them. MediaInfo and OpenCV judge the results."""

import struct
from fractions import Fraction

import av
import numpy as np
import pytest
import readers
from helpers import hazy_bytes, save

from zoo.media.video import Encoding, Process, matroska, transform_video

COLOUR = (128, 144, 160)


def write(path, codec="libx264", layout="yuv420p", size=(48, 64), *, times=range(10), sound=(), videos=1,
          picture=None, field=None, tags=(), muxer=None, options=None, cover=None, **context):  # fmt: skip
    picture = np.full((*size, 3), COLOUR, np.uint8) if picture is None else picture
    with av.open(path, "w", container_options=muxer or {}) as out:
        out.metadata.update(tags)
        streams = [out.add_stream(codec, 25, options or {}) for _ in range(videos)]
        for stream in streams:
            settings = {"height": picture.shape[0], "width": picture.shape[1], "pix_fmt": layout}
            for key, value in (settings | context).items():
                setattr(stream.codec_context, key, value)
        tracks = [out.add_stream(name, 48000, layout="stereo") for name in sound]
        if cover:
            out.add_attachment("cover.jpg", "image/jpeg", cover)
        for time in times:
            frame = av.VideoFrame.from_ndarray(
                picture, "rgba" if picture.shape[2] == 4 else "rgb24"
            )
            frame = frame.reformat(format=layout)
            frame.pts, frame.time_base = time, Fraction(1, 25)
            for stream in streams:
                out.mux(stream.encode(with_field(frame, field) if field else frame))
            for track in tracks:
                samples = av.AudioFrame.from_ndarray(
                    np.full((1, 3840), time, np.int16), "s16", "stereo"
                )
                samples.sample_rate, samples.pts, samples.time_base = (
                    48000,
                    time * 1920,
                    Fraction(1, 48000),
                )
                out.mux(track.encode(samples))
        for stream in (*streams, *tracks):
            out.mux(stream.encode())
    return path


def with_field(frame, field):
    graph = av.filter.Graph()
    source = graph.add_buffer(frame, time_base=frame.time_base)
    graph.link_nodes(source, graph.add("setfield", field), graph.add("buffersink")).configure()
    graph.push(frame)
    return graph.pull()


@pytest.fixture
def unchanged(tmp_path, cli):
    def run(source, name=None, code=0):
        target = tmp_path / "out" / (name or source.name)
        said = cli("dehaze", source, "-o", target, "--strength", 0, code=code).err
        return target, said.rpartition("Wrote")[0] if code == 0 else said

    return run


@pytest.mark.parametrize("size", [(48, 65), (47, 64), (33, 35)])
@pytest.mark.parametrize(
    ("codec", "name"), [("libvpx-vp9", "a.webm"), ("libvpx-vp9", "a.mp4"), ("mpeg4", "a.mkv")]
)
def test_odd_sizes_keep_their_colour(size, codec, name, tmp_path, unchanged):
    path, said = unchanged(write(tmp_path / name, codec, size=size))
    frames = readers.frames(path)
    assert frames.shape == (10, *size, 3)
    assert np.abs(frames - COLOUR).max() <= 4
    assert not said


@pytest.mark.parametrize("field", ["tff", "bff"])
@pytest.mark.parametrize(
    ("codec", "name"), [("libx264", "a.mts"), ("mpeg2video", "a.mpg"), ("mpeg2video", "a.mkv")]
)
def test_field_order(field, codec, name, tmp_path, unchanged):
    source = write(
        tmp_path / name,
        codec,
        field=field,
        options={"flags": "+ildct+ilme", "x264-params": f"{field}=1"},
    )
    path, said = unchanged(source)
    assert (readers.track(path).scan_order, said) == (field.upper(), "")


def test_dv_states_its_field_order_in_the_frames_alone(tmp_path, unchanged):
    source = write(tmp_path / "a.avi", "dvvideo", size=(576, 720), times=range(3), field="bff")
    assert readers.track(unchanged(source, "a.mp4")[0]).scan_order == "BFF"


def test_a_cover_stays_a_cover(tmp_path, unchanged):
    cover = save(tmp_path / "c.jpg", hazy_bytes()).read_bytes()
    path, said = unchanged(write(tmp_path / "a.mkv", cover=cover))
    assert (len(readers.tracks(path, "Video")), said) == (1, "")
    assert cover in path.read_bytes()


@pytest.mark.parametrize("name", ["a.webm", "a.mkv", "a.mp4"])
@pytest.mark.parametrize("shape", [Fraction(4, 3), Fraction(10, 11)])
def test_pixel_shape(name, shape, tmp_path, unchanged):
    source = write(tmp_path / "source.mp4", "libvpx-vp9", sample_aspect_ratio=shape)
    path, said = unchanged(source, name)
    assert float(readers.track(path).pixel_aspect_ratio) == pytest.approx(shape, abs=2e-3)
    assert (len(readers.frames(path)), said) == (10, "")
    assert matroska.ROOM.encode() not in path.read_bytes()


@pytest.mark.parametrize(
    ("name", "codec", "layout"),
    [
        ("a.webm", "libvpx-vp9", "yuva420p"),
        ("a.mov", "prores_ks", "yuva444p10le"),
        ("a.mov", "qtrle", "argb"),
        ("a.mkv", "ffv1", "bgra"),
    ],
)
def test_transparency(name, codec, layout, tmp_path, unchanged):
    picture = np.full((48, 64, 4), (*COLOUR, 255), np.uint8)
    picture[:, :32, 3] = 100
    path, said = unchanged(write(tmp_path / name, codec, layout, picture=picture))
    with av.open(path) as file:
        decoder = av.CodecContext.create(codec, "r") if "vpx" in codec else file.streams[0]
        frame = decoder.decode(next(file.demux()))[0]
    assert np.abs(frame.to_ndarray(format="rgba").astype(int) - picture).mean() < 2
    assert not said


def test_lost_transparency_is_said(tmp_path, unchanged):
    source = write(tmp_path / "a.mkv", "ffv1", "bgra", picture=np.full((48, 64, 4), 99, np.uint8))
    assert "not kept: transparency" in unchanged(source, "a.ts")[1]


def test_place_make_and_date(tmp_path, unchanged):
    tags = {
        "com.apple.quicktime.location.ISO6709": "+48.85+002.35/",
        "com.apple.quicktime.make": "Apple",
        "creation_time": "2024-05-06T07:08:09Z",
    }
    source = write(tmp_path / "a.mov", tags=tags, muxer={"movflags": "use_metadata_tags"})
    path, said = unchanged(source)
    general = readers.track(path, "General")
    assert general.comapplequicktimelocationiso6709 == "+48.85+002.35/"
    assert (general.comapplequicktimemake, said) == ("Apple", "")
    assert "2024-05-06 07:08:09" in general.encoded_date
    assert "not kept: tag com.apple.quicktime.make" in unchanged(source, "a.avi")[1]


def test_a_tag_that_is_not_utf8(tmp_path, unchanged):
    source = write(tmp_path / "a.avi", "mpeg4", tags={"title": "cafX"})
    source.write_bytes(source.read_bytes().replace(b"cafX", b"caf\xe9"))
    assert len(readers.frames(unchanged(source)[0])) == 10


def test_a_camcorders_uncompressed_sound(tmp_path, unchanged):
    source = write(tmp_path / "a.mts", sound=["pcm_bluray"], muxer={"mpegts_m2ts_mode": "1"})
    path, said = unchanged(source)
    assert (readers.track(path, "Audio").format, said) == ("PCM", "")


@pytest.mark.parametrize("name", ["b.mts", "b.m2ts", "b.ts"])
def test_aac_in_any_transport_stream(name, tmp_path, unchanged):
    path, said = unchanged(write(tmp_path / "a.ts", sound=["aac"]), name)
    assert (readers.track(path, "Audio").format, said) == ("AAC", "")


def test_an_unknown_sound_track_costs_only_itself(tmp_path, unchanged):
    source = write(tmp_path / "a.mov", sound=["aac", "alac"])
    source.write_bytes(source.read_bytes().replace(b"alac", b"apac"))
    path, said = unchanged(source)
    assert [each.format for each in readers.tracks(path, "Audio")] == ["AAC"]
    assert said.count("not kept") == said.count("audio track 2") == 1


def test_an_edit_list_that_trims_the_end(tmp_path, unchanged):
    source = write(tmp_path / "a.mp4", times=range(100), gop_size=10)
    content = bytearray(source.read_bytes())
    struct.pack_into(">I", content, content.index(b"elst") + 12, 1000)
    source.write_bytes(content)
    assert len(readers.frames(unchanged(source)[0])) == 25


def test_dropped_frames_keep_the_length(tmp_path, unchanged):
    path, _ = unchanged(write(tmp_path / "a.avi", "mjpeg", "yuvj420p", times=[0, 1, 2, 7, 8, 9]))
    assert (len(readers.frames(path)), readers.track(path).duration) == (6, 400)


def test_prores_4444_stays_so(tmp_path, unchanged):
    path, _ = unchanged(write(tmp_path / "a.mov", "prores_ks", "yuv444p10le"))
    assert readers.track(path).format_profile == "4444"


@pytest.mark.parametrize(
    ("name", "codec", "sound"), [("a.ts", "libx264", "aac"), ("a.mpg", "mpeg2video", "mp2")]
)
def test_joined_recordings_play_on(name, codec, sound, tmp_path, unchanged):
    source = write(tmp_path / name, codec, times=range(25), sound=[sound])
    source.write_bytes(source.read_bytes() * 3)
    path, _ = unchanged(source)
    assert len(readers.frames(path)) == 75
    assert float(readers.track(path, "Audio").duration) == pytest.approx(3100, abs=200)
    with av.open(path) as file:
        steps = np.diff([frame.time for frame in file.decode(video=0)])
    assert 0.039 < steps.min() <= steps.max() < 0.2


def test_a_change_of_size_stretches_nothing(tmp_path, unchanged):
    parts = [write(tmp_path / "a.ts", size=size).read_bytes() for size in ((48, 64), (96, 64))]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    path, said = unchanged(tmp_path / "a.ts")
    last = readers.frames(path)[-1]
    assert last[:, :12].max() < 8
    assert np.abs(last[:, 20:44] - COLOUR).max() < 8
    assert "size changes" in said


def test_every_video_track_is_restored(tmp_path, cli):
    source = write(tmp_path / "a.mp4", videos=2, picture=hazy_bytes())
    cli("dehaze", source, "-o", tmp_path / "b.mp4")
    for index in range(2):
        with av.open(tmp_path / "b.mp4") as file:
            assert (
                next(file.decode(video=index)).to_ndarray(format="rgb24").std()
                > 1.2 * hazy_bytes().std()
            )


@pytest.mark.parametrize("name", ["a.mkv", "a.avi"])
@pytest.mark.parametrize("share", [0.8, 0.97])
def test_a_cut_file_is_never_taken_as_whole(name, share, tmp_path, unchanged):
    source = write(tmp_path / name, picture=hazy_bytes(), gop_size=1)
    source.write_bytes(source.read_bytes()[: int(source.stat().st_size * share)])
    assert "cut short" in unchanged(source, code=1)[1]


@pytest.mark.parametrize(("transfer", "name"), [(16, "PQ"), (18, "HLG")])
def test_hdr_stays_hdr(transfer, name, tmp_path, unchanged):
    source = write(
        tmp_path / "a.mov",
        layout="yuv420p10le",
        color_primaries=9,
        color_trc=transfer,
        colorspace=9,
    )
    path, said = unchanged(source)
    assert (readers.track(path).transfer_characteristics, readers.track(path).bit_depth, said) == (
        name,
        10,
        "",
    )
    told = []
    transform_video(
        source,
        path,
        lambda cicp: told.append(cicp) or Process(None, lambda rgb, alpha: rgb),
        int,
        Encoding(),
    )
    assert [(cicp.primaries, cicp.transfer) for cicp in told] == [(9, transfer)]


def test_lost_mastering_data_is_said(tmp_path, unchanged):
    options = {"x265-params": "log-level=none:max-cll=1000,400"}
    source = write(tmp_path / "a.mp4", "libx265", "yuv420p10le", (64, 64), options=options)
    assert "not kept: HDR mastering data" in unchanged(source)[1]
