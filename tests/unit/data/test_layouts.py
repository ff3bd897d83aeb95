"""Layout detection: what is recognised, what is not mistaken for it, and what is ambiguous."""

from collections import Counter

import numpy as np
import pytest
from dataset_files import get_listing, list_samples, write_files
from support import create_image, write_images

from sportsbench.config.reading import Reading
from sportsbench.data.cleaning import build_manifest
from sportsbench.data.discovery import discover_entries, find_data_root
from sportsbench.data.entries import Entry
from sportsbench.data.sources import describe_listing
from sportsbench.demo.motions import write_video
from sportsbench.inference.inputs import iterate_samples
from sportsbench.utils.errors import UserError

CLASSES = ("clear", "drop", "smash")


def expand(*templates, count=3):
    """Fill `{c}` with each class and `{n}` with each of `count` numbers."""
    return [t.format(c=c, n=n) for t in templates for c in CLASSES for n in range(count)]


def count_samples(path, **settings):
    return Counter(list_samples(path, **settings).values())


def get_counts(**splits):
    return {(label, split.strip("_")): n for label in CLASSES for split, n in splits.items()}


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("training_set", "test_set"),
        ("train", "eval"),
        ("Train Data", "holdout"),
        ("train2017", "test2017"),
        ("trainImages", "TESTSET"),
        ("sports_train", "sports_test"),
        ("Trainingsdaten", "Testdaten"),
        ("entraînement", "test"),
        ("训练集", "测试集"),
        ("обучение", "тест"),
        ("train/train", "test/test"),
        ("seg_train/seg_train", "seg_test/seg_test"),
        ("train/images", "test/images"),
        ("images/train", "images/test"),
    ],
)
def test_split_directories(train, test, tmp_path):
    files = expand(train + "/{c}/{n}.jpg", count=6) + expand(test + "/{c}/{n}.jpg")
    write_files(tmp_path, [*files, "labels/train/0.txt", "class_dict.csv"])
    assert count_samples(tmp_path) == get_counts(train=6, test=3)
    assert count_samples(tmp_path, given_split=False) == get_counts(_=9)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["train", "eval", "test"], ["train", "val", "test"]),
        (["train", "valid", "eval"], ["train", "val", "test"]),
        (["train", "test", "test2", "train_aug"], ["train", "test", "", ""]),
    ],
)
def test_split_of_each_directory(names, expected, tmp_path):
    write_files(tmp_path, expand(*(name + "/{c}/{n}.jpg" for name in names)))
    splits = {entry.id.split("/")[0]: entry.split for entry in discover_entries(tmp_path)[1]}
    assert splits == dict(zip(names, expected, strict=True))


@pytest.mark.parametrize("unlabelled", ["test", "test/unknown", "pred"])
def test_unlabelled_test_directory_gives_no_split(unlabelled, tmp_path):
    write_files(tmp_path, expand("train/{c}/{n}.jpg", unlabelled + "/{n}.jpg"))
    assert count_samples(tmp_path) == get_counts(_=3)


@pytest.mark.parametrize(
    "classes",
    [
        ("train", "bus"),
        ("training", "match", "test cricket"),
        ("test cricket", "training cricket"),
        ("weight training", "contest", "validation lap"),
        ("test1", "test2"),
    ],
)
def test_classes_named_like_splits(classes, tmp_path):
    write_files(tmp_path, [f"{label}/0.jpg" for label in classes])
    assert count_samples(tmp_path) == {(label, ""): 1 for label in classes}


@pytest.mark.parametrize(
    "classes", [("test", "odi", "t20"), ("data", "golf", "polo"), ("valid", "invalid")]
)
def test_classes_with_the_same_subdirectories(classes, tmp_path):
    write_files(tmp_path, [f"{label}/{player}/0.jpg" for label in classes for player in "ab"])
    assert count_samples(tmp_path) == {(label, ""): 2 for label in classes}


