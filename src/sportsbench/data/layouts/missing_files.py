"""Refuse a table if too many of the files that it lists do not exist."""

from sportsbench.config.reading import Reading
from sportsbench.data.layouts.layout import Layout, is_large_share, quote_names
from sportsbench.data.segments import get_file_path
from sportsbench.utils.errors import UserError


def require_listed_files(layout: Layout, hashes: dict[str, str], reading: Reading) -> None:
    """Raise if a whole class, a whole split or a large share of the listed files is missing.

    Args:
        layout: The reading by label sheets or split lists.
        hashes: Each listed file's hash, which is empty if it could not be read.
        reading: Supplies the classes that the study keeps.
    """
    unread = {file: layout.root / file for file, sha256 in hashes.items() if not sha256}
    if is_large_share(sum(path.is_dir() for path in unread.values()), len(hashes)):
        raise UserError(
            f"{layout.root}: {layout.description} lists directories; "
            "set `layout: frames` if each holds the frames of one clip"
        )
    absent = {file for file, path in unread.items() if not path.exists()}
    if not absent:
        return
    samples = [
        entry
        for entry in layout.entries
        if not entry.reason and (not reading.classes or entry.label in reading.classes)
    ]
    files = {get_file_path(entry.id) for entry in samples}
    missing = files & absent
    present = [entry for entry in samples if get_file_path(entry.id) not in missing]
    lost_labels = {entry.label for entry in samples} - {entry.label for entry in present}
    lost_splits = {entry.split for entry in samples} - {entry.split for entry in present} - {""}
    if not (lost_labels or lost_splits or is_large_share(len(missing), len(files))):
        return
    extent, remedy = "", "correct the paths, or remove those rows"
    if present and lost_labels:
        extent = f", including all of the classes {quote_names(lost_labels)}"
        remedy += ", or name the classes to keep in `subset.classes`"
    elif present and lost_splits:
        extent = f", including all of the split {quote_names(lost_splits)}"
    raise UserError(
        f"file not found in {layout.root} for {len(missing):,} of the {len(files):,} files in "
        f"{layout.description}{extent}: {quote_names(missing)}; {remedy}"
    )
