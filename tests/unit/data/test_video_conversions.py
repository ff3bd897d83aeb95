"""Display matrices, HDR, interlacing, cut and joined files, several streams, frame directories."""

import io
from fractions import Fraction

import av
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from support import create_image

from sportsbench.config.settings import Training
from sportsbench.data.clips import iterate_thumbnails
from sportsbench.data.images import DecodeError
from sportsbench.data.samples import load_clips
from sportsbench.data.videos import open_video

IMAGE = np.asarray(create_image(1))


def create_gray_frames(levels, shape=(48, 64)):
    return [np.full((*shape, 3), level, np.uint8) for level in levels]


def add_stream(container, shape, codec="libx264", pixel_format="yuv420p", **options):
    if codec != "ffv1":  # a keyframe every 10 frames, and none at scene changes
        scene_threshold = "0" if codec == "libx264" else "1000000000"
        options |= {"g": "10", "qmin": "1", "qmax": "2", "sc_threshold": scene_threshold}
    height, width = shape[:2]
    return container.add_stream(
        codec, 25, options, width=width, height=height, pix_fmt=pixel_format
    )


def encode_frames(stream, frames, first_pts=0):
    for index, pixels in enumerate(frames):
        frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
        frame.pts, frame.time_base = first_pts + index, Fraction(1, 25)
        yield from stream.encode(frame)
    yield from stream.encode()


def write_frames(path, frames, first_pts=0, skip_count=0, matrix=None, **options):
    """Write a video; `skip_count` packets are left out, as by a cut without re-encoding."""
    with av.open(path, "w") as container:
        stream = add_stream(container, frames[0].shape, **options)
        if matrix is not None:
            a, b, c, d = (round(65536 * value) for value in matrix)
            stream.set_display_matrix([a, b, 0, c, d, 0, 0, 0, 1 << 30])
        container.mux(list(encode_frames(stream, frames, first_pts))[skip_count:])
    return path


def read_first_frame(path):
    with open_video(path) as video:
        (frame,) = video.iterate_frames([0])
        return video.convert_frame(frame, *video.get_display_shape(frame)), video.conversions


def read_levels(video, indices):
    return [thumbnail.mean() for thumbnail in iterate_thumbnails(video, indices)]


def decode_levels(file):
    with av.open(file) as container:
        frames = container.decode(video=0)
        return [
            f.reformat(32, 32, "rgb24", interpolation="AREA").to_ndarray().mean() for f in frames
        ]


def read_clip_levels(path, span=(0, np.inf), frames=8):
    (clip,) = load_clips(path, [span], Training(image_size=16, frames=frames))
    return clip.mean((1, 2, 3))


@pytest.mark.parametrize(
    ("matrix", "expected", "conversions"),
    [
        ((1, 0, 0, 1), IMAGE, ()),
        ((0, 1, -1, 0), np.rot90(IMAGE, -1), ()),
        ((-1, 0, 0, -1), np.rot90(IMAGE, 2), ()),
        ((0, -1, 1, 0), np.rot90(IMAGE), ()),
        ((-1, 0, 0, 1), IMAGE[:, ::-1], ("flip",)),
        ((1, 0, 0, -1), IMAGE[::-1], ("flip",)),
        ((0, 1, 1, 0), IMAGE.swapaxes(0, 1), ("flip",)),
        ((0, -1, -1, 0), np.rot90(IMAGE, 2).swapaxes(0, 1), ("flip",)),
    ],
)
def test_display_matrix_is_applied(tmp_path, matrix, expected, conversions):
    pixels, actual = read_first_frame(write_frames(tmp_path / "a.mp4", [IMAGE] * 2, matrix=matrix))
    assert np.abs(pixels.astype(int) - expected).mean() < 5
    assert actual == conversions


@pytest.mark.parametrize("degrees", [20, 70, 160, -110])
@pytest.mark.parametrize("x_sign", [1, -1])
def test_oblique_rotation_is_applied(tmp_path, degrees, x_sign):
    image = create_image(1, size=(64, 64))
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrix = (x_sign * cosine, sine, -x_sign * sine, cosine)
    path = write_frames(tmp_path / "a.mp4", [np.asarray(image)] * 2, matrix=matrix)
    pixels, conversions = read_first_frame(path)
    expected = np.asarray(image.rotate(-degrees, Image.Resampling.BILINEAR))[:, ::x_sign]
    assert np.abs(pixels.astype(int) - expected)[12:-12, 12:-12].mean() < 7
    assert "rotation" in conversions