def test_classes_with_rare_extensions(tmp_path):
    write_files(tmp_path, ["a/x/0.mp4", "a/y/0.mp4", "b/0.mxf", "c/0.insv"])
    assert count_samples(tmp_path) == {("a", ""): 2, ("b", ""): 1, ("c", ""): 1}


def test_subcategories_are_not_classes(tmp_path):
    write_files(tmp_path, expand("{c}/indoor/{n}.jpg", "{c}/training/{n}.jpg"))
    assert count_samples(tmp_path) == get_counts(_=6)


@pytest.mark.parametrize(
    ("templates", "message", "classes"),
    [
        (["Train/{c}_{n}.jpg", "Test/{n}.jpg"], "label_pattern", {"Train", "Test"}),
        (["images/{c}/{n}.jpg", "masks/{c}/{n}.png"], "'images' contains", {"images", "masks"}),
        (["train/{c}/{n}.jpg", "other/{c}/{n}.jpg"], "`val` or `test`", {"train", "other"}),
        (["fold1/{c}/{n}.jpg", "fold2/{c}/{n}.jpg"], "'fold1' contains", {"fold1", "fold2"}),
        (
            [name + "/{c}/{n}.jpg" for name in ("training", "evaluation", "match")],
            "'evaluation' contains",
            {"training", "evaluation", "match"},
        ),
    ],
)
def test_ambiguous_directories_name_both_readings(templates, message, classes, tmp_path):
    write_files(tmp_path, expand(*templates))
    with pytest.raises(UserError, match=f"two ways.*{message}.*`layout: classes`"):
        list_samples(tmp_path)
    assert {label for label, _ in count_samples(tmp_path, layout="classes")} == classes


def test_videos_beside_a_lone_training_list(tmp_path):
    write_files(tmp_path, expand("videos/{c}/v_{c}_g0{n}_c01.avi"))
    write_files(tmp_path, {"lists/trainlist01.txt": "clear/v_clear_g00_c01.avi 1\n"})
    assert count_samples(tmp_path) == get_counts(_=3)


def test_setting_selects_one_of_the_official_split_lists(tmp_path):
    write_files(tmp_path, expand("videos/{c}/{c}{n}.avi", count=4))
    for number in (1, 2, 3):
        flags = {n: 2 if n == number else 1 if n else 0 for n in range(4)}
        for label in CLASSES:
            text = "".join(f"{label}{n}.avi {flag} \n" for n, flag in flags.items())
            write_files(tmp_path, {f"splits/{label}_test_split{number}.txt": text})
    for number in (1, 3):
        samples = list_samples(tmp_path, split_list=number)
        assert Counter(samples.values()) == get_counts(train=2, test=1)
        assert samples[f"videos/drop/drop{number}.avi"] == ("drop", "test")
    assert count_samples(tmp_path, given_split=False) == get_counts(_=4)
    with pytest.raises(UserError, match=r"split_list=4.*numbered \[1, 2, 3\]"):
        list_samples(tmp_path, split_list=4)


def write_sheet(path, header, files, format_row):
    write_files(path.parent, {path.name: "\n".join([header, *map(format_row, files)])})


@pytest.mark.parametrize(("header", "label"), [("path,label,group", "{},"), ("file,group", "")])
def test_sheet_beside_class_directories_supplies_groups(header, label, tmp_path):
    files = expand("{c}/{n}.jpg", count=4)
    write_files(tmp_path, files)
    write_sheet(
        tmp_path / "annotations.csv",
        header,
        files,
        lambda file: f"{file},{label.format(file.split('/')[0])}p{file[-5]}",
    )
    expected = [Entry(file, file.split("/")[0], f"p{file[-5]}") for file in files]
    assert discover_entries(tmp_path) == (tmp_path, expected)


