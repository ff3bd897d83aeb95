"""One random data set, written in every supported layout, gives the same samples."""

import hashlib
import json
import random
from collections import namedtuple
from itertools import product

import openpyxl
import pytest
from dataset_files import get_listing, write_files

Sample = namedtuple("Sample", "name label class_id split")
LABELS = ("01", "Cover Drive", "Écrime", "test cricket", "smash", "training")
SPLITS = ("train", "test")


def draw_samples(seed):
    generator = random.Random(seed)
    labels = generator.sample(LABELS, generator.randint(2, 4))
    keys = [key for key in product(labels, SPLITS) for _ in range(generator.randint(2, 4))]
    names = generator.sample(range(1000, 9999), len(keys))
    samples = [
        Sample(f"s{name}", label, labels.index(label), split)
        for name, (label, split) in zip(names, keys, strict=True)
    ]
    return generator.sample(samples, len(samples))


def format_rows(template, samples, header=None, **selection):
    selected = [s for s in samples if selection.items() <= s._asdict().items()]
    return "\n".join([*filter(None, [header]), *(template.format(**s._asdict()) for s in selected)])


def for_each_split(name, template, header=None):
    return lambda samples: {
        name.format(split): format_rows(template, samples, header, split=split) for split in SPLITS
    }


def for_all(name, template, header):
    return lambda samples: {name: format_rows(template, samples, header)}


def format_roboflow(samples):
    labels = sorted({sample.label for sample in samples})
    tables = {f"{split}/_classes.csv": ", ".join(["filename", *labels]) for split in SPLITS}
    for sample in samples:
        cells = [f"{sample.name}.jpg", *(str(int(label == sample.label)) for label in labels)]
        tables[f"{sample.split}/_classes.csv"] += "\n" + ", ".join(cells)
    return tables


def format_json_lines(samples):
    return {
        f"{split}/metadata.jsonl": "\n".join(
            json.dumps({"file_name": f"{s.name}.jpg", "label": s.label})
            for s in samples
            if s.split == split
        )
        for split in SPLITS
    }


def format_ucf(samples):
    return {
        "lists/trainlist01.txt": format_rows(
            "{label}/{name}.avi {class_id}", samples, split="train"
        ),
        "lists/testlist01.txt": format_rows("{label}/{name}.avi", samples, split="test"),
        "lists/trainlist02.txt": format_rows(
            "{label}/{name}.avi {class_id}", samples, split="test"
        ),
        "lists/testlist02.txt": format_rows("{label}/{name}.avi", samples, split="train"),
    }


def format_hmdb(samples):
    return {
        f"splits/{label}_test_split1.txt": "\n".join(
            format_rows(f"{{name}}.avi {flag}", samples, label=label, split=split)
            for flag, split in enumerate(SPLITS, start=1)
        )
        for label in {sample.label for sample in samples}
    }


def format_labels_and_lists(samples):
    labels = for_all("labels.csv", "{name}.jpg,{label}", "path,label")
    return labels(samples) | for_each_split("{}.txt", "{name}.jpg")(samples)


# Each layout's file path, the function that formats its tables, and its settings.
LAYOUTS = {
    "splits": ("{split}/{label}/{name}.jpg", None, {}),
    "wrapped": ("archive/{split}_set/{split}_set/{label}/{name}.jpg", None, {}),
    "class first": ("{label}/{split}/{name}.jpg", None, {}),
    "file names": ("{split}/{label}_{name}.jpg", None, {"label_pattern": "(?P<label>.+)_"}),
    "frames": ("{split}/{label}/{name}/1.jpg", None, {"layout": "frames"}),
    "labels": (
        "{name}.jpg",
        for_all("labels.csv", "{name}.jpg,{label},{split}", "path,label,split"),
        {},
    ),
    "labels in splits": (
        "{split}/{name}.jpg",
        for_all("labels.csv", "{split}/{name}.jpg;{label}", "path;label"),
        {},
    ),
    "labels and lists": ("{name}.jpg", format_labels_and_lists, {}),
    "kaggle": (
        "img/{name}.jpg",
        for_all(
            "sports.csv",
            "{class_id},img/{name}.jpg,{label},{split}",
            "class id,filepaths,labels,data set",
        ),
        {},
    ),
    "foreign paths": (
        "{label}/{name}.jpg",
        for_all("index.csv", "C:\\data\\{label}\\{name}.jpg,{split}", "File,Subset"),
        {},
    ),
    "ids": (
        "{split}_images/{name}.jpg",
        for_each_split("{}.csv", "{name},{class_id},{label}", "image_id,label,label_name"),
        {},
    ),
    "roboflow": ("{split}/{name}.jpg", format_roboflow, {}),
    "hugging face": (
        "{split}/{name}.jpg",
        for_each_split("{}/metadata.csv", "{name}.jpg,{label}", "file_name,label"),
        {},
    ),
    "json lines": ("{split}/{name}.jpg", format_json_lines, {}),
    "ucf": ("UCF-101/{label}/{name}.avi", format_ucf, {}),
    "ucf, flat": ("videos/{name}.mp4", format_ucf, {}),
    "ucf, frames": ("frames/{label}/{name}/1.jpg", format_ucf, {"layout": "frames"}),
    "hmdb": ("videos/{label}/{name}.avi", format_hmdb, {}),
    "food": ("images/{label}/{name}.jpg", for_each_split("meta/{}.txt", "{label}/{name}"), {}),
}


def assert_reads_as(samples, root, settings):
    def compute_hash(text):
        digest = hashlib.sha256(text.encode()).hexdigest()
        is_frames = settings.get("layout") == "frames"
        return hashlib.sha256(digest.encode()).hexdigest() if is_frames else digest

    for given_split in (True, False):
        listing = get_listing(root, given_split=given_split, **settings)
        actual = [(listing.hashes[e.id], e.label, e.split) for e in listing.entries if not e.reason]
        expected = [
            (compute_hash(s.name), s.label, s.split if given_split else "") for s in samples
        ]
        assert sorted(actual) == sorted(expected)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_agree(layout, seed, tmp_path):
    path_template, format_tables, settings = LAYOUTS[layout]
    samples = draw_samples(seed)
    write_files(tmp_path, {path_template.format(**s._asdict()): s.name for s in samples})
    write_files(tmp_path, format_tables(samples) if format_tables else {})
    assert_reads_as(samples, tmp_path, settings)


def test_one_worksheet_for_each_split(tmp_path):
    samples = draw_samples(0)
    write_files(tmp_path, {f"{sample.name}.jpg": sample.name for sample in samples})
    workbook = openpyxl.Workbook()
    for split in SPLITS:
        workbook.create_sheet(split.title()).append(["path", "label"])
    for sample in samples:
        workbook[sample.split.title()].append([f"{sample.name}.jpg", sample.label])
    workbook.save(tmp_path / "labels.xlsx")
    assert_reads_as(samples, tmp_path, {})