def write_bt2020_video(path, transfer, signals):
    """Write 10-bit video with a vertical stripe for each non-linear RGB triple in `signals`."""
    red, green, blue = np.repeat(np.tile(signals, (48, 1, 1)), 16, axis=1).transpose(2, 0, 1)
    luma = 0.2627 * red + 0.678 * green + 0.0593 * blue
    planes = [
        64 + 876 * luma,
        512 + 896 * (blue - luma) / 1.8814,
        512 + 896 * (red - luma) / 1.4746,
    ]
    with av.open(path, "w") as container:
        stream = add_stream(container, luma.shape, "ffv1", "yuv444p10le")
        frame = av.VideoFrame(luma.shape[1], 48, "yuv444p10le")
        for plane, values in zip(frame.planes, planes, strict=True):
            np.frombuffer(plane, np.uint16).reshape(48, -1)[:, : luma.shape[1]] = values.round()
        for target in (stream.cctx, frame):
            target.color_trc, target.color_primaries, target.colorspace = transfer, 9, 9
        for frame.pts in range(2):
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


# The signals of BT.709 red, reference white and the 18% gray card (26 cd/m², per BT.2408).
@pytest.mark.parametrize(
    ("transfer", "red", "white", "gray"),
    [(18, (0.65, 0.233, 0.112), 0.75, 0.38), (16, (0.533, 0.327, 0.22), 0.58, 0.38)],
    ids=["hlg", "pq"],
)
def test_hdr_is_tone_mapped(tmp_path, transfer, red, white, gray):
    signals = [red, (white,) * 3, (gray,) * 3, (white + 0.08,) * 3]
    pixels, conversions = read_first_frame(
        write_bt2020_video(tmp_path / "a.mkv", transfer, signals)
    )
    red, white, gray, highlight = pixels[24, 8::16]
    assert red[0] >= 200
    assert red[1:].max() <= 30
    assert 220 <= white.min() <= white.max() < highlight.min()
    assert_allclose(gray, 100, atol=3)
    assert conversions == ("hdr",)


def test_sdr_bt2020_primaries_are_converted(tmp_path):
    path = write_bt2020_video(tmp_path / "a.mkv", 14, [(0.814, 0.291, 0.135), (0.5, 0.5, 0.5)])
    pixels, conversions = read_first_frame(path)
    assert_allclose(pixels[24, 8::16], [(255, 0, 0), (128, 128, 128)], atol=5)
    assert conversions == ("gamut",)


@pytest.mark.parametrize(("name", "codec"), [("a.mts", "libx264"), ("a.mpg", "mpeg2video")])
def test_interlaced_video_shows_one_field(tmp_path, name, codec):
    woven = np.zeros((64, 64, 3), np.uint8)
    woven[0::2, 8:24] = woven[1::2, 40:56] = 255
    path = write_frames(tmp_path / name, [woven] * 5, codec=codec, flags="+ildct+ilme")
    pixels, conversions = read_first_frame(path)
    assert pixels.shape == woven.shape
    assert pixels[:, 10:22].min() > 230
    assert pixels[:, 42:54].max() < 25
    assert conversions == ("deinterlaced",)


@pytest.mark.parametrize(
    ("name", "codec", "first_timestamps"),
    [
        ("a.mkv", "libx264", (0, 0)),
        *(
            (name, "libx264" if name == "a.mts" else "mpeg2video", first_timestamps)
            for name in ("a.mts", "a.ts", "a.mpg")
            for first_timestamps in ((0, 0), (500, 0), (9000, 0), (0, 9000))
        ),
    ],
)
def test_joined_files_play_in_order(tmp_path, name, codec, first_timestamps):
    path = tmp_path / name
    parts = [
        write_frames(path, create_gray_frames(levels), first_pts, codec=codec, bf="2").read_bytes()
        for levels, first_pts in zip(
            (range(0, 120, 4), range(120, 240, 4)), first_timestamps, strict=True
        )
    ]
    levels = np.concatenate([decode_levels(io.BytesIO(part)) for part in parts])
    path.write_bytes(b"".join(parts))
    with open_video(path) as video:
        assert_allclose(video.times, np.arange(60) / 25)
        assert video.duration == pytest.approx(2.4)
        indices = np.random.default_rng(0).permutation(60)
        assert_allclose(read_levels(video, indices), levels[indices], atol=0.5)
        assert video.conversions == ("timestamps",)
    assert_allclose(read_clip_levels(path), [12, 44, 72, 104, 132, 164, 192, 224], atol=4)
    assert_allclose(read_clip_levels(path, (1.4, 2.2), 2), [160, 200], atol=3)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {"bf": "0"}) for name in ("a.mp4", "a.mkv", "a.ts", "a.flv")),
        ("a.mp4", {"bf": "2"}),
        ("a.ts", {"codec": "mpeg2video"}),
        ("a.avi", {"bf": "0"}),
        ("a.avi", {"codec": "mpeg4"}),
    ],
)
def test_cut_before_keyframe_starts_at_keyframe(tmp_path, name, options):
    frames = create_gray_frames(range(0, 240, 4))
    path = write_frames(tmp_path / name, frames, skip_count=5, **options)
    with open_video(path) as video:
        assert len(video.times) == 50
        indices = np.array([30, 0, 49, 1])
        assert_allclose(read_levels(video, indices), 40 + 4 * indices, atol=2)
        assert video.conversions == ("keyframe",)
    assert_allclose(read_clip_levels(path, frames=2), [88, 188], atol=2)


