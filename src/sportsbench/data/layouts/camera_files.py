"""Decide between images and clips, and ignore the files that a camera writes beside them."""

import re
from collections import Counter
from dataclasses import replace
from posixpath import splitext

from sportsbench.config.reading import Reading
from sportsbench.data.entries import Entry
from sportsbench.data.file_tree import get_parent
from sportsbench.data.layouts.layout import (
    MIN_LOST_COUNT,
    Layout,
    create_ambiguity_error,
    is_large_share,
)
from sportsbench.data.segments import IMAGE_SUFFIXES, VIDEO_SUFFIXES, get_file_path

PROXY_SUFFIXES = (".lrv", ".lrf", ".glv")
RAW_SUFFIXES = (".dng", ".cr2", ".cr3", ".nef", ".arw", ".orf", ".rw2", ".raf")
PROXY_MARKER = re.compile(r"(?<![^/])(?:proxy|proxies|lr[vf])/|[ _.-]proxy$")
POSTER_MARKER = re.compile(
    r"(?<![^/])(?:poster|thumb|thumbnail)s?/|[ _.-](?:poster|thumb|thumbnail|preview|cover)$"
)
# Sony's proxy SUB/C0001S03.MP4 and thumbnail THMBNL/C0001T01.JPG belong to CLIP/C0001.MP4.
SONY_COMPANION = re.compile(r"(?:((?:.*/)?)(?:sub|thmbnl)/)?(.*\d{4})(?:s03|t01)")
INSTA360_PROXY = re.compile(r"(?:.*/)?lrv_\d{8}_\d{6}_[^/]*")
LIVE_PHOTO_NAME = re.compile(r"(?:.*/)?(?:img|mvimg|pxl)_[^/]*|.*\.heic")


def select_kind(layout: Layout, reading: Reading) -> Layout:
    """Set `layout.clips`, and give a reason to each companion file that would decode as a sample.

    Files of the other kind keep their labels: cleaning rejects them by their content.
    """
    labels = {get_file_path(e.id).lower(): e.label for e in layout.entries if not e.reason}
    images = [file for file in labels if file.endswith(IMAGE_SUFFIXES)]
    videos = [file for file in labels if file.endswith(VIDEO_SUFFIXES)]
    if reading.layout == "frames" or reading.kind != "auto":
        clips = reading.layout == "frames" or reading.kind == "clip"
    elif images and videos:
        clips = _has_mostly_clips(layout, labels, images, videos)
    else:
        clips = bool(videos)
    reasons = _find_proxies(labels, videos) if clips else _find_photo_companions(labels, images)
    entries = layout.entries
    if reasons:
        entries = [
            Entry(entry.id, reason=reasons[file], metadata=entry.metadata)
            if (file := get_file_path(entry.id).lower()) in reasons
            else entry
            for entry in entries
        ]
    return replace(layout, entries=entries, clips=clips)


def _has_mostly_clips(
    layout: Layout, labels: dict[str, str], images: list[str], videos: list[str]
) -> bool:
    """Count a video and its poster as one clip, and a Live Photo and its video as one image."""
    videos_by_stem = {splitext(video)[0]: video for video in videos}
    videos_by_stem |= {video: video for video in videos}  # the poster of a.mp4 may be a.mp4.jpg
    companions = set()
    for image in images:
        stem = splitext(image)[0]
        if video := videos_by_stem.get(stem):
            if LIVE_PHOTO_NAME.fullmatch(image) and video != stem:
                companions.add(video)
            elif video == stem or not video.endswith(".mov"):  # a.mov with a.jpg could be either
                companions.add(image)
        elif _get_original_stem(stem, POSTER_MARKER) in videos_by_stem:
            companions.add(image)
    image_counts = Counter(labels[file] for file in images if file not in companions)
    video_counts = Counter(labels[file] for file in videos if file not in companions)
    minority, majority = sorted((image_counts, video_counts), key=Counter.total)
    kept_labels = {labels[file] for file in (videos if majority is video_counts else images)}
    loses_class = any(
        n >= MIN_LOST_COUNT for label, n in minority.items() if label not in kept_labels
    )
    if loses_class or is_large_share(minority.total(), minority.total() + majority.total()):
        raise create_ambiguity_error(
            layout.root,
            f"its {len(images):,} images are the samples: set `kind: image`",
            f"its {len(videos):,} videos are the samples: set `kind: clip`",
        )
    return video_counts.total() > image_counts.total()


def _find_proxies(labels: dict[str, str], videos: list[str]) -> dict[str, str]:
    named = {f for f in labels if f.endswith(PROXY_SUFFIXES) or INSTA360_PROXY.fullmatch(f)}
    stems = {video: splitext(video)[0] for video in videos if video not in named}
    directories, originals = set(map(get_parent, stems)), set(stems.values())
    proxies = [f for f in named if PROXY_MARKER.sub("", get_parent(f)) in directories]
    for video, stem in stems.items():
        if (original := _get_original_stem(stem, PROXY_MARKER)) != stem and original in originals:
            proxies.append(video)
    return dict.fromkeys(proxies, "low-resolution proxy of a video")


def _get_original_stem(stem: str, marker: re.Pattern[str]) -> str:
    """Return the stem of the video to which the proxy or poster `stem` would belong."""
    if match := SONY_COMPANION.fullmatch(stem):
        return match[2] if match[1] is None else f"{match[1]}clip/{match[2]}"
    return marker.sub("", stem)


def _find_photo_companions(labels: dict[str, str], images: list[str]) -> dict[str, str]:
    reasons = {file: "camera thumbnail" for file in labels if file.endswith(".thm")}
    if raw_files := [file for file in labels if file.endswith(RAW_SUFFIXES)]:
        stems = {splitext(image)[0] for image in images}
        reasons |= {f: "raw file of a photo" for f in raw_files if splitext(f)[0] in stems}
    return reasons
