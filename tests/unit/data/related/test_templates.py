import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw
from support import create_scene

from sportsbench.config.sections import Split
from sportsbench.data.splits import draw_split
from sportsbench.utils.errors import UserError


def draw_court(label, rng):
    image = Image.new("RGB", (500, 470), "white")
    draw = ImageDraw.Draw(image)
    draw.rectangle((5, 5, 494, 464), outline="black", width=3)
    draw.rectangle((170, 5, 330, 190), outline="black", width=3)
    draw.arc((20, -190, 480, 280), 20, 160, "black", 3)
    draw.circle((rng.uniform(30, 470), rng.uniform(20, 200) + 240 * (label == "far")), 4, "red")
    return image


def draw_skeleton(label, rng):
    image = Image.new("RGB", (640, 480))
    hand = np.array({"up": (380, 30), "down": (370, 210), "side": (430, 120)}[label])
    points = [(280, 420), (320, 240), (360, 420), (320, 240), (320, 120), (260, 210), (320, 120)]
    ImageDraw.Draw(image).line([*points, tuple(hand + rng.uniform(-15, 15, 2))], "white", 2)
    return image


def draw_stripes(label, rng):
    rows = 128 + 90 * np.sin(np.arange(64) / {"thin": 3, "wide": 5}[label] + rng.uniform(0, 6))
    return Image.fromarray(rng.normal(rows[:, None], 10, (64, 64)).clip(0, 255).astype(np.uint8))


def draw_shape(label, rng):
    image = Image.new("RGB", (96, 96), "gray")
    circle = (*rng.integers(40, 56, 2).tolist(), 30)
    ImageDraw.Draw(image).regular_polygon(circle, {"triangle": 3, "octagon": 8}[label], fill="blue")
    return image


def draw_player(court, seed, step):
    image = court.copy()
    x, y = np.random.default_rng(seed).integers(10, 130, 2)
    image.paste(create_scene(seed, (36, 36)), (x + 2 * step, y))
    return image


def assert_every_class_is_in_every_split(manifest):
    split = draw_split(manifest.reset_index(), Split(), 42)
    counts = pd.crosstab(split.label, split.split)
    assert counts.shape[1] == 3
    assert counts.to_numpy().all()


@pytest.mark.parametrize(
    ("draw_image", "labels"),
    [
        (draw_court, ("far", "near")),
        (draw_skeleton, ("up", "down", "side")),
        (draw_stripes, ("thin", "wide")),
        (draw_shape, ("triangle", "octagon")),
    ],
)
def test_distinct_drawings_on_one_template_are_kept_and_split(draw_image, labels, clean_images):
    rng = np.random.default_rng(0)
    manifest = clean_images({f"{c}/{n}.png": draw_image(c, rng) for c in labels for n in range(15)})
    assert manifest.status.tolist() == ["ok"] * 15 * len(labels)
    assert (manifest.template != "").any()
    assert_every_class_is_in_every_split(manifest)


def test_given_split_on_one_template_keeps_its_training_samples(clean_images):
    rng = np.random.default_rng(0)
    names = [(s, c, n) for s in ("train", "test") for c in ("far", "near") for n in range(8)]
    manifest = clean_images({f"{s}/{c}/{n}.png": draw_court(c, rng) for s, c, n in names})
    assert (manifest.status == "ok").sum() >= 30


def test_neighboring_frames_of_a_fixed_camera_stay_together(clean_images):
    court = create_scene(100)
    manifest = clean_images(
        {
            f"{'ab'[seed % 2]}/{seed}{name}.png": draw_player(court, seed, step)
            for seed in range(10)
            for step, name in enumerate("wxyz")
        }
    )
    assert set(manifest.template) == {"a/0w.png"}
    assert set(manifest.groupby(manifest.index.str[:3]).group.nunique()) == {1}
    assert manifest.group.nunique() >= 8


def test_clip_directories_of_a_fixed_camera_stay_whole(clean_images):
    court = create_scene(100)
    # Consecutive clips of a class share a pose, which chains all of its directories.
    manifest = clean_images(
        {
            f"{label}/clip{clip}/{frame}.png": draw_player(court, [ord(label), clip + frame], frame)
            for label in "ab"
            for clip in range(6)
            for frame in range(2)
        }
    )
    assert set(manifest.groupby(manifest.index.str[:7]).group.nunique()) == {1}
    assert_every_class_is_in_every_split(manifest)


def test_several_fixed_cameras_are_not_divided(clean_images):
    manifest = clean_images(
        {
            f"{'ab'[n % 2]}/{camera}-{n}x.png": draw_player(create_scene(camera), [camera, n], 0)
            for camera in range(3)
            for n in range(8)
        }
    )
    assert manifest.groupby("group").size().tolist() == [8] * 3
    assert_every_class_is_in_every_split(manifest)


def test_copies_of_one_image_do_not_make_a_class(clean_images):
    manifest = clean_images(
        {
            f"{label}/{angle}.png": create_scene(ord(label)).rotate(
                angle, Image.Resampling.BILINEAR
            )
            for label in "ab"
            for angle in range(0, 360, 36)
        }
    )
    with pytest.raises(UserError, match="'a' has 1"):
        draw_split(manifest.reset_index(), Split(), 42)