def test_joined_cuts_skip_undecodable_frames(tmp_path):
    frames = create_gray_frames(range(0, 240, 4))
    path = tmp_path / "a.ts"
    parts = [
        write_frames(path, part, skip_count=4).read_bytes() for part in (frames[:30], frames[30:])
    ]
    path.write_bytes(b"".join(parts))
    with open_video(path) as video:
        assert_allclose(read_levels(video, range(40)), 4 * np.r_[10:30, 40:60], atol=2)
        assert video.conversions == ("keyframe", "timestamps")


def test_cut_keeps_its_time_axis(tmp_path):
    frames = create_gray_frames(range(0, 240, 4))
    path = write_frames(tmp_path / "a.mp4", frames, -5, skip_count=5, bf="0")
    assert_allclose(read_clip_levels(path, (0.4, 0.48), 2), [60, 64], atol=2)
    with pytest.raises(DecodeError, match=r"first keyframe: that is at 0\.20 s"):
        read_clip_levels(path, (0, 0.1))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize(
    ("first_shape", "first_count", "expected_level", "conversions"),
    [((24, 32), 30, 200, ("stream",)), ((96, 128), 1, 200, ("stream",)), ((48, 64), 30, 50, ())],
    ids=["preview", "cover", "equal"],
)
def test_main_stream_is_selected(
    tmp_path, name, first_shape, first_count, expected_level, conversions
):
    with av.open(path := tmp_path / name, "w") as container:
        first, second = (add_stream(container, shape) for shape in (first_shape, (48, 64)))
        container.mux(
            list(encode_frames(first, create_gray_frames([50] * first_count, first_shape)))
        )
        container.mux(list(encode_frames(second, create_gray_frames([200] * 30))))
    with open_video(path) as video:
        assert_allclose(read_levels(video, [29, 0]), expected_level, atol=2)
        assert (video.codec, video.conversions) == ("h264", conversions)


def test_frame_directory_is_a_video(tmp_path):
    for index, pixels in enumerate(create_gray_frames(range(0, 240, 20))):
        Image.fromarray(pixels).save(tmp_path / f"img_{index}.{'PNG' if index % 2 else 'bmp'}")
    for name in ("._img_0.png", "Thumbs.db", "notes.txt"):
        (tmp_path / name).write_text("no frame")
    (tmp_path / "nested.png").mkdir()
    with open_video(tmp_path) as video:
        assert_allclose(video.times, np.arange(12) / 25)
        assert video.duration == pytest.approx(0.48)
    assert_array_equal(read_clip_levels(tmp_path, frames=4), [20, 80, 140, 200])
    (tmp_path / "img_7.PNG").write_text("no frame")
    with pytest.raises(DecodeError, match=r"not an image \(frame img_7\.PNG\)"):
        read_clip_levels(tmp_path, frames=4)
    with pytest.raises(DecodeError, match="without images"):
        read_clip_levels(tmp_path / "nested.png")


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "libx264"), ("a.mov", "mpeg4"), ("a.flv", "libx264"), ("a.wmv", "wmv2")],
)
def test_joined_files_are_refused_if_only_the_first_would_play(tmp_path, name, codec):
    path = write_frames(tmp_path / name, create_gray_frames(range(0, 120, 4)), codec=codec)
    content = path.read_bytes()
    path.write_bytes(content + b"\xff" * 40)  # a camera's trailer is no second file
    with open_video(path) as video:
        assert len(video.times) == 30
    path.write_bytes(content * 2)
    with pytest.raises(DecodeError, match="joined as bytes"), open_video(path):
        pass
