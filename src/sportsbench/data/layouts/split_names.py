"""Recognise the usual names of splits, in directories, file names and cells."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace

from sportsbench.config.reading import Reading
from sportsbench.data.entries import SPLIT_ALIASES, Entry
from sportsbench.data.file_tree import get_parent
from sportsbench.data.layouts.layout import quote_names
from sportsbench.utils.errors import UserError

# `eval` and `holdout` are the test split, or the validation split beside another test split.
SYNONYMS = {
    "train": "trainval trn trainings entrenamiento treino treinamento latih entrainement "
    "apprentissage addestramento egitim обучение 训练 訓練 学習",
    "val": "validate validating development validacion validacao validazione validierung "
    "validierungs validasi dogrulama валидация 验证 驗證 検証",
    "test": "tests tst prueba teste uji тест 测试 測試 テスト",
    "eval": "eval evaluation",
    "holdout": "holdout heldout",
}
SPLIT_WORDS = SPLIT_ALIASES | {
    word: split for split, words in SYNONYMS.items() for word in words.split()
}
QUALIFIER = (
    "(?:data|set|subset|split|seg|dir|folder|final|public|private|metadata|daten|datos|集|"
    "(?:image|img|photo|pic|video|clip|frame|file|sample|label|list|annotation)s?)"
)
SPLIT_NAME_PATTERN = re.compile(f"{QUALIFIER}*({'|'.join(SPLIT_WORDS)}){QUALIFIER}*")


def split_words(name: str) -> list[str]:
    """Return the lower-case words of `name`, without digits or accents: `segTrain2` has two."""
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    return re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", letters).casefold())


def parse_split_name(name: str) -> str:
    """Return the value in `SPLIT_WORDS` for a name such as `Train Data`; "" for `test cricket`."""
    match = SPLIT_NAME_PATTERN.fullmatch("".join(split_words(name)))
    return SPLIT_WORDS[match[1]] if match else ""


def assign_splits(names: Iterable[str]) -> dict[str, str]:
    """Map those of the sibling `names` that name a split to `train`, `val` or `test`.

    A name with other words counts only beside one that differs in its split word alone, as
    `sports_train` does beside `sports_test`.
    """
    splits = {}
    by_other_words: dict[tuple[str, ...], dict[str, str]] = {}
    for name in names:
        words = split_words(name)
        matches = [SPLIT_WORDS[word] for word in words if word in SPLIT_WORDS]
        if split := parse_split_name(name):
            splits[name] = split
        elif len(matches) == 1:
            other_words = tuple(word for word in words if word not in SPLIT_WORDS)
            by_other_words.setdefault(other_words, {})[name] = matches[0]
    for siblings in by_other_words.values():
        if has_training_and_other(siblings.values()):
            splits |= siblings
    for held_out in ("holdout", "eval"):
        split = "val" if "test" in splits.values() else "test"
        splits |= {name: split for name in splits if splits[name] == held_out}
    return splits


def assign_file_splits(files: Iterable[str]) -> dict[str, str]:
    """Map those of the tables `files` that are named after a split to that split."""
    stems = {file: file.rpartition("/")[2].rpartition(".")[0] for file in files}
    splits = assign_splits(set(stems.values()))
    if "val" in splits.values():  # `trainval` then repeats two other tables
        splits = {stem: s for stem, s in splits.items() if "trainval" not in stem.lower()}
    return {file: splits[stem] for file, stem in stems.items() if stem in splits}


def has_training_and_other(splits: Iterable[str]) -> bool:
    """Return whether `splits` include `train` and at least one other split."""
    return {"train"} < set(splits) - {""}


def find_directory_splits(directories: Iterable[str]) -> dict[str, str]:
    """Map each relative directory to the split that its outermost such component names, or ""."""
    components = {directory: directory.split("/") for directory in directories}
    splits = assign_splits({part for parts in components.values() for part in parts})
    return {
        directory: next((splits[part] for part in parts if part in splits), "")
        for directory, parts in components.items()
    }


def apply_directory_splits(entries: list[Entry], reading: Reading) -> list[Entry]:
    """Take the split from the paths, if no sample has one and they lie in split directories."""
    samples = [entry for entry in entries if not entry.reason]
    if not reading.given_split or any(entry.split for entry in samples):
        return entries
    splits = find_directory_splits({get_parent(entry.id) for entry in samples})
    if not has_training_and_other(splits.values()):
        return entries
    if has_training_and_other(assign_splits({entry.label for entry in samples}).values()):
        return entries  # the directories are named after the classes
    if outside := [entry.id for entry in samples if not splits[get_parent(entry.id)]]:
        raise UserError(
            f"some samples lie in split directories, but {quote_names(outside)} in none; give "
            "every sample a split, or set `given_split: false` to disregard those directories"
        )
    return [
        entry if entry.reason else replace(entry, split=splits[get_parent(entry.id)])
        for entry in entries
    ]