def test_tables_that_add_nothing_leave_the_class_directories_alone(tmp_path):
    files = expand("{c}/{n}.jpg")
    write_files(tmp_path / "images", files)
    before = get_listing(tmp_path)
    write_sheet(tmp_path / "all.csv", "path,label", files, lambda f: f"images/{f},{ord(f[0])}")
    write_sheet(tmp_path / "sizes.csv", "file,width", files, lambda f: f"images/{f},64")
    write_sheet(tmp_path / "class_dict.csv", "id,class", CLASSES, lambda c: f"{len(c) - 4},{c}")
    write_sheet(tmp_path / "sample_submission.csv", "path,label", files, lambda f: f"images/{f},x")
    (tmp_path / "notes.csv").write_bytes("é,à".encode("cp1252"))
    after = get_listing(tmp_path)
    assert (after.root, after.digest) == (tmp_path / "images", before.digest)
    assert find_data_root(tmp_path) == after.root


@pytest.mark.parametrize("name", ["metadata.csv", "table.csv"])
def test_sheet_labels_replace_shard_directories(name, tmp_path):
    files = expand("00{n}/{c}.jpg", count=2)
    write_files(tmp_path / "train", files)
    write_sheet(tmp_path / "train" / name, "file_name,label", files, lambda f: f"{f},{f[4:-4]}")
    assert count_samples(tmp_path) == get_counts(_=2)


def test_sheet_that_contradicts_the_directories_names_both_readings(tmp_path):
    files = expand("{c}/{n}.jpg")
    write_files(tmp_path, files)
    write_sheet(tmp_path / "courts.csv", "path,label", files, lambda f: f"{f},court{f[-5]}")
    with pytest.raises(UserError, match=r"courts\.csv.*`layout: sheets`.*`layout: classes`"):
        list_samples(tmp_path)
    assert count_samples(tmp_path, layout="classes") == get_counts(_=3)
    assert count_samples(tmp_path, layout="sheets") == {(f"court{n}", ""): 3 for n in range(3)}


def test_groups_for_few_of_the_files_raise(tmp_path):
    files = expand("{c}/{n}.jpg")
    write_files(tmp_path, files)
    write_sheet(tmp_path / "groups.csv", "path,group", files[:4], lambda file: f"{file},x")
    with pytest.raises(UserError, match="5 files are not listed"):
        list_samples(tmp_path)


@pytest.mark.parametrize(
    ("name", "encoding", "header", "message"),
    [
        ("groups.csv", "utf-16", "path,group\n", "not UTF-8"),
        ("groups.csv", "utf-8", "Bild,Spieler\n", "'spieler' exactly 'group'"),
        ("labels.csv", "utf-8", "", "no header"),
        ("labels.csv", "utf-8", "Bild,Schlag\n", "no column 'label'"),
    ],
)
def test_unusable_sheet_is_not_passed_over(name, encoding, header, message, tmp_path):
    files = expand("{c}/{n}.jpg")
    write_files(tmp_path, files)
    rows = "".join(f"{file},x{file[-5]}\n" for file in files)
    (tmp_path / name).write_text(header + rows, encoding=encoding)
    with pytest.raises(UserError, match=message):
        list_samples(tmp_path)


def test_competition_with_unlabelled_test_images(tmp_path):
    files = [f"{index}.jpg" for index in range(18)]
    write_files(tmp_path / "train_images", files)
    write_files(tmp_path / "test_images", files[:6])
    write_sheet(
        tmp_path / "train.csv", "image_id,label", files, lambda f: f"{f},{CLASSES[int(f[:-4]) % 3]}"
    )
    write_sheet(tmp_path / "test.csv", "image_id,width", files[:6], lambda file: f"{file},64")
    write_sheet(
        tmp_path / "sample_submission.csv", "image_id,label", files[:6], lambda f: f"{f},drop"
    )
    for path in (tmp_path, tmp_path / "train.csv"):
        assert count_samples(path) == get_counts(_=6)
        assert list_samples(path).keys() == {f"train_images/{file}" for file in files}


