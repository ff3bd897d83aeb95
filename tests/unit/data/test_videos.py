"""Decoding and frame sampling, on videos whose brightness encodes each frame's time."""

import tracemalloc
from fractions import Fraction

import av
import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import create_image

from sportsbench.config.settings import Training
from sportsbench.data.samples import load_clips
from sportsbench.data.videos import open_video
from sportsbench.demo.motions import write_video

FULL_SPAN = (0, np.inf)
LEVELS_PER_SECOND = 50


def write_timecoded_video(path, times, codec="libx264", rotation=0, image=None, **options):
    """Write a frame at each of `times`: `image`, or a gray level proportional to the time."""
    with av.open(path, "w") as container:
        stream = container.add_stream(
            codec, 25, options={"g": "10", "qmin": "1", "qmax": "4"} | options
        )
        stream.cctx.width, stream.cctx.height = 64, 48
        time_base = Fraction(1, 25 if codec.startswith("mpeg") else 1000)
        stream.cctx.time_base = time_base
        if rotation:
            stream.set_display_rotation(rotation)
        for time in times:
            level = round(LEVELS_PER_SECOND * time)
            pixels = np.full((48, 64, 3), level, np.uint8) if image is None else image
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            frame.pts = round(time / time_base)
            frame.time_base = time_base
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def read_timecodes(path, *spans, **settings):
    clips = load_clips(path, spans or [FULL_SPAN], Training(image_size=16, **settings))
    return np.concatenate([clip.mean((1, 2, 3)) / LEVELS_PER_SECOND for clip in clips])


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        *((name, "libx264", {}) for name in ("a.mp4", "a.mkv", "a.ts", "a.flv", "a.avi")),
        ("a.avi", "mpeg4", {"bf": "2"}),
        ("a.mpg", "mpeg2video", {"bf": "2"}),
        ("a.webm", "libvpx", {"crf": "4", "b": "1M"}),
    ],
)
def test_random_access_matches_sequential_decoding(tmp_path, name, codec, options):
    path = write_timecoded_video(tmp_path / name, np.arange(100) / 25, codec, **options)
    with av.open(path) as container:
        levels = [frame.to_ndarray(format="rgb24").mean() for frame in container.decode(video=0)]
    timecodes = np.array(levels) / LEVELS_PER_SECOND
    for spans, settings, indices in (
        ([FULL_SPAN], {"frames": 4}, [12, 37, 62, 87]),
        ([(3, 4), (0, 1), (2, 9)], {"frames": 2}, [81, 93, 6, 18, 62, 87]),
        ([(1, 3)], {"frames": 3, "frame_rate": 5}, [25, 30, 35]),
        ([(0.4, 3.6)], {"frames": 80}, range(10, 90)),
    ):
        assert_allclose(read_timecodes(path, *spans, **settings), timecodes[indices], atol=0.021)


def test_variable_frame_rate_is_sampled_by_time(tmp_path):
    path = write_timecoded_video(tmp_path / "a.mp4", [*np.arange(100) / 100, 1, 2, 3, 3.99])
    assert_allclose(read_timecodes(path, frames=4), [0.5, 1, 2, 3], atol=0.035)


def test_short_clip_is_interpolated(tmp_path):
    path = write_timecoded_video(tmp_path / "a.mp4", [0, 1, 2])
    assert_allclose(read_timecodes(path, frames=5), [0, 0.5, 1, 1.5, 2], atol=0.035)


@pytest.mark.parametrize("rotation", [90, 180, -90])
def test_display_rotation_is_applied(tmp_path, rotation):
    image = np.asarray(create_image(1))
    path = write_timecoded_video(tmp_path / "a.mp4", [0, 0.04], rotation=rotation, image=image)
    expected = np.rot90(image, rotation // 90)
    height, width = expected.shape[:2]
    settings = Training(image_size=height, image_width=width, frames=1)
    (clip,) = load_clips(path, [FULL_SPAN], settings)
    assert np.abs(clip[0].astype(int) - expected).mean() < 5


def test_header_frame_count_is_ignored(tmp_path):
    path = write_timecoded_video(tmp_path / "a.avi", np.arange(100) / 25, "mpeg4")
    path.write_bytes(
        path.read_bytes().replace((100).to_bytes(4, "little"), (900).to_bytes(4, "little"), 2)
    )
    with av.open(path) as container:
        assert container.streams.video[0].frames == 900
    assert_allclose(read_timecodes(path, frames=2), [1, 3], atol=0.035)


def test_peak_memory_is_bounded(tmp_path):
    frames = (np.full((128, 128, 3), index % 255, np.uint8) for index in range(1500))
    write_video(tmp_path / "a.mp4", frames, keyframe_interval=50)
    tracemalloc.start()
    read_timecodes(tmp_path / "a.mp4", frames=4, key_frames=True)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 1500 * 32 * 32 * 3 / 4


def test_badminton_sample_matches_sequential_decoding(shared):
    path = shared / "badminton-sample/denmark_open_2022_sf/f61070-61453.mp4"
    settings = Training(image_size=54, image_width=96, frames=2, frame_rate=30)
    (clip,) = load_clips(path, [(9, 10)], settings)
    with av.open(path) as container:
        all_frames = [
            frame.reformat(96, 54, "rgb24", interpolation="AREA").to_ndarray()
            for frame in container.decode(video=0)
        ]
    assert (clip == all_frames[270:272]).all()


def test_non_utf8_metadata_is_ignored(tmp_path):
    with av.open(path := tmp_path / "a.mkv", "w") as container:
        stream = container.add_stream("mpeg4", 25, width=32, height=32)
        container.metadata["title"] = stream.metadata["title"] = "caf_title"
        for _ in range(5):
            frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), format="rgb24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    path.write_bytes(path.read_bytes().replace(b"caf_title", b"caf\xe9title"))
    with open_video(path) as video:
        assert len(video.times) == 5
