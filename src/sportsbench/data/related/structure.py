"""Relate samples by their paths: exports of one source, and the frames of one clip."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from sportsbench.utils.arrays import normalize_rows

# UCF: v_Biking_g01_c02.avi, or a directory of its frames, is part of the recording v_Biking_g01_.
RECORDING_FILE_PATTERN = r"^(?:.*/)?([^/]*_g\d+_)[^/]*$"
RECORDING_FRAME_PATTERN = r"^(?:.*/)?([^/]*_g\d+_)c\d+"
# Roboflow: <source>_jpg.rf.<hash>.jpg is one augmented export of <source>.jpg.
EXPORT_PATTERN = r"^(?:.*/)?([^/]+)\.rf\.[^/.]+\.\w+$"
EXPORT_SUFFIX_PATTERN = r"(?:_[A-Za-z]+)?\.rf\.[^/.]+(?=\.\w+$)"
NUMBERED_FILE_PATTERN = r"^(?P<prefix>.*?)(?P<number>\d{1,18})\)?\.\w+$"
FRAME_NAME_PATTERN = r"(?i)(?:frame|_mp4|_mov|_avi)[^/a-z]*$"
MIN_SEQUENCE_CORRELATION = 0.6
MAX_COMPARED_FRAMES = 16


def get_name_keys(samples: pd.DataFrame, has_clips: bool) -> pd.Series:
    """Return the recording or source image that each sample's `file` names, or null."""
    if has_clips:
        return samples.file.str.extract(RECORDING_FILE_PATTERN)[0]
    # Different classes often have different source images of one name, such as 1.jpg.
    exports = samples.label + "/" + samples.file.str.extract(EXPORT_PATTERN)[0].astype("str")
    return samples.file.str.extract(RECORDING_FRAME_PATTERN)[0].fillna(exports)


def get_sequence_keys(samples: pd.DataFrame, appearances: Mapping[str, np.ndarray]) -> pd.Series:
    """Return the clip of which each image is a frame, or null.

    The candidates are the images of one directory, and those whose paths differ only in a final
    number. They are frames if consecutive ones look alike, or if their names say so.
    """
    files = samples.file.str.replace(EXPORT_SUFFIX_PATTERN, "", regex=True)
    frames = pd.concat(
        [samples[["label", "sha256"]], files.str.extract(NUMBERED_FILE_PATTERN)], axis=1
    )
    frames["directory"] = files.str.replace(r"[^/]*$", "", regex=True)
    frames["file"] = files
    frames["number"] = frames.number.astype(float)
    frames = frames.sort_values(["prefix", "number", "file"])
    is_numbered = frames.groupby("directory").number.transform("count") > 1
    is_numbered &= frames.groupby("directory").label.transform("nunique") == 1
    is_named_clip = is_numbered & _is_enumerated(frames.directory, frames.label)
    in_clip_directory = is_named_clip | _look_alike(frames.sha256, frames.directory, appearances)
    is_named_frame = frames.prefix.str.contains(FRAME_NAME_PATTERN)
    in_sequence = is_named_frame | _look_alike(frames.sha256, frames.prefix, appearances)
    # A directory that holds several numbered sequences is not itself one clip.
    has_one_sequence = frames.groupby("directory").prefix.transform("nunique") <= 1
    keys = frames.directory.where(in_clip_directory & (has_one_sequence | ~in_sequence))
    return keys.fillna(frames.prefix.where(in_sequence)).reindex(samples.index)


def _is_enumerated(directories: pd.Series, labels: pd.Series) -> pd.Series:
    """Return whether each directory has a number below its class, as `smash/clip07/` has."""

    def has_number(directory: str, label: str) -> bool:
        return bool(re.search(r"\d", f"/{directory}".rpartition(f"/{label}/")[2]))

    pairs = list(zip(directories.tolist(), labels.tolist(), strict=True))
    verdicts = {pair: has_number(*pair) for pair in set(pairs)}
    return pd.Series([verdicts[pair] for pair in pairs], directories.index)


def _look_alike(
    hashes: pd.Series, keys: pd.Series, appearances: Mapping[str, np.ndarray]
) -> pd.Series:
    """Return whether, among the rows with one key, most consecutive images correlate."""
    sequences: dict[str, list[str]] = {}
    has_key = keys.notna() & keys.duplicated(keep=False)
    for key, sha256 in zip(keys[has_key].tolist(), hashes[has_key].tolist(), strict=True):
        sequences.setdefault(key, []).append(sha256)
    similar_keys = []
    for key, sequence in sequences.items():
        starts = np.linspace(0, len(sequence) - 2, min(len(sequence) - 1, MAX_COMPARED_FRAMES))
        pairs = np.array(
            [[appearances[sequence[i + j]] for i in starts.astype(int)] for j in (0, 1)]
        )
        first, second = map(normalize_rows, pairs - pairs.mean(axis=(2, 3), keepdims=True))
        if np.median(np.vecdot(first, second)) >= MIN_SEQUENCE_CORRELATION:
            similar_keys.append(key)
    return keys.isin(similar_keys)