def test_sheets_that_contradict_each_other_raise(tmp_path):
    write_files(tmp_path, ["0.jpg", "1.jpg"])
    write_files(tmp_path, dict.fromkeys(["train.csv", "test.csv"], "path,label\n0.jpg,a\n1.jpg,b"))
    with pytest.raises(UserError, match=r"split 'test', as test\.csv.*'train', as train\.csv"):
        list_samples(tmp_path)


def test_label_pattern(tmp_path):
    write_files(tmp_path, expand("{c}_p{n}.jpg"))
    with pytest.raises(UserError, match=r"no labelled files.*label_pattern"):
        list_samples(tmp_path)
    entries = get_listing(tmp_path, label_pattern=r"(?P<label>.+)_(?P<group>p\d)").entries
    assert entries[4] == Entry("drop_p1.jpg", "drop", "p1")
    with pytest.raises(UserError, match="does not match 3 of 9 file names"):
        list_samples(tmp_path, label_pattern="(?P<label>clear|drop)")


@pytest.mark.parametrize(
    ("templates", "clips"),
    [
        (["{c}/v{n}.mp4", "{c}/v{n}.jpg"], True),
        (["{c}/v{n}.mov", "{c}/v{n}.mov.jpg"], True),
        (["{c}/v{n}.mp4", "{c}/thumbnails/v{n}.png"], True),
        (["{c}/CLIP/C000{n}.MP4", "{c}/THMBNL/C000{n}T01.JPG"], True),
        (["{c}/IMG_{n}.JPG", "{c}/IMG_{n}.MOV", "smash/IMG_9999.MOV"], False),
        (["{c}/v{n}.mov", "{c}/v{n}.jpg"], None),
        (["{c}/v{n}.mp4", "{c}/photo{n}.jpg"], None),
        (["{c}/{n}.jpg", "{c}/{n}.png", "serve/{n}.mp4"], None),
    ],
)
def test_kind_of_photos_beside_videos(templates, clips, tmp_path):
    write_files(tmp_path, expand(*templates))
    if clips is None:
        with pytest.raises(UserError, match=r"\d+ images.*`kind: image`.*\d videos.*`kind: clip`"):
            get_listing(tmp_path)
        assert get_listing(tmp_path, kind="clip").clips
        assert not get_listing(tmp_path, kind="image").clips
    else:
        assert get_listing(tmp_path).clips == clips


@pytest.mark.parametrize(
    ("original", "companion"),
    [
        ("DJI_{n}.MP4", "DJI_{n}.LRF"),
        ("{n}.mov", "Proxies/{n}_Proxy.mp4"),
        ("VIRB{n}.MP4", "VIRB{n}.GLV"),
        ("GX01{n}.MP4", "LRV/GL01{n}.LRV"),
        ("C000{n}.MP4", "C000{n}S03.MP4"),
        ("CLIP/C000{n}.MP4", "SUB/C000{n}S03.MP4"),
        ("VID_20230101_12000{n}_00_001.mp4", "LRV_20230101_12000{n}_01_001.mp4"),
        ("VID_20230101_12000{n}_00_001.insv", "LRV_20230101_12000{n}_11_001.insv"),
        ("{n}.jpg", "{n}.DNG"),
        ("{n}.jpg", "MVI_{n}.THM"),
    ],
)
def test_camera_companions_are_no_samples(original, companion, tmp_path):
    write_files(tmp_path, expand("{c}/" + original, "{c}/" + companion))
    assert list_samples(tmp_path).keys() == set(expand("{c}/" + original))


