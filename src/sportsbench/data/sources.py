"""Resolve a study's source to a local path, and list and hash its content."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from sportsbench.config.reading import DEFAULT_READING, Reading
from sportsbench.config.sections import Source
from sportsbench.data.discovery import discover_layout
from sportsbench.data.entries import Entry
from sportsbench.data.layouts.frames import hash_frame_directories
from sportsbench.data.layouts.missing_files import require_listed_files
from sportsbench.data.segments import IMAGE_SUFFIXES, VIDEO_SUFFIXES, get_file_path
from sportsbench.utils.errors import UserError, require_path
from sportsbench.utils.hashing import compute_digest, hash_files

MAX_IMAGE_BYTES = 256 * 2**20
MAX_VIDEO_BYTES = 64 * 2**30
MAX_DESCRIBED_CLASSES = 30


def get_local_path(source: Source, fetch_directory: Path) -> Path:
    """Return the path of the source's files, below `fetch_directory` if it needs fetching."""
    if source.path and not source.needs_fetching:
        base = source.path.expanduser()
    else:
        base = fetch_directory
    return require_path("data path", base / source.folder)


def resolve_data_path(path: Path) -> Path:
    """Resolve `path`, but keep a link into DVC's or git-annex's cache.

    The link's name gives the file's format, and a sheet's paths are relative to its directory.
    """
    path = path.expanduser()
    target = path.resolve()
    is_cached = target.suffix.lower() != path.suffix.lower() or ".git" in target.parts
    return (
        path.parent.resolve() / path.name
        if is_cached and path.suffix and target.is_file()
        else target
    )


def require_output_outside_data(data_path: Path, output_directory: Path) -> None:
    """Raise if `output_directory` is inside `data_path`, where results would be read as data."""
    if output_directory.resolve().is_relative_to(data_path.resolve()):
        raise UserError(
            f"the output directory {output_directory} lies inside the data, {data_path}; "
            "choose another"
        )


@dataclass(frozen=True)
class Listing:
    """A data set's entries and file hashes.

    Attributes:
        root: The directory to which the entries' ids are relative.
        entries: All files and segments, sorted by id.
        clips: Whether the samples are clips rather than images.
        hashes: The SHA-256 of each labelled entry's file, by relative path.
        layout: A short description of the layout that was read.
    """

    root: Path
    entries: list[Entry]
    clips: bool
    hashes: dict[str, str]
    layout: str = ""

    @property
    def digest(self) -> str:
        """A hash of the entries and their content, independent of `root` and of file times."""
        return compute_digest(
            [
                (*vars(entry).values(), self.hashes.get(get_file_path(entry.id)))
                for entry in self.entries
                if entry.reason != "hidden"
            ]
        )

    @property
    def group_count(self) -> int:
        """The number of groups in the label sheet, or 0 unless every sample has one."""
        names = {entry.group for entry in self.entries if not entry.reason}
        return 0 if "" in names else len(names)


def get_size_limit(clips: bool) -> int:
    """Return the maximum size in bytes of a video file if `clips`, or else of an image file."""
    return MAX_VIDEO_BYTES if clips else MAX_IMAGE_BYTES


def list_dataset(path: Path, hash_cache: Path, reading: Reading = DEFAULT_READING) -> Listing:
    """List a data set and hash its labelled files.

    Args:
        path: A data directory or a label sheet.
        hash_cache: The JSON file that caches file hashes between calls.
        reading: How the data is read.

    Returns:
        The listing, in which a missing, unreadable or oversized file has an empty hash.
    """
    layout = discover_layout(path, reading)
    root, size_limit = layout.root, get_size_limit(layout.clips)
    files = dict.fromkeys(get_file_path(e.id) for e in layout.entries if not e.reason)
    hash_samples = hash_frame_directories if reading.layout == "frames" else hash_files
    hashes = hash_samples(root, files, hash_cache, size_limit)
    if layout.name in ("sheets", "lists"):
        require_listed_files(layout, hashes, reading)
    return Listing(root, layout.entries, layout.clips, hashes, layout.description)


def describe_listing(listing: Listing) -> list[str]:
    """Return one line each for the layout, classes, split, groups and ignored files."""
    kind, suffixes = ("clips", VIDEO_SUFFIXES) if listing.clips else ("images", IMAGE_SUFFIXES)
    labelled = [entry for entry in listing.entries if not entry.reason]
    readable = [entry for entry in labelled if listing.hashes.get(get_file_path(entry.id))]
    samples = [e for e in readable if get_file_path(e.id).lower().endswith(suffixes)] or readable
    class_counts = sorted(Counter(entry.label for entry in samples).items())
    classes = _format_counts(class_counts[:MAX_DESCRIBED_CLASSES])
    if len(class_counts) > MAX_DESCRIBED_CLASSES:
        classes += f" and {len(class_counts) - MAX_DESCRIBED_CLASSES:,} more"
    split_counts = Counter(entry.split for entry in samples)
    split = _format_counts([(name, split_counts[name]) for name in ("train", "val", "test")])
    group_count = len({entry.group for entry in samples} - {""})
    groups = f"{group_count:,} declared" if group_count else "none declared"
    if group_count and (ungrouped_count := sum(not entry.group for entry in samples)):
        groups += f"; {ungrouped_count:,} {kind} have none"
    lines = [
        f"layout: {listing.layout}; {len(samples):,} {kind} before cleaning",
        f"classes ({len(class_counts):,}): {classes}",
        f"split: given, {split}" if split else "split: drawn by the study",
        f"groups: {groups}",
    ]
    reasons = Counter(
        entry.reason for entry in listing.entries if entry.reason not in ("", "hidden")
    )
    reasons["missing or unreadable"] = len(labelled) - len(readable)
    if ignored := _format_counts(reasons.most_common()):
        lines.append(f"ignored: {ignored}")
    if other_count := len(readable) - len(samples):
        lines.append(f"not named like {kind}, and judged by content: {other_count:,} files")
    return [line if line.isprintable() else repr(line)[1:-1] for line in lines]


def _format_counts(counts: list[tuple[str, int]]) -> str:
    return ", ".join(f"{name} ({count:,})" for name, count in counts if count)
