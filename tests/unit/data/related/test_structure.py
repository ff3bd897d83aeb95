import pytest
from PIL import ImageChops
from support import create_image

from sportsbench.config.sections import Split
from sportsbench.data.splits import draw_split

LABELS = ("clear", "drop", "smash")
WORDS = ("indoor", "outdoor", "beach", "night")


def create_distinct_images(names):
    return {name: create_image(list(name.encode())) for name in names}


@pytest.mark.parametrize(
    "pattern",
    [
        "{label}/v_{label}_g0{clip}_c01/img_0000{frame}.jpg",
        "{label}/v_{label}_g0{clip}_c0{frame}/img_00001.jpg",
        "{label}/clip{clip}/{frame}.png",
        "{label}/match{clip}_frame_{frame}.png",
        "{label}/{clip}_jpg.rf.{frame}b51de2c787a32d04e1c40a67959aae9.jpg",
        "{label}/video{clip}_mp4-{frame}_jpg.rf.3b51de2c787a32d04e1c40a67959aae9.jpg",
    ],
)
def test_names_group_frames_and_exports(pattern, clean_images):
    clips = {
        pattern.format(label=label, clip=clip, frame=frame): (label, clip)
        for label in LABELS
        for clip in range(5)
        for frame in range(4)
    }
    manifest = clean_images(create_distinct_images(clips))
    assert manifest.group.nunique() == 15
    assert set(manifest.groupby(manifest.index.map(clips.get).to_flat_index()).group.nunique()) == {
        1
    }


@pytest.mark.parametrize("pattern", ["{label}/{word}/{frame}.png", "{label}/{word}_{frame}.png"])
def test_similar_consecutive_images_are_frames(pattern, clean_images):
    images = {
        pattern.format(label=label, word=word, frame=frame): ImageChops.offset(
            create_image(list((label + word).encode())), 3 * frame, 0
        )
        for label in LABELS
        for word in WORDS
        for frame in range(4)
    }
    assert set(clean_images(images).groupby("group").size()) == {4}


@pytest.mark.parametrize("subdirectories", [WORDS[:2], WORDS, ("2023", "2024"), ("batch1",)])
def test_subcategories_are_not_groups(subdirectories, clean_images):
    names = [f"{c}/{s}/{n}.png" for c in LABELS for s in subdirectories for n in range(5)]
    manifest = clean_images(create_distinct_images(names))
    assert manifest.group.nunique() == len(names)
    assert draw_split(manifest.reset_index(), Split(), 0).split.nunique() == 3


def test_frame_numbers_alone_do_not_group_a_class(clean_images):
    names = [f"{label}/frame_{n}.png" for label in LABELS for n in range(5)]
    assert clean_images(create_distinct_images(names)).group.nunique() == 15


def test_class_and_split_directories_with_numbers_are_not_groups(clean_images):
    names = [f"{s}/{c}/{n}.png" for s in ("train", "val", "test") for c in "012" for n in range(3)]
    assert set(clean_images(create_distinct_images(names)).grouped_by) == {""}