def test_gopro_recordings_are_used_once(tmp_path):
    for index, label in enumerate(CLASSES):
        image = create_image(index)
        (directory := tmp_path / "data" / label).mkdir(parents=True)
        write_video(directory / f"GX01000{index}.MP4", [np.asarray(image)] * 4)
        write_video(proxy := directory / "proxy.mp4", [np.asarray(image.reduce(2))] * 4)
        proxy.rename(directory / f"GL01000{index}.LRV")
        image.save(directory / f"GX01000{index}.THM", "JPEG")
    manifest = build_manifest(tmp_path / "data", tmp_path / "hashes.json")
    assert manifest.id[manifest.status == "ok"].str[-3:].tolist() == ["MP4"] * 3


def test_frame_directories_as_clips(tmp_path):
    clips = ["a/first", "a/second", "b/first"]
    root = write_images(tmp_path / "data", clips, 3)
    assert not get_listing(root).clips
    manifest = build_manifest(root, tmp_path / "hashes.json", reading=Reading(layout="frames"))
    assert manifest[["id", "kind", "status"]].values.tolist() == [[c, "clip", "ok"] for c in clips]
    assert list(iterate_samples(root, clips=True)) == [str(root / clip) for clip in clips]

    def get_hash():
        return get_listing(root, layout="frames").hashes["a/first"]

    original = get_hash()
    (root / "a/first/2.png").rename(root / "a/first/10.png")
    assert get_hash() == original
    (root / "a/first/0.png").rename(root / "a/first/5.png")
    assert get_hash() != original


@pytest.mark.parametrize("sibling", [[], ["b/0.jpg"]])
def test_nesting_limit(sibling, tmp_path):
    write_files(tmp_path, sibling)
    (tmp_path / ("d/" * 110)).mkdir(parents=True)
    with pytest.raises(UserError, match="limit of 100 levels"):
        discover_entries(tmp_path)


def test_description(tmp_path):
    rows = ["0.jpg,a,x,train", "1.jpg,a,y,test", "2.jpg,b,,train", "3.jpg,,,train"]
    text = "\n".join(["File,label,group,Data Set,note", *rows])
    write_files(tmp_path, {"labels.csv": text, "0.jpg": "0", "1.jpg": "1", "2.jpg": "2"})
    assert describe_listing(get_listing(tmp_path)) == [
        "layout: label sheet labels.csv (path: File; split: Data Set; unused: note); "
        "3 images before cleaning",
        "classes (2): a (2), b (1)",
        "split: given, train (2), test (1)",
        "groups: 2 declared; 1 images have none",
        "ignored: no label (1)",
    ]


def test_sheet_of_segments_beside_directories_of_matches(tmp_path):
    write_files(tmp_path, ["final/0.mp4", "semi/0.mp4"])
    rows = "path,start,end,label\nfinal/0.mp4,0,1,a\nfinal/0.mp4,1,2,b\nsemi/0.mp4,0,1,a"
    write_files(tmp_path, {"segments.csv": rows})
    assert count_samples(tmp_path) == {("a", ""): 2, ("b", ""): 1}


def test_tables_of_numbers_named_like_splits_list_no_files(tmp_path):
    write_files(tmp_path, expand("{c}/{n}.jpg"))
    write_files(tmp_path, dict.fromkeys(["train.csv", "test.csv"], "0,12,34,56\n1,23,45,67\n"))
    assert count_samples(tmp_path) == get_counts(_=3)


def test_sample_outside_the_split_directories_of_a_sheet_raises(tmp_path):
    files = ["train/0.jpg", "test/1.jpg", "extra/2.jpg"]
    write_sheet(write_files(tmp_path, files) / "labels.csv", "path,label", files, "{},a".format)
    with pytest.raises(UserError, match=r"'extra/2\.jpg' in none.*given_split: false"):
        list_samples(tmp_path)
    assert count_samples(tmp_path, given_split=False) == {("a", ""): 3}


def test_directory_of_archives_names_them(tmp_path):
    with pytest.raises(UserError, match=r"the archives 'test\.zip', 'train\.zip'"):
        list_samples(write_files(tmp_path, ["train.zip", "test.zip"]))
