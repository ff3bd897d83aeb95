"""Labels from file names, by the regular expression `label_pattern`."""

import re

from sportsbench.config.reading import Reading
from sportsbench.data.file_tree import FileTree, get_parent
from sportsbench.data.layouts.layout import Layout, create_entry, is_large_share, quote_names
from sportsbench.data.layouts.split_names import apply_directory_splits
from sportsbench.utils.errors import UserError

NO_MATCH = "name does not match label_pattern"


def read_file_names(tree: FileTree, reading: Reading) -> Layout | None:
    """Read each file's label, and optionally its group, from its name."""
    if not reading.label_pattern:
        return None
    tree = tree.unwrap(keep=tree.media)
    pattern = re.compile(reading.label_pattern)
    matches = {
        file: match.groupdict("")
        for file in tree.media
        if (match := pattern.search(file.rpartition("/")[2])) and match["label"]
    }
    # A directory without any match is unlabelled, as a competition's test directory is.
    labelled_directories = set(map(get_parent, matches))
    expected = [file for file in tree.media if get_parent(file) in labelled_directories]
    unmatched = [file for file in expected or tree.media if file not in matches]
    if not matches or is_large_share(len(unmatched), len(expected)):
        raise UserError(
            f"label_pattern={reading.label_pattern!r} does not match {len(unmatched):,} of "
            f"{len(unmatched) + len(matches):,} file names in {tree.root}: {quote_names(unmatched)}"
        )
    entries = [create_entry(file, **matches.get(file, {"reason": NO_MATCH})) for file in tree.files]
    return Layout(
        tree.root, apply_directory_splits(entries, reading), "labels in file names", "classes"
    )
